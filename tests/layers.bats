#!/usr/bin/env bats
# The shape of the source tree.
load helpers

@test "includes run one way: link and audit, model, format, base" {
  includes_of() { sed -n 's|^#include "\([a-z]*\)/.*|\1|p' "$ROOT/src/$1"/*.[ch] | sort -u | xargs; }
  assert_equal "$(includes_of base)" "base"
  assert_equal "$(includes_of format)" "base format"
  assert_equal "$(includes_of model)" "base format model"
  assert_equal "$(includes_of link)" "base format link model"
  assert_equal "$(includes_of audit)" "audit base format model"
}
