#include "runtime/private/rivals.h"

enum { CONTESTED_SURELY = 1, CONTESTED_BY_PLAIN_NAME = 2 };

// What one other file holds of a record's holdings.
typedef struct Contest {
  const RivalRecord *record;
  size_t other;
  unsigned char *nodes; // CONTESTED_* for each node that leads to such a holding; NULL if there is none
  bool other_has_device_code;
  enum { RUNTIMES_NOT_COMPARED, RUNTIMES_SAME, RUNTIMES_DIFFER } runtimes;
  struct Contest *next;
} Contest;

static void mark_contested(Contest *contest, const NameSlot *holding, unsigned char how) {
  if (!contest->nodes) contest->nodes = carried_allocate(contest->record->node_count, 1);
  contest->nodes[holding->value] |= how;
}

static void compare_holdings(Contest *contest, const RivalRecord *other) {
  NameTable own = holdings_of(contest->record);
  for (const NameSlot *holding = own.slots; holding < own.slots + own.size; holding++)
    if (holding->hash && find_name(holdings_of(other), holding->hash))
      mark_contested(contest, holding, CONTESTED_SURELY);
}

static void compare_string(Contest *contest, const char *text, size_t length) {
  const NameSlot *holding = find_name(holdings_of(contest->record), name_hash(text, length));
  if (holding)
    mark_contested(contest, holding,
                   holding->flags & HOLDING_HAS_PLAIN_NAME ? CONTESTED_BY_PLAIN_NAME : CONTESTED_SURELY);
}

// The size of the fat binary that starts at `at`, or 0. Device code is skipped when strings are searched.
static size_t size_of_fat_binary(const char *at, const char *end) {
  uint64_t header[2];
  if ((uintptr_t)at % 8 || (size_t)(end - at) < sizeof header) return 0;
  __builtin_memcpy(header, at, sizeof header);
  bool is_one = header[0] == UINT64_C(0x00100001ba55ed50) && header[1] <= (size_t)(end - at) - sizeof header;
  return is_one ? sizeof header + header[1] : 0;
}

static bool is_part_of_a_name(unsigned char c) {
  return (unsigned)((c | 32) - 'a') < 26 || (unsigned)(c - '0') < 10 || c == '_' || c == '$' || c >= 0x80;
}

// Finds the holdings of a file that has no record, because plain nvcc or an earlier release linked it. It may
// export nothing. But it passes the name of each module, kernel and variable to the runtime, so those are
// among its strings.
static void compare_strings(Contest *contest, FileText text) {
  const char *end = text.constants.start + text.constants.size, *word = text.constants.start;
  for (const char *at = word; at < end;) {
    size_t skipped = at == text.names.start ? text.names.size : size_of_fat_binary(at, end);
    contest->other_has_device_code |= skipped && at != text.names.start;
    if (!skipped && is_part_of_a_name((unsigned char)*at)) {
      at++;
      continue;
    }
    size_t length = (size_t)(at - word);
    if (!*at && length) compare_string(contest, word, length);
    bool may_be_module_id =
        length > MODULE_PATH_HASH_LENGTH && *word == '_' && word[MODULE_PATH_HASH_LENGTH] == '_';
    if (!*at && may_be_module_id)
      compare_string(contest, word + MODULE_PATH_HASH_LENGTH, length - MODULE_PATH_HASH_LENGTH);
    at += skipped ? skipped : 1;
    word = at;
  }
}

// A node is queued each time that it gains a bit, and so at most twice.
static void spread_along_edges(const RivalRecord *record, unsigned char *nodes) {
  const uint32_t *first = first_edges_of(record), *edges = first + record->node_count + 1;
  uint32_t *waiting = carried_allocate(2 * (size_t)record->node_count, sizeof *waiting), count = 0;
  for (uint32_t node = 0; node < record->node_count; node++)
    if (nodes[node] && first[node] < first[node + 1]) waiting[count++] = node;
  while (count) {
    uint32_t node = waiting[--count];
    for (uint32_t edge = first[node]; edge < first[node + 1]; edge++) {
      if (!(nodes[node] & ~nodes[edges[edge]])) continue;
      nodes[edges[edge]] |= nodes[node];
      waiting[count++] = edges[edge];
    }
  }
  carried_free(waiting);
}

static Contest *contest_with(Referee *referee, const RivalRecord *record, size_t other) {
  for (Contest *known = referee->contests; known; known = known->next)
    if (known->record == record && known->other == other) return known;
  Contest *contest = CREATE(Contest);
  *contest = (Contest){.record = record, .other = other, .next = referee->contests};
  size_t position = 0;
  for (const RivalRecord *theirs; (theirs = referee->next_record(referee->files, other, &position));) {
    compare_holdings(contest, theirs);
    contest->other_has_device_code = true;
  }
  if (!contest->other_has_device_code) compare_strings(contest, referee->text_of(referee->files, other));
  if (contest->nodes) spread_along_edges(record, contest->nodes);
  // Prefetches the table of symbols. Against a rival most of it will be looked up, and reading it in order is
  // much faster than at random.
  for (uint32_t slot = 0; contest->nodes && slot < record->symbol_slots; slot += 64 / sizeof(NameSlot))
    (void)*(const volatile uint64_t *)&listed_symbols_of(record).slots[slot].hash;
  referee->contests = contest;
  return contest;
}

static unsigned how_contested(const Contest *contest, const NameSlot *symbol) {
  return contest->nodes && contest->other_has_device_code ? contest->nodes[symbol->value] : 0;
}

