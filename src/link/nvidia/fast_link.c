#include "link/nvidia/fast_link.h"

#include "analysis/image_size.h"
#include "base/file.h"
#include "base/scratch.h"
#include "device/cache.h"
#include "format/file_kind.h"
#include "link/cmdline/words.h"
#include "link/nvidia/lto.h"
#include "link/nvidia/real_compiler.h"
#include "stored/manifest.h"
#include <time.h>
#include <unistd.h>

// A lane is the work for one architecture of one image: nvlink makes a cubin, and fatbinary packs it.
typedef struct {
  const NvlinkStep *step;
  const char *listing, *cubin, *fatbin;
  Job *nvlink, *fatbinary;
} Lane;

typedef VECTOR(Lane) Lanes;

typedef struct {
  ImageLink *image;
  Lanes lanes;
  Jobs jobs;
  size_t input_size;
} Work;

typedef VECTOR(Work) Works;

static Job *new_job(const FastLink *link, size_t input_size) {
  Job *job = NEW(Job);
  job->command.captures = CAPTURE_ERRORS;
  add_all(&job->command.environment, link->recipe->environment);
  PUSH(job->command.environment, format("TMPDIR=%s", scratch_folder()));
  if (input_size >= 1 << 20) ask_for_huge_pages(&job->command);
  return job;
}

static Job *nvlink_job(const FastLink *link, const Work *work, const Lane *lane) {
  Job *job = new_job(link, work->input_size);
  const NvlinkInputs *inputs = &work->image->inputs;
  Strings *argv = &job->command.argv;
  EACH(word, lane->step->argv) {
    if (same(word, INPUTS_PLACEHOLDER))
      add_all(argv, within_nvcc_limit(inputs->files));
    else if (same(word, "-L" FOLDERS_PLACEHOLDER))
      EACH(folder, inputs->folders) PUSH(*argv, format("-L%s", folder));
    else if (same(word, "-l" LIBRARIES_PLACEHOLDER))
      EACH(library, inputs->libraries) PUSH(*argv, format("-l%s", library));
    else if (starts_with(word, REGISTER_OPTION))
      PUSH(*argv, format(REGISTER_OPTION "%s", lane->listing));
    else
      PUSH(*argv, word == lane->step->output ? lane->cubin : word);
  }
  if (optimizes_at_link(lane->step)) {
    set_nvvm_path(&job->command.argv, link->recipe);
    if (link->splits_lto) give_threads(job, link->toolkit);
  }
  return job;
}

// Packs the cubins of `lanes` into the first one's fat binary.
static void add_fatbinary_job(const FastLink *link, Work *work, Lanes lanes) {
  Lane *first = &lanes.items[0];
  Job *job = new_job(link, work->input_size);
  first->fatbinary = job; // NOLINT(clang-analyzer-core.NullDereference): an image has a lane
  Strings *argv = &job->command.argv;
  EACH(word, link->recipe->fatbinary) {
    if (INDEX_IN(link->recipe->fatbinary, PLACE(word)) == link->recipe->images_at)
      EACH_REF(lane, lanes)
        if (lane->step->image) PUSH(*argv, replace_all(lane->step->image, lane->step->output, lane->cubin));
    if (starts_with(word, EMBED_OPTION))
      PUSH(*argv, format("--create=%s", first->fatbin));
    else
      PUSH(*argv, replace_all(word, INPUTS_PLACEHOLDER " ", work->image->ident));
  }
  EACH_REF(lane, lanes) PUSH(job->after, lane->nvlink);
  PUSH(work->jobs, job);
}

// With -G, nvlink writes the names of its output files into the image. These are the names that nvcc --keep
// uses, which hold no process id and so are the same in every build.
static const char *intermediate_file(const FastLink *link, const char *in_recipe) {
  const char *stem = strstr(in_recipe, OUTPUT_STEM);
  return scratch_alias(format("%s%s", link->stem, stem ? stem + strlen(OUTPUT_STEM) : ".cubin"));
}

// Each architecture can be packed by its own fatbinary, in parallel, and the entries joined afterwards. Not
// so with -concat, which compresses them all as one.
static bool packs_lanes_apart(const Recipe *recipe) {
  return links_machine_code(recipe) &&
         !ANY(word, recipe->fatbinary, MATCHES_ONE_OF(word, "-concat*", "--concat*"));
}

