// What all of cudasep's programs are written with. Nothing here writes a file or starts a program.
#pragma once
#include "base/buffer.h"
#include "base/digest.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/table.h"
#include "base/text.h"
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
