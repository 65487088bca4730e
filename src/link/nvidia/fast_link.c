#include "link/nvidia/fast_link.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/scratch.h"
#include "base/text.h"
#include "format/file_kind.h"
#include "link/nvidia/image_size.h"
#include <string.h>

// What link.stub includes in place of the hex text: the same wrapper, around a section still empty.
static const char image_source[] =
    "asm(\".pushsection " IMAGE_SECTION ", \\\"a\\\"\\n.balign 8\\nfatbinData:\\n.popsection\");\n"
    "extern \"C\" const unsigned long long fatbinData[];\n"
    "static const __fatBinC_Wrapper_t __fatDeviceText __attribute__((aligned(8), section(\"" WRAPPER_SECTION
    "\"))) =\n"
    "    {FATBINC_MAGIC, FATBINC_LINK_VERSION, fatbinData, (void **)__cudaPrelinkedFatbins};\n";

// One architecture's way from objects to an entry of the fat binary.
typedef struct {
  const NvlinkStep *step;
  const char *listing, *cubin, *fatbin;
  Job *nvlink, *fatbinary;
} Lane;

typedef VECTOR(Lane) Lanes;

// nvlink and fatbinary spend a third of their time on page faults. These settings have glibc's malloc take
// memory in huge pages, and keep it.
static const char malloc_settings[] =
    "GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=67108864:"
    "glibc.malloc.mmap_threshold=33554432:glibc.malloc.trim_threshold=268435456";

static Job *new_job(const FastLink *link, const Job *after) {
  Job *job = NEW(Job);
  job->after = after;
  job->command.errors = scratch_path("messages");
  add_all(&job->command.environment, link->recipe->environment);
  PUSH(job->command.environment, format("TMPDIR=%s", scratch_folder()));
  if (link->is_large && !environment("GLIBC_TUNABLES")) PUSH(job->command.environment, malloc_settings);
  return job;
}

static Job *nvlink_job(const FastLink *link, const Lane *lane) {
  Job *job = new_job(link, NULL);
  Strings *argv = &job->command.argv;
  EACH(word, lane->step->argv) {
    if (same(*word, INPUTS_PLACEHOLDER))
      add_all(argv, link->inputs.files);
    else if (same(*word, "-L" FOLDERS_PLACEHOLDER))
      EACH(folder, link->inputs.folders) PUSH(*argv, format("-L%s", *folder));
    else if (same(*word, "-l" LIBRARIES_PLACEHOLDER))
      EACH(library, link->inputs.libraries) PUSH(*argv, format("-l%s", *library));
    else if (starts_with(*word, REGISTER_OPTION))
      PUSH(*argv, format(REGISTER_OPTION "%s", lane->listing));
    else
      PUSH(*argv, *word == lane->step->output ? lane->cubin : *word);
  }
  return job;
}

static Job *fatbinary_job(const FastLink *link, const Lane *lane) {
  Job *job = new_job(link, lane->step->image ? lane->nvlink : NULL);
  Strings *argv = &job->command.argv;
  EACH(word, link->recipe->fatbinary) {
    if (lane->step->image && argv->count == link->recipe->images_at)
      PUSH(*argv, replace_all(lane->step->image, lane->step->output, lane->cubin));
    PUSH(*argv, starts_with(*word, EMBED_OPTION) ? format("--create=%s", lane->fatbin)
                                                 : replace_all(*word, INPUTS_PLACEHOLDER " ", link->ident));
  }
  return job;
}

static const char *listing_of(Strings ids) {
  Strings lines = {0};
  PUSH(lines, format("#define NUM_PRELINKED_OBJECTS %zu\n", ids.count));
  EACH(id, ids) ADD(&lines, "DEFINE_REGISTER_FUNC(", *id, ")\n");
  return join(lines, "");
}

static const char *included_file(const char *macro, const char *name, const char *text) {
  const char *path = scratch_path(name);
  write_file(path, bytes_of_text(text));
  return format("-D%s=\"%s\"", macro, path);
}

static Job *stub_job(const FastLink *link, Strings ids, const char *object) {
  Job *job = new_job(link, NULL);
  Strings *argv = &job->command.argv;
  EACH(word, link->recipe->stub) {
    if (starts_with(*word, "-DFATBINFILE="))
      PUSH(*argv, included_file("FATBINFILE", "image.c", image_source));
    else if (starts_with(*word, "-DREGISTERLINKBINARYFILE="))
      PUSH(*argv, included_file("REGISTERLINKBINARYFILE", "modules.c", listing_of(ids)));
    else
      PUSH(*argv, same(*word, OUTPUT_PLACEHOLDER) ? object : *word);
  }
  ADD(argv, "-pipe", "-g0"); // debug information would name temporary files
  return job;
}

// The modules that any architecture holds. False for a listing of an unknown form.
static bool read_listings(Lanes lanes, Strings *ids) {
  Table seen = {0};
  EACH(lane, lanes) {
    const char *text = is_file(lane->listing) ? read_text(lane->listing) : "";
    Strings lines = split(text, '\n'), own = {0};
    EACH(line, lines) {
      const char *id = after(*line, "DEFINE_REGISTER_FUNC(");
      if (id) PUSH(own, copy_text(id, strcspn(id, ")")));
    }
    if (!same(text, listing_of(own))) return false;
    EACH(id, own)
      if (table_add(&seen, *id, NULL)) PUSH(*ids, *id);
  }
  return true;
}

