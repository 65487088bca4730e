// Writes and reads the record that a library's constructor goes by (runtime/private/rivals.h).
#pragma once
#include "policy/leads.h"
#include "runtime/private/rivals.h"

Bytes rival_record(const Leads *leads, const char *group); // "" for no group

typedef VECTOR(const RivalRecord *) RivalRecords;
// One for each device link in the file. Fails if one is damaged.
RivalRecords read_rival_records(const ElfFile *file);

// A table as in runtime/private/name_table.h, with these slots in it.
typedef VECTOR(NameSlot) NameSlots;
Bytes name_table_of(NameSlots entries);
