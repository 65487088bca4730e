#!/usr/bin/env bats
# The shape of the source tree.
load helpers

# A folder may include only itself and those before it on its line.
LINK_ORDER="base format format/machine cuda stored device host runtime runtime/unpack runtime/ptx runtime/joined runtime/bound runtime/linkable runtime/member runtime/private analysis policy link/cmdline link/resolve link/plan link/nvidia link/joined link/compile link/rewrite link/host link make cmd"
AUDIT_ORDER="base format format/machine cuda stored device host runtime runtime/unpack runtime/ptx runtime/joined runtime/bound runtime/linkable runtime/member runtime/private analysis policy audit/code audit/load audit/checks audit/report make cmd"

# includes TREE: lines of "module included-module", where a module is a source and its header.
includes() {
  (cd "$1" && grep -r --include='*.[ch]' '^#include "' .) | sed -E 's|^\./(.*)\.[ch]:#include "(.*)\.[ch]".*|\1 \2|'
}

wrong_way_includes() {
  local from to order allowed
  while read -r from to; do
    allowed=
    for order in "$LINK_ORDER" "$AUDIT_ORDER"; do
      [[ " $order " != *" ${to%/*} "*"${from%/*} "* && ${to%/*} != "${from%/*}" ]] || allowed=yes
    done
    [[ $allowed ]] || echo "$from includes $to"
  done < <(includes "$1")
}

# tsort fails on a circle.
has_no_circle() { includes "$1" | tsort > /dev/null; }

planted() {
  cp -r "$ROOT/src" "$BATS_TEST_TMPDIR/src"
  echo "#include \"$2\"" >> "$BATS_TEST_TMPDIR/src/$1"
}

@test "includes run one way between folders" {
  assert_equal "$(wrong_way_includes "$ROOT/src")" ""
  planted link/plan/plan.c link/nvidia/toolkit.h
  assert_equal "$(wrong_way_includes "$BATS_TEST_TMPDIR/src")" "link/plan/plan includes link/nvidia/toolkit"
}

@test "no modules include each other in a circle" {
  has_no_circle "$ROOT/src"
  planted link/plan/plan.c link/plan/planner.h
  run ! has_no_circle "$BATS_TEST_TMPDIR/src"
}

@test "no folder has more than 15 sources" {
  assert_equal "$(find "$ROOT/src" -name '*.c' -printf '%h\n' | sort | uniq -c | awk '$1 > 15')" ""
}

@test "planning and judging start no program, and open no file" {
  cd "$ROOT/src"
  run -1 grep -rE '#include "base/(file|jobs|scratch|spawn)\.h"|\b(open_input|is_file|is_special|real_path|stat|fopen)\(' \
    link/plan policy audit/checks
}

@test "every module opens by saying what it is for" {
  local file silent=()
  while read -r file; do
    [[ -f ${file%.c}.h || $(head -c 2 "$file") == // ]] || silent+=("$file")
  done < <(find "$ROOT/src" -name '*.[ch]')
  assert_equal "${silent[*]}" ""
}

# compiles STATEMENT: in a function that has the values of all the stages before the host link.
compiles() {
  cc -std=c11 -D_GNU_SOURCE -I"$ROOT/src" -Werror -fsyntax-only -x c - 2> /dev/null << END
#include "link/host_stage.h"
void stage(const LinkInputs *in, const Plan *plan, const LinkedCode *code, const Edits *edits) { $1; }
END
}

@test "the compiler stops a stage of the link from writing to an earlier stage's value" {
  local place
  for place in 'in->request.nvcc_line.arguments.items->value' 'in->line->items.items->value' \
    'in->files->operands.items->item->value' 'in->files->operands.items->file->archive->members.items->name' \
    'plan->request.inputs->problem' 'plan->selection.objects.items[0]->object->symbols.items->name' \
    'plan->modules.items[0]->id' 'plan->images.items->keeps_all' 'code->object->object->elf->sections.items->name'; do
    compiles "(void)$place"
    run ! compiles "$place = 0"
  done
  compiles 'draft_of(new_drafts(edits->drafts), code->object)'
  run ! compiles 'draft_of(edits->drafts, code->object)'
  run ! compiles 'edit_of_item(edits->line, in->line->items.items)'
  run ! compiles 'draft_weaken(code->object->draft, 1)'
}
