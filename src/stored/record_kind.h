// The kinds of record in a manifest. Files hold these numbers, so a new kind goes at the end.
#pragma once

typedef enum {
  MODULES_RECORD, // these two are for the next link alone, which drops them
  FLAGS_RECORD,   // nvcc's, for a host link that has to make the image, or make it again
  BINDINGS_RECORD,
  FOLLOWING_RECORD,
  IMPORTS_RECORD,
  PARTS_RECORD,
  OFFER_RECORD,  // it is empty, and says that the library offers its variables to those that import its code
  SHARED_RECORD, // the host symbols that the user leaves to the loader
} RecordKind;