static Work work_for(const FastLink *link, ImageLink *image) {
  Work work = {.image = image};
  EACH(module, code_of_image(image->linked.image)) work.input_size += module->fatbin.size;
  EACH_REF(step, link->recipe->nvlinks) {
    Lane lane = {.step = step,
                 .listing = intermediate_file(link, OUTPUT_STEM ".reg.c"),
                 .cubin = intermediate_file(link, step->output ? step->output : ""),
                 .fatbin = scratch_path("image.fatbin")};
    lane.nvlink = nvlink_job(link, &work, &lane);
    PUSH(work.jobs, lane.nvlink);
    PUSH(work.lanes, lane);
  }
  if (!packs_lanes_apart(link->recipe)) add_fatbinary_job(link, &work, work.lanes);
  EACH_REF(lane, work.lanes)
    if (lane->step->image && packs_lanes_apart(link->recipe))
      add_fatbinary_job(link, &work, (Lanes){lane, 1, 0});
  return work;
}

// Reads the lists of modules that the nvlinks wrote for the stub, and gives their union. Returns false if one
// has an unknown form.
static bool read_listings(Lanes lanes, Strings *ids) {
  Strings all = {0};
  EACH_REF(lane, lanes) {
    const char *text = is_file(lane->listing) ? read_text(lane->listing) : "";
    Strings lines = split(text, '\n'), own = {0};
    EACH(line, lines) {
      const char *id = after(line, "DEFINE_REGISTER_FUNC(");
      if (id) PUSH(own, text_before(id, ")"));
    }
    if (!same(text, listing_of(own))) return false;
    add_all(&all, own);
  }
  *ids = unique(all);
  return true;
}

// One header, and then the entries of every lane's fat binary.
static bool collect_fatbin(Lanes lanes, LinkedImage *linked) {
  unsigned char *header = allocate(FATBIN_HEADER_SIZE, 1);
  PUSH(linked->pieces, bytes_of(header, FATBIN_HEADER_SIZE));
  uint64_t size = 0;
  EACH_REF(lane, lanes) {
    if (!lane->fatbinary) continue;
    Bytes fatbin = map_file(lane->fatbin);
    if (file_kind(fatbin) != KIND_FATBIN || fatbin_at(lane->fatbin, fatbin).size != fatbin.size) return false;
    memcpy(header, fatbin.data, FATBIN_HEADER_SIZE);
    PUSH(linked->pieces, bytes_from(fatbin, FATBIN_HEADER_SIZE));
    size += fatbin.size - FATBIN_HEADER_SIZE;
  }
  memcpy(header + FATBIN_SIZE_FIELD, &size, sizeof size);
  return true;
}

// Where fatbinary did not get as far, the cubin's size stands in.
static void check_size(const FastLink *link, const Work *work, bool failed) {
  ImageSizes sizes = {0};
  EACH_REF(lane, work->lanes) {
    const char *path = !failed && is_file(lane->fatbin) ? lane->fatbin : lane->cubin;
    if (is_file(path) && (failed || lane->fatbinary))
      PUSH(sizes, (ImageSize){lane->step->arch, file_size(path)});
  }
  check_image_size(sizes, link->allows_large_image);
}

// Collects the messages as nvcc would print them: in order, up to the first job that failed. Returns that
// job's command, or NULL.
static const Command *gather_messages(Work *work) {
  const Command *failed = NULL;
  Strings texts = {0};
  EACH(job, work->jobs) {
    if (job->state != JOB_DONE || failed) continue;
    const char *text = job->command.printed;
    if (!contains(texts, text)) PUSH(texts, text);
    if (job->command.status) failed = &job->command;
  }
  work->image->messages = join(texts, "");
  return failed;
}

static const char *all_messages(const FastLink *link) {
  Strings texts = STRINGS(link->recipe->warnings);
  EACH_REF(image, link->images) ADD(&texts, image->messages);
  return join(unique(texts), "");
}

static LinkedImages linked_images(const FastLink *link) {
  return MAP_REF(LinkedImages, image, link->images, image->linked);
}

static bool take_stub_from_cache(Job *job) {
  return !restore_from_cache(*(const Digest *)job->context, value_after(job->command.argv, "-o"));
}

static void store_stub(Job *job) {
  if (!job->command.status)
    cache_bytes(*(const Digest *)job->context, map_file(value_after(job->command.argv, "-o")));
}

