#include "link/binding_passes.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "format/linker_script.h"
#include "link/rewrite/binding.h"
#include "link/rewrite/takeover.h"

static void choose_for_files(Link *link, Table *choices, const char *option, Strings paths,
                             const DataChoice *choice) {
  EACH(path, paths) {
    const InputFile *file = open_input(link->inputs, *path);
    if (!file) fail("%s: %s is no object or archive; name one of the link's inputs", option, *path);
    table_add(choices, file->path, choice);
  }
}

// The linker's own ways to say that a symbol is to stay preemptible.
static Strings symbols_to_share(const Link *link) {
  Strings patterns = {0};
  add_all(&patterns, link->settings.share);
  EACH(item, link->line.items) {
    if (!item->name || !item->value) continue;
    if (same(item->name, "export-dynamic-symbol")) PUSH(patterns, item->value);
    if (IS_ONE_OF(item->name, "dynamic-list", "export-dynamic-symbol-list") && is_file(item->value))
      add_all(&patterns, listed_symbols(read_text(item->value)));
  }
  return patterns;
}

// A private name would have to be exported just where the script exports the public one.
static bool can_use_private_names(const Link *link) {
  return link->product == PRODUCT_LINKED_FILE && !link->plan.request.is_program &&
         !find_item(&link->line, "version-script") && !has_opaque_object(&link->plan);
}

static BindingQuestion question_for(Link *link) {
  static const DataChoice private = DATA_PRIVATE, shared = DATA_SHARED;
  BindingQuestion question = {
      .request = {.own = link->settings.own,
                  .share = symbols_to_share(link),
                  .runtime = runtime_of_link(link),
                  .data_stays_nameable = can_use_private_names(link) || link->plan.request.is_program,
                  .shares_image = link->settings.role->in_group || joins(&link->settings)}};
  question.request.protects_data =
      !question.request.data_stays_nameable && link->product != PRODUCT_SEALED_ARCHIVE;
  question.exports_all = find_item(&link->line, "rdynamic") || find_item(&link->line, "export-dynamic") ||
                         find_item(&link->line, "E");
  question.request.protects_tables = link->product == PRODUCT_DEVICE_LINK;
  choose_for_files(link, &question.object_data, "--cudasep-private", link->settings.private_files, &private);
  choose_for_files(link, &question.object_data, "--cudasep-share-file", link->settings.shared_files, &shared);
  return question;
}

void decide_bindings(Link *link) {
  if (link->analysed) return;
  BindingQuestion question = question_for(link);
  link->bindings = bindings_of_objects(&link->plan, &question);
  link->analysed = true;
}

// With no state, and no pointer to a device function, a second copy of a library's code does as well.
static bool may_be_taken_over(const Link *link) {
  const Settings *settings = &link->settings;
  return link->bindings.has_identity && !link->plan.request.is_program && !*settings->prefix &&
         !joins(settings) && settings->bind != BIND_NONE && runtime_of_link(link) != RUNTIME_STATIC &&
         !link->plan.taken_over.entries.count;
}

void rewrite_takeovers(Link *link) {
  if (link->device_link) answer_takeover_hooks(link->device_link, &link->plan, &link->exports);
  if (!may_be_taken_over(link)) return;
  if (link->device_link) add_takeover_hooks(link->device_link);
  EACH(input, link->plan.leading)
    if (!(*input)->dropped && (*input)->object->only_a_device_link) add_takeover_hooks(*input);
}

static const char *identity_of(const Link *link) {
  Strings words = {0};
  PUSH(words, output_name(link));
  if (!find_item(&link->line, "soname"))
    EACH(host, link->plan.hosts.entries) PUSH(words, host->key);
  return join(words, " ");
}

void rewrite_bound_symbols(Link *link) {
  if (link->plan.request.is_program) return;
  explain_bindings(&link->settings, &link->bindings);
  if (joins(&link->settings)) {
    link->renamed = give_group_names(&link->plan, &link->bindings, link->settings.group);
    return;
  }
  link->renamed = can_use_private_names(link)
                      ? give_private_names(&link->plan, &link->bindings, output_name(link), identity_of(link))
                      : (Table){0};
}

bool must_bind_again(Link *link) {
  if (link->analysed_output || link->missed_ids.count || !is_file(link->staged)) return false;
  link->analysed_output = true;
  if (link->plan.names_kernels) {
    if (!use_private_kernel_names(&link->plan, read_object(link->output, map_file(link->staged))))
      return false;
    explain("linking again: the program takes the address of a library's kernel, and the library must learn "
            "of it");
    return true;
  }
  if (!link->bindings.applied || link->plan.request.is_program || !has_opaque_object(&link->plan))
    return false;
  BindingQuestion question = question_for(link);
  if (!add_bindings_of_library(&link->bindings, read_elf(link->output, map_file(link->staged)), &question))
    return false;
  explain("linking again: the code from link-time optimization has more to bind");
  return true;
}

void finish_binding(const Link *link) {
  if (!link->plan.request.is_program && is_file(link->staged))
    restore_visibility(link->staged, &link->bindings, link->unhidden);
}
