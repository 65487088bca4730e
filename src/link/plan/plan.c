#include "link/plan/plan.h"

bool want_module(Plan *plan, const char *id) { return table_add(&plan->wanted, id, NULL); }

bool is_leading(const Plan *plan, const InputObject *input) { return lists_input(plan->leading, input); }

bool is_set_aside(const Plan *plan, const InputObject *input) { return lists_input(plan->set_aside, input); }

void add_leading_object(Plan *plan, const InputObject *input) {
  if (!is_leading(plan, input)) PUSH(plan->leading, input);
}

bool is_remote(const Plan *plan, const char *id) {
  return table_has(&plan->remote_modules, id) && !table_has(&plan->hosts, id);
}

bool has_opaque_object(const Plan *plan) {
  return ANY(input, plan->selection.objects, input->object->opaque);
}

InputObjects libraries_to_import_from(const Plan *plan) {
  InputObjects libraries = {0};
  PUSH_ALL(libraries, plan->request.libraries);
  EACH(fallback, plan->request.fallback_libraries)
    if (!ANY(library, plan->request.libraries, library == fallback)) PUSH(libraries, fallback);
  return libraries;
}

static Plan keeping(const Plan *plan, bool copies_too) {
  Plan copy = *plan;
  copy.images = (Images){0};
  EACH_REF(given, plan->images) {
    Image image = *given;
    image.keeps_all = true;
    image.keeps_copies_whole |= copies_too;
    PUSH(copy.images, image);
  }
  return copy;
}

Plan keeping_all(const Plan *plan) { return keeping(plan, false); }

Plan keeping_copies_whole(const Plan *plan) { return keeping(plan, true); }

Plan with_added_object(const Plan *plan, const InputObject *input, const char *id) {
  Plan copy = *plan;
  copy.selection = with_leading_object(&plan->selection, input);
  copy.leading = (InputObjects){0};
  PUSH_ALL(copy.leading, plan->leading);
  add_leading_object(&copy, input);
  copy.hosts = copy_of_table(&plan->hosts);
  table_add(&copy.hosts, id, input);
  return copy;
}

bool has_device_object(const Plan *plan) {
  return ANY(input, plan->selection.objects, input->object->has_device_code);
}

bool involves_device_code(const Plan *plan) {
  return has_device_object(plan) || plan->modules.count || plan->leading.count || plan->uses_second_names ||
         plan->stores_image || asks_for_binding(plan->request.settings);
}

bool defines_host_symbol(const Plan *plan, const char *name) {
  EACH(input, plan->selection.objects)
    EACH_REF(symbol, input->object->symbols)
      if (symbol->defined && symbol->bind != STB_LOCAL && same(symbol->name, name)) return true;
  return false;
}
