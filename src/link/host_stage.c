#include "link/host_stage.h"

#include "base/file.h"
#include "base/scratch.h"
#include "link/host/side_files.h"
#include "link/rewrite/binding.h"
#include "link/rewrite/copies.h"
#include "link/rewrite/edits.h"

typedef struct {
  const LinkInputs *in;
  const LinkedCode *code;
  const Edits *edits;
  Bindings bindings; // the code's, and those that the output adds
  Table copies;      // temporary file on the line -> the path of the input that it stands for
  const char *staged;
} Stage;

Linker linker_of(const LinkInputs *in) {
  const Request *request = &in->request;
  return (Linker){in->line, request->toolkit, request->through_nvcc ? &request->nvcc_line : NULL,
                  request->uses_response_file};
}

static void run_host_link(Stage *stage, Strings arguments) {
  const char *output = stage->in->request.output;
  if (!stage->staged)
    stage->staged = depends_on_output_name(stage->in->line) ? stage_in_place(output) : stage_output(output);
  run_linker(linker_of(stage->in), arguments, stage->staged);
  if (stage->staged == output || is_special(output) || !has_leaked_its_name(stage->staged)) return;
  explain("linking again, under the output's own name: the temporary one got into a file");
  stage->staged = stage_in_place(output);
  run_linker(linker_of(stage->in), arguments, stage->staged);
}

// Without the note, the linker would take the library for one that lacks control-flow protection.
static ElfDraft *new_reference_object(const Plan *plan) {
  ElfDraft *draft = draft_new(plan->request.inputs->machine);
  EACH(input, plan->selection.objects) {
    const Section *note = input->object->elf ? section_named(input->object->elf, ".note.gnu.property") : NULL;
    if (!note) continue;
    draft_add_section(draft, note->name, note->header, note->bytes);
    break;
  }
  return draft;
}

static const char *write_reference_object(const Stage *stage) {
  const Plan *plan = &stage->code->plan;
  ElfDraft *references = new_reference_object(plan);
  let_overrides_win(plan, references);
  if (plan->request.is_program)
    add_binding_records(&stage->bindings, references);
  else
    bind_by_visibility(&stage->bindings, &stage->edits->renamed, false, references);
  return write_temporary_draft(references, "references.o");
}

static Strings edited_arguments(Stage *stage) {
  const LinkedCode *code = stage->code;
  const Edits *edits = stage->edits;
  Strings head = {0}, arguments = {0};
  if (stage->bindings.applied || code->plan.overrides.entries.count)
    PUSH(head, write_reference_object(stage));
  if (code->object) PUSH(head, file_for(code->object, NULL));
  if (edits->follower) PUSH(head, edits->follower);
  put_copies_on_line(&code->plan, &head, &stage->copies);
  EACH(library, edits->always_needed)
    ADD(&head, "--push-state", "--no-as-needed", as_operand(library), "--pop-state");
  add_linker_words(stage->in->line, &arguments, head);
  add_all(&arguments, host_arguments(stage->in->line));
  add_all(&arguments, edits->tail);
  return arguments;
}

// Two things show only in the linked file. Takes them in, and says whether there was any.
static bool learn_from_output(Stage *stage) {
  const Plan *plan = &stage->code->plan;
  const char *output = stage->in->request.output;
  if (plan->names_kernels) {
    if (!use_private_kernel_names(plan, read_object(output, map_file(stage->staged)))) return false;
    explain("linking again: the program takes the address of a library's kernel, and the library must learn "
            "of it");
    return true;
  }
  if (!stage->bindings.applied || plan->request.is_program || !has_opaque_object(plan)) return false;
  BindingQuestion question = binding_question(stage->in, plan);
  if (!add_bindings_of_library(&stage->bindings, read_elf(output, map_file(stage->staged)), &question))
    return false;
  explain("linking again: the code from link-time optimization has more to bind");
  return true;
}

static const char *finish(const Stage *stage) {
  correct_map(stage->in->line, &stage->copies, stage->in->request.output);
  correct_dependency_file(stage->in->line, &stage->copies, stage->in->files);
  return stage->staged;
}

const char *link_host_code(const LinkInputs *in, const LinkedCode *code, const Edits *edits) {
  Stage stage = {.in = in, .code = code, .edits = edits, .bindings = code->bindings};
  run_host_link(&stage, edited_arguments(&stage));
  if (!is_file(stage.staged)) return finish(&stage); // as after ld --version
  if (learn_from_output(&stage)) run_host_link(&stage, edited_arguments(&stage));
  if (!code->plan.request.is_program) restore_visibility(stage.staged, &stage.bindings, edits->unhidden);
  return finish(&stage);
}

const char *link_host_code_as_given(const LinkInputs *in) {
  Stage stage = {.in = in};
  run_host_link(&stage, host_arguments(in->line));
  return finish(&stage);
}
