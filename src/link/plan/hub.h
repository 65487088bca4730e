// Decides what moves from the members of a group into its hub. A module must call in once, so an object or an
// archive that two members have is common: the hub links it, and the members leave it out.
#pragma once
#include "link/resolve/inputs.h"

typedef VECTOR(InputFile *) InputFiles;
typedef VECTOR(InputFiles) MemberFiles;

// Each common file once, in an order in which ld can search them: objects first.
InputFiles common_files(MemberFiles members);