static const char *find_in_names(Span names, const char *text) {
  return names.size ? memmem(names.start, names.size, text, strlen(text)) : NULL;
}

// A file with device code has a static runtime unless it imports the function that registers that code.
static bool have_other_runtimes(Referee *referee, size_t home, Contest *contest) {
  if (!contest->runtimes) {
    Span own = referee->text_of(referee->files, home).names;
    Span theirs = referee->text_of(referee->files, contest->other).names;
    const char *own_library = find_in_names(own, "libcudart.so.");
    const char *their_library = find_in_names(theirs, "libcudart.so.");
    bool one_is_static =
        !find_in_names(own, "__cudaRegisterFatBinary") ||
        (contest->other_has_device_code && !find_in_names(theirs, "__cudaRegisterFatBinary"));
    bool versions_differ = own_library && their_library && strcmp(own_library, their_library) != 0;
    contest->runtimes = one_is_static || versions_differ ? RUNTIMES_DIFFER : RUNTIMES_SAME;
  }
  return contest->runtimes == RUNTIMES_DIFFER;
}

// Whether any loaded file is a rival for what the symbol leads to. Searching the strings of every library
// would take too long, so a file with no record counts only if it exports the symbol too.
static bool has_any_rival(Referee *referee, const RivalRecord *record, size_t home, const char *name,
                          const NameSlot *symbol) {
  for (size_t file = 0; file < referee->file_count; file++) {
    size_t position = 0;
    bool may_be = file != home && (referee->next_record(referee->files, file, &position) ||
                                   referee->export_of(referee->files, file, name));
    if (may_be && how_contested(contest_with(referee, record, file), symbol)) return true;
  }
  return false;
}

// Whether `file` treats the stub or shadow as its own. If another library registered the same address for its
// header-only copy, the runtime might use that library's image for both.
static bool is_own_in(Referee *referee, size_t file, uint64_t hash) {
  size_t position = 0;
  for (const RivalRecord *record; (record = referee->next_record(referee->files, file, &position));) {
    const NameSlot *symbol = find_name(listed_symbols_of(record), hash);
    if (symbol && !(symbol->flags & LISTED_HEADER_ONLY)) return true;
  }
  return false;
}

static bool is_repointed(Referee *referee, const RivalRecord *record, size_t home, const char *name,
                         const NameSlot *symbol, size_t winner) {
  if (symbol->flags & LISTED_ASKED ||
      (symbol->flags & LISTED_HEADER_ONLY && is_own_in(referee, winner, symbol->hash)))
    return true;
  Contest *contest = contest_with(referee, record, winner);
  bool is_program = referee->has_program && !winner;
  unsigned contested = how_contested(contest, symbol);
  if (contested & CONTESTED_SURELY || (contested && !is_program)) return true;
  if (symbol->flags & LISTED_STATE) return false;

  // The winner is no rival. It may just have a copy of the same code, such as an inline function. Otherwise
  // it means to override the function, and that must work as it does under nvcc.
  bool is_copy =
      symbol->flags & LISTED_INLINE && referee->export_of(referee->files, winner, name) == EXPORTED_WEAKLY;
  bool may_be_copy =
      is_copy || symbol->flags & LISTED_STUB || (contest->other_has_device_code && !is_program);
  if (may_be_copy && symbol->flags & LISTED_LEADS_TO_ASKED) return true;
  if (may_be_copy && symbol->flags & LISTED_NEEDS_RUNTIME && have_other_runtimes(referee, home, contest))
    return true;
  // A program's copy of an inline function calls the first library's launchers, and so leads into a rival
  // too.
  return is_copy && !(symbol->flags & LISTED_HEADER_ONLY) &&
         has_any_rival(referee, record, home, name, symbol);
}

static const RivalRecord *record_of_group(Referee *referee, size_t file, uint64_t group) {
  size_t position = 0;
  const RivalRecord *record;
  do record = referee->next_record(referee->files, file, &position);
  while (record && record->group != group);
  return record;
}

// The first library to define the name, of the group if one is given; `file_count` if there is none.
static size_t first_definer(Referee *referee, const char *name, uint64_t group) {
  for (size_t file = referee->has_program; file < referee->file_count; file++)
    if ((!group || record_of_group(referee, file, group)) && referee->export_of(referee->files, file, name))
      return file;
  return referee->file_count;
}

size_t rightful_file(Referee *referee, const RivalRecord *record, size_t user, const char *name,
                     size_t winner) {
  // The libraries of a group share an image, so they act as one library, whose definition is the first
  // member's.
  size_t home = record->group ? first_definer(referee, name, record->group) : user;
  if (home == referee->file_count) return winner;
  if (record->group) record = record_of_group(referee, home, record->group);
  const NameSlot *symbol = find_name(listed_symbols_of(record), hash_of_name(name));
  if (!symbol) return winner;

  size_t definer = winner;
  bool looks_through = !(symbol->flags & LISTED_STATE) || symbol->flags & LISTED_ASKED;
  if (referee->has_program && !winner && looks_through &&
      referee->export_of(referee->files, winner, name) == EXPORTED_AS_STAND_IN)
    definer = first_definer(referee, name, 0);
  if (definer == home || definer == referee->file_count ||
      (record->group && record_of_group(referee, definer, record->group)))
    return winner;
  return is_repointed(referee, record, home, name, symbol, definer) ? home : winner;
}

void forget_contests(Referee *referee) {
  while (referee->contests) {
    Contest *contest = referee->contests;
    referee->contests = contest->next;
    carried_free(contest->nodes);
    carried_free(contest);
  }
}
