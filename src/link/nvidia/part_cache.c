#include "link/nvidia/part_cache.h"

#include "analysis/copying.h"
#include "base/scratch.h"
#include "device/cache.h"
#include "device/host_references.h"
#include "link/nvidia/real_compiler.h"

// The number changes with the form of a summary, and with what the readers put into one.
#define SUMMARY_KEY "summary 3, cudasep " CUDASEP_VERSION
#define IMAGE_KEY "image 3"
enum { BATCH_SIZE = 1 << 20 }; // of fat binaries, for one process to summarize

static Digest summary_key(const Module *module) {
  Digest key = module_digest(module);
  digest_text(&key, SUMMARY_KEY);
  return key;
}

static void store_summaries(void *batch) {
  EACH(module, *(Modules *)batch) {
    DeviceSymbols symbols;
    if (!read_module_symbols(module, &symbols)) continue;
    Buffer size = {0};
    put_number(&size, module->summary.size, 8);
    Bytes pieces[] = {contents_of(size), module->summary, exposed_variables(module)};
    add_to_cache(summary_key(module), (Pieces){pieces, LENGTH(pieces), 0});
  }
}

static bool load_summary(const Module *module) {
  if (module->exposed.size) return true;
  Bytes entry = cached(summary_key(module));
  uint64_t size = take_number(&entry, 8);
  if (size >= entry.size) return false;
  REMEMBERED(Bytes, module->summary) = bytes_slice(entry, 0, size);
  REMEMBERED(Bytes, module->exposed) = bytes_from(entry, size);
  return true;
}

void load_summaries(Modules modules, size_t job_limit) {
  cache_limit(); // a bad setting is the first thing to say
  Jobs jobs = {0};
  size_t size = BATCH_SIZE;
  EACH(module, modules) {
    if (load_summary(module)) continue;
    if (size >= BATCH_SIZE) {
      PUSH(jobs, NEW(Job));
      LAST(jobs)->command =
          (Command){.function = store_summaries, .argument = NEW(Modules), .captures = CAPTURE_ERRORS};
      size = 0;
    }
    PUSH(*(Modules *)LAST(jobs)->command.argument, module);
    size += module->fatbin.size;
  }
  if (jobs.count > 1) run_jobs(jobs, job_limit, NULL);
  EACH(job, jobs) {
    Modules rest = FILTER(Modules, module, *(Modules *)job->command.argument, !load_summary(module));
    store_summaries(&rest);
  }
}

static bool digest_command(Digest *digest, Strings argv) {
  EACH(word, argv) {
    const char *temporary = strstr(word, scratch_folder()); // the rest has a process id in it
    digest_text(digest, temporary ? copy_text(word, (size_t)(temporary - word)) : word);
  }
  return digest_program(digest, argv.items[0]);
}

bool recipe_digest(Toolkit *toolkit, const Recipe *recipe, Digest *digest) {
  *digest = digest_of_text(IMAGE_KEY);
  toolkit_release(toolkit);
  digest_text(digest, toolkit->version);
  EACH_REF(step, recipe->nvlinks) {
    if (!digest_command(digest, step->argv)) return false;
    digest_text(digest,
                step->image ? copy_text(step->image, strlen(step->image) - strlen(step->output)) : "");
  }
  return digest_command(digest, recipe->fatbinary);
}

static void digest_module(Digest *key, const Module *module, bool with_references) {
  Digest code = module_digest(module);
  digest_bytes(key, bytes_of(&code, sizeof code));
  digest_text(key, module->id);
  EACH_REF(section, module->object->elf->sections)
    if (with_references && starts_with(section->name, HOST_REFERENCES)) digest_bytes(key, section->bytes);
}

static Digest image_key(Digest key, const Image *image) {
  digest_text(&key, image->keeps_all ? "keeps all" : "modules");
  EACH(module, image->modules) digest_module(&key, module, !image->keeps_all);
  digest_text(&key, image->keeps_copies_whole ? "whole copies" : "copies");
  EACH(copy, image->copies) digest_module(&key, copy, false);
  EACH_REF(kept, image->kept) digest_text(&key, kept->symbol->name);
  return key;
}

// An entry holds the tools' messages, the ids that nvlink listed, an empty string, and the fat binary.
bool load_image(Digest recipe, ImageLink *image) {
  Bytes rest = cached(image_key(recipe, image->linked.image));
  const char *messages = take_text(&rest);
  Strings ids = {0};
  for (const char *id; (id = take_text(&rest)) && *id;) PUSH(ids, id);
  if (!rest.size) return false;
  image->messages = messages;
  image->linked.ids = ids;
  PUSH(image->linked.pieces, rest);
  return true;
}

void store_image(Digest recipe, const ImageLink *image) {
  Buffer heading = {0};
  put_text(&heading, image->messages);
  EACH(id, image->linked.ids) put_text(&heading, id);
  put_text(&heading, "");
  Pieces contents = {0};
  PUSH(contents, contents_of(heading));
  PUSH_ALL(contents, image->linked.pieces);
  add_to_cache(image_key(recipe, image->linked.image), contents);
}
