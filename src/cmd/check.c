// cudasep check and cudasep graph. Both work out how the named files would be loaded, and judge the result;
// they differ in how they print it. Each returns whether it found no fault.
#include "cmd/verbs.h"

#include "audit/checks/judge.h"
#include "audit/code/built_file.h"
#include "audit/report/graph.h"
#include "audit/report/output.h"
#include "audit/report/report.h"
#include "base/file.h"
#include "device/arch.h"

typedef struct {
  Findings findings;
  VECTOR(Process) processes; // one for each program
  Table files, device_files; // by name
} Audit;

static void add_local_gpus(Gpus *gpus) {
  Strings names = local_gpus();
  size_t before = gpus->count;
  Arch arch;
  EACH(name, names)
    if (parse_arch(name, &arch)) PUSH(*gpus, arch.number);
  if (gpus->count == before) fail("nvidia-smi finds no GPU; name one, as in --gpu sm_90");
}

static Gpus gpus_named(Strings values) {
  Strings names = split(join(values, ","), ',');
  Gpus gpus = {0};
  Arch arch;
  EACH(name, names) {
    if (IS_ONE_OF(name, "native", "local"))
      add_local_gpus(&gpus);
    else if (parse_arch(replace_all(name, ".", ""), &arch))
      PUSH(gpus, arch.number);
    else
      fail("--gpu %s: that is no architecture; write sm_90, say, or native", name);
  }
  return gpus;
}

static void add_file(Audit *audit, const char *name, bool has_code) {
  table_add(&audit->files, name, NULL);
  if (has_code) table_add(&audit->device_files, name, NULL);
}

// For an object, an archive or bare device code. No link says which of its units belong together, so each is
// judged as if it were a whole program.
static void judge_unlinked(Audit *audit, const char *path, const BuiltFile *input, Gpus gpus) {
  add_finding(
      &audit->findings, NOT_CHECKED,
      format("%s is no program or shared library, so only its format and architectures were checked", path),
      path, NULL, NULL);
  add_file(audit, path, false);
  EACH_REF(piece, input->pieces) {
    add_file(audit, path, piece->code.units.count);
    Units pieces = {0};
    EACH_REF(unit, piece->code.units) {
      PUSH(pieces, *unit);
      LAST(pieces).kind = UNIT_WHOLE;
    }
    EACH(gpu, gpus) judge_architecture(&audit->findings, piece->name, pieces, (Calls){0}, gpu);
  }
}

static Audit run_audit(const Options *options) {
  Audit audit = {0};
  Criteria criteria = {.gpus = gpus_named(options->gpus), .faults_only = options->warn};
  LoadRequest request = {.local = options->local, .library_path = options->library_path};
  Binaries programs = {0};
  EACH(path, options->operands) {
    BuiltFile input = read_built_file(path, map_file(path));
    if (!input.binary)
      judge_unlinked(&audit, path, &input, criteria.gpus);
    else if (input.binary->dynamic.program)
      PUSH(programs, input.binary);
    else
      PUSH(request.plugins, input.binary);
  }
  criteria.open_ended = options->warn && !programs.count;
  if (!programs.count) PUSH(programs, NULL);
  EACH(program, programs) {
    request.program = program;
    PUSH(audit.processes, load_process(&request));
    judge_process(&audit.findings, &LAST(audit.processes), &criteria);
    EACH(file, LAST(audit.processes).files) add_file(&audit, file->name, holds_device_code(file->binary));
  }
  return audit;
}

// Returns whether all is well. If one of the user's libraries is missing, finding no fault proves nothing, so
// that is an error.
static bool conclude(const Audit *audit) {
  if (count_faults(&audit->findings)) return false;
  fflush(stdout);
  EACH_REF(process, audit->processes)
    EACH_REF(library, process->missing)
      if (!is_from_nvidia(library->name))
        fail("cannot find %s, which %s needs; name its folder with --library-path", printable(library->name),
             printable(library->needed_by->name));
  return true;
}

static void leave_quietly(const char *error) {
  (void)error;
  exit(0);
}

bool run_check(const Options *options) {
  // A build runs --warn after a link that has succeeded, and must not fail for a file that cannot be read.
  if (options->warn) on_failure = leave_quietly;
  Audit audit = run_audit(options);
  if (options->warn) {
    warn_of_faults(&audit.findings);
    return true;
  }
  Strings files = keys_of(&audit.files), device_files = keys_of(&audit.device_files);
  if (options->json)
    print_findings_as_json(&audit.findings, files, device_files);
  else
    print_findings(&audit.findings, files, device_files);
  return conclude(&audit);
}

bool run_graph(const Options *options) {
  Audit audit = run_audit(options);
  if (audit.processes.count > 1) fail("a graph shows one process; name one program, and its plugins");
  if (!audit.processes.count || !audit.processes.items[0].files.count)
    fail("a graph shows linked files; name a program or shared library");
  print_graph(&audit.processes.items[0], &audit.findings);
  return conclude(&audit);
}
