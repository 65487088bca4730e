// Decides which modules a link holds, so that nvlink and ld agree on them.
#pragma once
#include "link/selection.h"

// A module that the link can take if its device code is needed.
typedef struct {
  Module *module;
  Part *part;
  bool off_line; // ld would not find it by itself
} Offer;

typedef VECTOR(Offer) Offers;

typedef struct {
  // Given.
  Inputs *inputs;
  bool takes_all;      // every relocatable member of the archives, as nvcc; otherwise only what is needed
  bool sees_host_link; // false for a bare -dlink
  bool is_program;

  // Decided.
  Selection selection;
  Parts leading;   // objects for the head of the line: device links, and modules that were not on it
  Modules modules; // for a new device link; none when no new one is needed
  Table hosts;     // id -> Part: the modules whose objects ld takes
  Table covered;   // id -> Part: the modules whose registrars ld takes
  Table lendable;  // id -> Module: those in shared libraries that call in to this link
  const char *missing_runtime; // the device runtime's id, if a device link names it and no input has it

  // Remembered from round to round.
  Table wanted;       // ids that the new device link will hold
  Offers spares;      // modules that a dropped device link had taken from elsewhere
  Codes former_codes; // the architectures of dropped device links
  Strings orphans;    // why they were dropped, where that is a module with no object
} Plan;

// Can be called again, after want_module() or adopt_part().
void make_plan(Plan *plan);

bool want_module(Plan *plan, const char *id); // whether that is news
void adopt_part(Plan *plan, Part *part);      // puts an object into the link that the line does not

// Whether the module's host object lives in a shared library, and not in this link.
bool is_lent(const Plan *plan, const char *id);

bool has_opaque_object(const Plan *plan);

// Whether there is anything for cudasep to do.
bool involves_device_code(const Plan *plan);
