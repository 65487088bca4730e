// Writes and reads the record that a library's constructor goes by (runtime/private/rivals.h).
#pragma once
#include "policy/leads.h"
#include "runtime/private/rivals.h"

Bytes rival_record(const Leads *leads, const char *group); // "" for no group

typedef VECTOR(const RivalRecord *) RivalRecords;
RivalRecords
read_rival_records(const ElfFile *file); // one for each device link in it; fails if one is damaged

// A table as in runtime/private/name_table.h, with these slots in it.
typedef VECTOR(NameSlot) NameSlots;
Bytes name_table_of(NameSlots entries);
