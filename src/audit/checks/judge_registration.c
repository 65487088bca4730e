// Each -dc module calls its device link when its file is loaded. nvcc's device link counts those calls, and
// registers its image with the runtime when the count reaches the number of its modules. With too few calls
// it never registers, and with too many it writes past its table. This finds both.
#include "audit/checks/judge.h"

#include "format/offload.h"

// One module that a file's device link waits for.
typedef struct {
  size_t expected; // more than 1 if a sealed archive holds it too
  Calls arrived;
  const Call *diverted;                  // the file's own call, if it went elsewhere
  const Definition *wrapper, *registrar; // where the file's dynamic symbols for it bind
} Slot;

static void add_symbols(Table *slots, const Loaded *file) {
  for (size_t i = 1; i < file->binary->symbols.count; i++) {
    const Symbol *symbol = &file->binary->symbols.items[i];
    const char *id = wrapper_id(symbol->name);
    Slot *slot = id ? table_get(slots, id) : NULL;
    if (slot) slot->wrapper = &file->bindings[i];
    id = symbol->defined && symbol->visibility != STV_HIDDEN ? registrar_id(symbol->name) : NULL;
    slot = id ? table_get(slots, id) : NULL;
    if (slot) slot->registrar = &file->bindings[i];
  }
}

// A module's id -> its Slot
static Table slots_of(const Loaded *file) {
  Table slots = {0};
  EACH(id, file->binary->code.linked) TABLE_ITEM(&slots, id, Slot)->expected++;
  EACH_REF(call, file->received) {
    Slot *slot = table_get(&slots, call->module->id);
    if (slot) PUSH(slot->arrived, *call);
  }
  EACH_REF(call, file->made) {
    Slot *slot = table_get(&slots, call->module->id);
    if (slot && call->receiver != file) slot->diverted = call;
  }
  if (slots.entries.count) add_symbols(&slots, file);
  return slots;
}

static void report_diverted(Findings *findings, const Loaded *file, const Loaded *thief, const char *id) {
  add_finding(findings, INTERPOSED_REGISTRATION,
              format("modules of %s register with the device link of %s, which holds them too", file->name,
                     thief->name),
              file->name, thief->name, registrar_of(id));
}

// Too many calls have come for one module. `slots` has every file's table, by order.
static void judge_overrun(Findings *findings, const Loaded *file, const char *id, const Slot *slot,
                          const Table *slots) {
  Finding *duplicate = NULL;
  size_t others = 0;
  EACH_REF(call, slot->arrived) {
    if (call->caller != file && table_has(&slots[call->caller->order], id))
      report_diverted(findings, call->caller, file, id);
    else if (++others > slot->expected)
      duplicate = add_finding(findings, DUPLICATE_MODULE,
                              format("several files call the device link of %s for one module", file->name),
                              file->name, NULL, registrar_of(id));
  }
  EACH_REF(call, slot->arrived)
    if (duplicate) table_add(&duplicate->files, call->caller->name, NULL);
}

// An image that never registers does no harm if the modules that wait for it have nothing to register.
static bool is_awaited(const Loaded *file) {
  return ANY_REF(call, file->received, !call->module->sealed && !holds_nothing(call->module));
}

// An edit can change a module's id. This finds what the module `id` has probably become: one from a source of
// the same name, whose call no device link answers.
static const Call *successor_of(const Process *process, const char *id) {
  EACH(file, process->files)
    EACH_REF(call, file->made)
      if (!call->receiver && same(module_source(call->module->id), module_source(id))) return call;
  return NULL;
}

static void report_outdated(Findings *findings, const Loaded *link, const Call *call) {
  add_finding(findings, STALE_DEVICE_LINK,
              format("the device link of %s was made without these modules of %s as they are now", link->name,
                     call->caller->name),
              call->caller->name, link->name, registrar_of(call->module->id));
}

// Too few calls have come for some modules.
static void judge_shortfall(Findings *findings, const Process *process, const Loaded *file,
                            const Table *slots, bool open_ended) {
  int awaited = -1; // not yet known
  EACH_REF(entry, slots->entries) {
    const Slot *slot = entry->value;
    if (slot->arrived.count >= slot->expected) continue;
    if (awaited < 0) awaited = is_awaited(file);
    bool unloadable = slot->wrapper && !slot->wrapper->file; // no file defines the module's wrapper
    const Call *successor = unloadable ? successor_of(process, entry->key) : NULL;
    bool is_edited_here = successor && successor->caller == file;
    bool may_come_later = open_ended && unloadable && slot->registrar && !slot->diverted;
    if (may_come_later && !is_edited_here) continue;
    if (successor) {
      report_outdated(findings, file, successor);
    } else if (!awaited && !unloadable) {
      add_finding(findings, UNUSED_IMAGE, format("the image of %s never registers", file->name), file->name,
                  NULL, NULL);
    } else if (slot->diverted && slot->diverted->receiver) {
      report_diverted(findings, file, slot->diverted->receiver, entry->key);
    } else {
      const Loaded *holder = slot->wrapper && slot->wrapper->file != file ? slot->wrapper->file : NULL;
      const char *where = holder ? format("the host link left to %s", holder->name) : "no file holds";
      add_finding(findings, MISSING_MODULE,
                  format("the device link of %s waits for modules that %s", file->name, where), file->name,
                  holder ? holder->name : NULL, registrar_of(entry->key));
    }
  }
}

static bool is_reported(const Findings *findings, const Call *call) {
  const char *symbol = registrar_of(call->module->id);
  return ANY(finding, findings->all,
             finding->kind == STALE_DEVICE_LINK && table_has(&finding->symbols, symbol));
}

static void judge_unanswered(Findings *findings, const Call *call) {
  const Loaded *file = call->caller;
  if (call->receiver || is_reported(findings, call)) return;
  if (file->home == file)
    report_outdated(findings, file, call);
  else
    add_finding(findings, NO_DEVICE_LINK,
                format("%s holds relocatable device code that no device link covers", file->name), file->name,
                NULL, registrar_of(call->module->id));
}

// An object from clang's offload driver has a table of its kernels, and device code that only clang's own
// link turns into an image. Any other linker keeps the table and drops the code.
static void judge_offloading(Findings *findings, const Loaded *file) {
  const ElfFile *elf = file->binary->elf;
  if (read_offload_entries(offload_table(elf)).count && !section_named(elf, IMAGE_SECTION))
    add_finding(findings, UNLINKED_OFFLOADING,
                format("%s has kernels or device variables from clang, and no image for them", file->name),
                file->name, NULL, NULL);
}

void judge_registration(Findings *findings, const Process *process, bool open_ended) {
  Table *slots = allocate(process->files.count, sizeof *slots);
  EACH(file, process->files) slots[file->order] = slots_of(file);
  EACH(file, process->files) {
    const Table *own = &slots[file->order];
    EACH_REF(entry, own->entries) {
      const Slot *slot = entry->value;
      if (slot->arrived.count > slot->expected) judge_overrun(findings, file, entry->key, slot, slots);
    }
    judge_offloading(findings, file);
    if (!file->taken_over) judge_shortfall(findings, process, file, own, open_ended);
  }
  if (open_ended) return;
  EACH(file, process->files)
    EACH_REF(call, file->made) judge_unanswered(findings, call);
}