static Job *stub_job(const FastLink *link, const char *object) {
  Job *job = new_job(link, 0);
  const char *source = link->stub_source
                           ? link->stub_source
                           : private_stub_source(link->plan, linked_images(link), link->offers_variables);
  job->command.argv = runtime_compile_command(link->recipe, link->protection, source, object);
  // Only the plain stub can be cached. The others include files of device code, which the key would not
  // cover.
  if (link->stub_source || link->plan->copied.entries.count) return job;
  PUSH(job->command.argv, "-ffreestanding");
  RealCompile real = link->caches_stub ? ask_real_compiler(job->command) : (RealCompile){0};
  if (!real.is_self_contained || real.has_debug_info) return job;
  Digest *key = NEW(Digest);
  job->context = key;
  *key = real.identity;
  EACH(word, job->command.argv)
    if (same(base_name(word), STUB_SOURCE)) digest_bytes(key, map_file(word));
  job->prepare = take_stub_from_cache;
  job->conclude = store_stub;
  return job;
}

static int compare_sizes(const void *a, const void *b) {
  return ORDER(((const Work *)b)->input_size, ((const Work *)a)->input_size);
}

typedef struct {
  Works works;
  time_t start;
  bool shown;
} Display;

static void show_progress(void *context) {
  enum { PATIENCE = 2 }; // seconds
  Display *display = context;
  size_t done = 0;
  EACH_REF(work, display->works) done += LAST(work->jobs)->state == JOB_DONE;
  if (time(NULL) - display->start <= PATIENCE) return;
  fprintf(stderr, "\r%s: linking device code: %zu of %zu parts, %jd s\033[K", program_name, done,
          display->works.count, (intmax_t)(time(NULL) - display->start));
  display->shown = true;
}

// The largest images start first, so that none is left to run alone at the end.
static void run_tools(const FastLink *link, Works works, Job *stub) {
  SORT(works, compare_sizes);
  Jobs jobs = {0};
  EACH_REF(work, works)
    for (size_t i = 0; i < work->jobs.count; i++) {
      if (work == works.items && i == work->lanes.count) PUSH(jobs, stub);
      PUSH(jobs, work->jobs.items[i]);
    }
  if (!works.count) PUSH(jobs, stub);
  Display display = {works, time(NULL), false};
  bool is_watched = link->plan->in_parts && isatty(STDERR_FILENO);
  run_jobs(jobs, link->job_limit, is_watched ? &(Progress){show_progress, &display} : NULL);
  if (display.shown) fputs("\r\033[K", stderr);
}

LinkOutcome fast_link(const FastLink *link) {
  Works works = {0};
  EACH_REF(image, link->images)
    if (!image->linked.pieces.count) PUSH(works, work_for(link, image));
  const char *object = scratch_path("stub.o");
  Job *stub = stub_job(link, object);
  run_tools(link, works, stub);

  LinkOutcome outcome = {0}, unknown = {0};
  EACH_REF(work, works) {
    const Command *failed = gather_messages(work);
    if (!outcome.failed) outcome.failed = failed;
    if (failed || (link->images.count == 1 && !link->is_moved_aside)) check_size(link, work, failed);
  }
  outcome.messages = all_messages(link);
  if (outcome.failed) return outcome;
  if (stub->command.status)
    return is_beyond_nvcc(link->plan) ? (LinkOutcome){NULL, &stub->command, stub->command.printed} : unknown;
  // The stub was compiled beside nvlink, for the planned modules. If nvlink has added the device runtime's,
  // it is compiled again.
  bool as_expected = true;
  EACH_REF(work, works) {
    LinkedImage *linked = &work->image->linked;
    const char *expected = listing_of(linked->ids);
    if (!read_listings(work->lanes, &linked->ids) || !collect_fatbin(work->lanes, linked)) return unknown;
    as_expected &= same(listing_of(linked->ids), expected);
  }
  if (!as_expected && !link->stub_source && !run_command(&stub_job(link, object)->command)) return unknown;
  outcome.object = open_device_link(object);
  if (link->offers_variables) {
    add_record(outcome.object->draft, OFFER_RECORD, (Bytes){0});
    withdraw_dropped_offers(outcome.object, linked_images(link));
  }
  return embed_images(outcome.object, linked_images(link)) ? outcome : unknown;
}
