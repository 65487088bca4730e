// The plan of a link: which objects ld takes, which modules go into a new device link, and what must be added
// to the line so that the two agree. The planner fills it in from inputs that are already open. It reads no
// file and runs no program; the later stages carry out what it asks for.
#pragma once
#include "link/cmdline/settings.h"
#include "link/resolve/selection.h"
#include "policy/joining.h"

// A module that the link takes only if its device code is needed.
typedef struct {
  const Module *module;
  const InputObject *input; // NULL for a module whose host code this link cannot have
  bool off_line;            // it is in no file that ld will read, so the link must add it
} Candidate;

typedef VECTOR(const Candidate) Candidates;

typedef struct {
  const Settings *settings;
  const Inputs *inputs;
  Table recorded_files;            // path -> InputFile, for the paths in the records of device-link objects
  InputObjects fallbacks;          // the objects of --cudasep-fallback
  InputObjects libraries;          // those on the line, and all that they need
  InputObjects fallback_libraries; // the shared libraries of --cudasep-fallback
  InputObjects stale_links;        // device links of nvcc's, whose images are not what their modules give now
  Strings required_ids;            // modules that an earlier try showed ld to take
  bool takes_all;          // every relocatable member of the archives, as nvcc; otherwise only what is needed
  bool takes_fallbacks;    // take them all, since unreadable code hides which are needed
  bool sees_host_link;     // false for a bare -dlink
  bool can_bind_variables; // the output is loaded as a file, and has no static runtime
  bool lacks_a_library;    // one that a library needs was not found
  bool is_program;
  // Nothing will link against the output, so it must hold the image for any libraries that wait for a device
  // link.
  bool is_last_link;
} PlanRequest;

typedef struct {
  PlanRequest request;

  // What ld will take.
  Selection selection;
  Table hosts;          // id -> InputObject: the modules whose objects it takes
  Table covered;        // id -> InputObject: the modules whose registrars it takes
  Table remote_modules; // id -> Module: those in shared libraries that can call in to this link
  Table perhaps_remote; // id -> NULL: for a bare -dlink, modules that a waiting library holds too
  Table archived_only;  // id -> NULL: for a bare -dlink, modules whose objects may go into another library
  Table taken_over;     // id -> the name by which the module's library calls in to this link

  // Of a joined link: the libraries that it will join.
  JoinedFiles joined;
  JoinedSuppliers suppliers;

  // What the later stages must do.
  Modules modules;             // device-link these; none when no new device link is needed
  Images images;               // the same modules, by image
  Modules idle;                // modules in no image, since they have nothing to register
  bool in_parts;               // the images go through the cache
  InputObjects leading;        // put these at the head of the line: device links, and objects not on it
  InputObjects set_aside;      // take these device-link objects off the line
  Table copied;                // id -> Module: copy the device code of these, whose host code is in libraries
  const char *missing_runtime; // add the device runtime's object, whose id this is
  bool imports_state; // a copy uses its library's variables, so the image is made when the file is loaded
  const char *import_group; // then the group of that library, if it is in a set
  bool stores_image;        // link all of the joined files' code ahead of time
  bool uses_second_names;   // a program's libraries have such names (rewrite/second_names.h)

  // The planner's own notes.
  Table wanted;            // ids that the new device link will hold
  Candidates elsewhere;    // modules that a device link which was set aside had taken from off the line
  Codes former_codes;      // the architectures of such device links
  Strings orphans;         // messages about their modules that have no object in this link
  bool has_unused_members; // takes_all has added modules
  bool withheld;           // takes_fallbacks would have added modules
} Plan;

bool want_module(Plan *plan, const char *id); // returns false if it was wanted already
bool is_leading(const Plan *plan, const InputObject *input);
bool is_set_aside(const Plan *plan, const InputObject *input);
void add_leading_object(Plan *plan, const InputObject *input);

// Whether the module's host object lives in a shared library that calls in to this link.
bool is_remote(const Plan *plan, const char *id);

// Each of these returns a changed copy.
Plan keeping_all(const Plan *plan);          // with `keeps_all` set for each image
Plan keeping_copies_whole(const Plan *plan); // and with `keeps_copies_whole` too
Plan with_added_object(const Plan *plan, const InputObject *input, const char *id); // the host of that module

InputObjects libraries_to_import_from(const Plan *plan); // best first

bool defines_host_symbol(const Plan *plan, const char *name);
bool has_opaque_object(const Plan *plan); // one that was compiled for host link-time optimization

bool has_device_object(const Plan *plan);
// Whether there is anything for cudasep to do.
bool involves_device_code(const Plan *plan);
