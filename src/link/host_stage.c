#include "link/host_stage.h"

#include "base/file.h"
#include "base/scratch.h"
#include "link/host/side_files.h"
#include "link/rewrite/copies.h"
#include "link/rewrite/edits.h"
#include "link/rewrite/second_names.h"

typedef struct {
  const LinkInputs *in;
  const LinkedCode *code;
  const Edits *edits;
  Drafts *drafts;    // the edit stage's, and those that the output calls for
  LineEdits *line;   // as the linker last got it
  Bindings bindings; // the code's, and those that the output adds
  Table copies;      // temporary file on the line -> the path of the input that it stands for
  const char *staged;
  // These are set if the first run of the linker has shown that a second is needed.
  const ElfFile *linked;
  const char *overrides; // an object; may be NULL
} Stage;

Linker linker_of(const LinkInputs *in) {
  const Request *request = &in->request;
  return (Linker){in->line, request->toolkit, request->through_nvcc ? &request->nvcc_line : NULL,
                  request->uses_response_file};
}

static void link_or_exit(const Stage *stage, Strings arguments) {
  const Command *failed =
      run_linker(linker_of(stage->in), arguments, stage->staged, stage->in->request.output);
  if (failed) exit_with_causes(stage->in, failed);
}

static void run_host_link(Stage *stage, Strings arguments) {
  const char *output = stage->in->request.output;
  if (!stage->staged)
    stage->staged = depends_on_output_name(stage->in->line) ? stage_in_place(output) : stage_output(output);
  link_or_exit(stage, arguments);
  if (stage->staged == output || is_special(output) || !has_leaked_its_name(stage->staged)) return;
  explain("linking again, under the output's own name: the temporary one got into a file");
  stage->staged = stage_in_place(output);
  link_or_exit(stage, arguments);
}

static const char *write_carried_code(const Stage *stage) {
  ElfDraft *draft = new_object_for(&stage->code->plan);
  add_carried_code(stage->in, &stage->code->plan, &stage->bindings, stage->linked, draft);
  return write_temporary_draft(draft, "cudasep.o");
}

static Strings edited_arguments(Stage *stage) {
  const LinkedCode *code = stage->code;
  const Edits *edits = stage->edits;
  Strings head = {0}, arguments = {0};
  if (stage->bindings.applied) PUSH(head, write_carried_code(stage));
  ADD(&head, stage->overrides);
  if (code->object) PUSH(head, file_for(stage->drafts, code->object, NULL));
  stage->line = copy_of_line_edits(edits->line);
  put_copies_on_line(&(Substitution){&code->plan, stage->drafts, stage->line, &stage->copies}, &head);
  EACH(library, edits->always_needed)
    ADD(&head, "--push-state", "--no-as-needed", as_operand(library), "--pop-state");
  add_linker_words(stage->in->line, &arguments, head);
  add_all(&arguments, edited_host_arguments(stage->line));
  add_all(&arguments, edits->tail);
  return arguments;
}

static bool learn_of_second_names(Stage *stage, const ElfFile *linked) {
  const Plan *plan = &stage->code->plan;
  Object program = {.name = linked->name, .elf = linked, .symbols = read_symbols(linked, SHT_DYNSYM)};
  stage->overrides = let_overrides_win(plan, &program);
  if (!use_second_kernel_names(stage->drafts, plan, &program) && !stage->overrides) return false;
  explain(
      "linking again: the program uses symbols that an earlier release of cudasep bound in their library");
  return true;
}

static bool learn_of_optimized_code(Stage *stage, const ElfFile *linked) {
  BindingQuestion question = binding_question(stage->in);
  if (!add_bindings_of_linked_file(&stage->bindings, linked, &question)) return false;
  explain("linking again: the code from link-time optimization leads to device code too");
  stage->linked = linked;
  return true;
}

// Two things can be read only from the linked file: which functions of an older library a program overrides,
// and the code that link-time optimization has produced. Returns whether either calls for linking again.
static bool learn_from_output(Stage *stage) {
  const Plan *plan = &stage->code->plan;
  bool has_unread_code = stage->bindings.applied && has_opaque_object(plan) &&
                         (!plan->request.is_program || has_follower(&stage->bindings));
  if (!plan->uses_second_names && !has_unread_code) return false;
  const ElfFile *linked = read_elf(stage->in->request.output, map_file(stage->staged));
  bool is_news = plan->uses_second_names && learn_of_second_names(stage, linked);
  if (has_unread_code && learn_of_optimized_code(stage, linked)) is_news = true;
  return is_news;
}

static const char *finish(const Stage *stage) {
  correct_map(stage->in->line, &stage->copies, stage->in->request.output);
  correct_dependency_file(stage->in->line, stage->line, &stage->copies, stage->in->files);
  return stage->staged;
}

const char *link_host_code(const LinkInputs *in, const LinkedCode *code, const Edits *edits) {
  Stage stage = {.in = in,
                 .code = code,
                 .edits = edits,
                 .drafts = new_drafts(edits->drafts),
                 .bindings = code->bindings};
  run_host_link(&stage, edited_arguments(&stage));
  if (!is_file(stage.staged)) return finish(&stage); // as after ld --version
  if (learn_from_output(&stage)) run_host_link(&stage, edited_arguments(&stage));
  if (!code->plan.request.is_program) restore_visibility(stage.staged, edits->unhidden);
  return finish(&stage);
}

const char *link_host_code_as_given(const LinkInputs *in) {
  Stage stage = {.in = in, .line = new_line_edits(in->line)};
  run_host_link(&stage, host_arguments(in->line));
  return finish(&stage);
}