static bool embed_image(InputObject *stub, Lanes lanes) {
  const Section *section = section_named(stub->object->elf, IMAGE_SECTION);
  if (!section || section->bytes.size) return false;
  size_t index = section_index(stub->object->elf, section);
  unsigned char *header = allocate(FATBIN_HEADER_SIZE, 1);
  draft_append(stub->draft, index, bytes_of(header, FATBIN_HEADER_SIZE));
  uint64_t size = 0;
  EACH(lane, lanes) {
    if (!lane->fatbinary) continue;
    Bytes fatbin = map_file(lane->fatbin);
    if (file_kind(fatbin) != KIND_FATBIN || fatbin_at(lane->fatbin, fatbin).size != fatbin.size) return false;
    memcpy(header, fatbin.data, FATBIN_HEADER_SIZE);
    draft_append(stub->draft, index,
                 bytes_slice(fatbin, FATBIN_HEADER_SIZE, fatbin.size - FATBIN_HEADER_SIZE));
    size += fatbin.size - FATBIN_HEADER_SIZE;
  }
  memcpy(header + FATBIN_SIZE_FIELD, &size, sizeof size);
  return true;
}

// Where fatbinary did not get as far, the cubin's size stands in.
static void check_size(const FastLink *link, Lanes lanes, bool failed) {
  ImageSizes sizes = {0};
  EACH(lane, lanes) {
    const char *path = !failed && is_file(lane->fatbin) ? lane->fatbin : lane->cubin;
    if (is_file(path)) PUSH(sizes, (ImageSize){lane->step->arch, map_file(path).size});
  }
  check_image_size(sizes, link->allows_large_image);
}

// As if they had run one by one: up to the first that failed.
static LinkOutcome gather_messages(const FastLink *link, Jobs jobs) {
  LinkOutcome outcome = {0};
  Strings texts = {0};
  PUSH(texts, link->recipe->warnings);
  EACH(job, jobs) {
    if ((*job)->state != JOB_DONE || outcome.failed) continue;
    const char *text = text_of(map_file((*job)->command.errors));
    if (!contains(texts, text)) PUSH(texts, text);
    if ((*job)->command.status) outcome.failed = &(*job)->command;
  }
  outcome.messages = join(texts, "");
  return outcome;
}

// With -G nvlink writes these names into the image. They are those of nvcc --keep, which hold no process id.
static const char *intermediate_file(const FastLink *link, const char *in_recipe) {
  const char *stem = strstr(in_recipe, OUTPUT_STEM);
  return scratch_alias(format("%s%s", link->stem, stem ? stem + strlen(OUTPUT_STEM) : ".cubin"));
}

static Lanes make_lanes(const FastLink *link) {
  Lanes lanes = {0};
  bool has_image = false;
  EACH(step, link->recipe->nvlinks) {
    Lane lane = {.step = step,
                 .listing = intermediate_file(link, OUTPUT_STEM ".reg.c"),
                 .cubin = intermediate_file(link, step->output ? step->output : ""),
                 .fatbin = scratch_path("image.fatbin")};
    lane.nvlink = nvlink_job(link, &lane);
    if (step->image) lane.fatbinary = fatbinary_job(link, &lane);
    has_image |= step->image != NULL;
    PUSH(lanes, lane);
  }
  // A link for PTX alone has an empty image, and the driver links the modules when it loads them.
  if (lanes.count && !has_image) lanes.items[0].fatbinary = fatbinary_job(link, &lanes.items[0]);
  return lanes;
}

LinkOutcome fast_link(const FastLink *link) {
  Lanes lanes = make_lanes(link);
  const char *object = scratch_path("stub.o");
  Job *stub = stub_job(link, link->expected_ids, object);
  Jobs jobs = {0};
  EACH(lane, lanes) PUSH(jobs, lane->nvlink);
  PUSH(jobs, stub);
  EACH(lane, lanes)
    if (lane->fatbinary) PUSH(jobs, lane->fatbinary);
  run_jobs(jobs, link->job_limit, link->meanwhile);

  LinkOutcome outcome = gather_messages(link, jobs), unknown = {0};
  if (outcome.failed == &stub->command) return unknown;
  check_size(link, lanes, outcome.failed);
  if (outcome.failed) return outcome;
  Strings ids = {0};
  if (!read_listings(lanes, &ids)) return unknown;
  // Only nvlink knows whether the device runtime is needed.
  if (!same(listing_of(ids), listing_of(link->expected_ids)) &&
      !run_command(&stub_job(link, ids, object)->command))
    return unknown;
  outcome.object = open_device_link(object);
  return embed_image(outcome.object, lanes) ? outcome : unknown;
}

InputObject *open_device_link(const char *path) {
  InputObject *input = NEW(InputObject);
  input->object = read_object("the new device link", map_file(path));
  input->draft = draft_copy(input->object->elf);
  return input;
}
