// Finds the members among the files of the process, and takes them into the leader's set.
#pragma once
#include "runtime/joined/loader.h"

CARRIED bool belongs_with_this_file(const MemberBase *member); // it has the same runtime and group

// The file's member, if the release that introduced joining linked it, and it belongs with this file. Or
// NULL.
CARRIED MemberBase *earlier_member_in(const LoadedFile *file);

// Takes in the files that have been loaded since the last call. It asks the dynamic loader for them, so the
// caller holds no lock.
CARRIED void adopt_new_files(const Leader *leader);
