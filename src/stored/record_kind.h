// The kinds of record in a manifest. Files hold these numbers, so a new kind goes at the end.
#pragma once

typedef enum {
  MODULES_RECORD, // the modules of a device link; the next link reads it and drops it
  FLAGS_RECORD,   // its flags, in case the host link must make the image again; dropped likewise
  BINDINGS_RECORD,
  FOLLOWING_RECORD,
  IMPORTS_RECORD,
  PARTS_RECORD,
  OFFER_RECORD,  // it is empty, and says that the library offers its variables to those that import its code
  SHARED_RECORD, // the host symbols that the user leaves to the loader
} RecordKind;
