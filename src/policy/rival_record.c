#include "policy/rival_record.h"

Bytes name_table_of(NameSlots entries) {
  NameTable table = {.size = (uint32_t)(entries.count + entries.count / 2 + 1)};
  table.slots = allocate(table.size, sizeof(NameSlot));
  EACH_REF(entry, entries) *(NameSlot *)place_of_name(table, entry->hash) = *entry;
  return bytes_of(table.slots, table.size * sizeof(NameSlot));
}

typedef VECTOR(Lead) Edges;

static int by_start(const void *a, const void *b) {
  const Lead *x = a, *y = b;
  return x->from != y->from ? ORDER(x->from, y->from) : ORDER(x->to, y->to);
}

// Adds to `nodes` all that the edges lead to from there.
static void spread(bool *nodes, uint32_t node_count, Edges edges) {
  SORT(edges, by_start);
  VECTOR(uint32_t) waiting = {0};
  for (uint32_t node = 0; node < node_count; node++)
    if (nodes[node]) PUSH(waiting, node);
  while (waiting.count) {
    Lead first = {waiting.items[--waiting.count], 0};
    for (size_t i = COUNT_BEFORE(&first, edges, by_start);
         i < edges.count && edges.items[i].from == first.from; i++) {
      if (!nodes[edges.items[i].to]) PUSH(waiting, edges.items[i].to);
      nodes[edges.items[i].to] = true;
    }
  }
}

static bool *nodes_of(const Leads *leads, const Table *listed) {
  bool *nodes = allocate(leads->node_count, sizeof *nodes);
  EACH_REF(entry, listed->entries) nodes[((const Listed *)entry->value)->node] = true;
  return nodes;
}

// The edges that lie on a path from a holding to a listed symbol.
static Edges useful_edges(const Leads *leads) {
  bool *after_holding = nodes_of(leads, &leads->holdings), *before_symbol = nodes_of(leads, &leads->symbols);
  spread(after_holding, leads->node_count, MAP_REF(Edges, edge, leads->edges, *edge));
  spread(before_symbol, leads->node_count, MAP_REF(Edges, edge, leads->edges, (Lead){edge->to, edge->from}));
  return FILTER_REF(Edges, edge, leads->edges,
                    after_holding[edge->from] && before_symbol[edge->to] && edge->from != edge->to);
}

static uint32_t root_of(uint32_t *parents, uint32_t node) {
  while (parents[node] != node) {
    parents[node] = parents[parents[node]]; // halves the path for later searches
    node = parents[node];
  }
  return node;
}

// Shrinks the graph. A node with a single predecessor is reached from the same holdings as that one, so the
// two are merged. That folds the usual chain of kernel, stub and launcher into one node. Returns the parents
// of a union-find forest.
static uint32_t *fold_chains(const Leads *leads, Edges edges) {
  enum { SEVERAL = -1 };
  uint32_t *parents = allocate(leads->node_count, sizeof *parents);
  // For each node: 0 with no predecessor, SEVERAL, or one more than the number of its only one.
  int64_t *sources = allocate(leads->node_count, sizeof *sources);
  EACH_REF(entry, leads->holdings.entries) sources[((const Listed *)entry->value)->node] = SEVERAL;
  EACH_REF(edge, edges) {
    int64_t source = (int64_t)edge->from + 1;
    bool is_only_one = !sources[edge->to] || sources[edge->to] == source;
    sources[edge->to] = is_only_one ? source : SEVERAL;
  }
  for (uint32_t node = 0; node < leads->node_count; node++) parents[node] = node;
  for (uint32_t node = 0; node < leads->node_count; node++)
    if (sources[node] > 0) parents[node] = root_of(parents, (uint32_t)sources[node] - 1);
  return parents;
}

// The record's nodes are numbered as they are first asked for.
typedef struct {
  uint32_t *parents, *numbers, count;
} Numbering;

static uint32_t number_of(Numbering *numbering, uint32_t node) {
  uint32_t *number = &numbering->numbers[root_of(numbering->parents, node)];
  if (!*number) *number = ++numbering->count;
  return *number - 1;
}

static Bytes table_of(Numbering *numbering, const Table *listed) {
  NameSlots slots = {0};
  EACH_REF(entry, listed->entries) {
    const Listed *item = entry->value;
    PUSH(slots, (NameSlot){hash_of_name(entry->key), number_of(numbering, item->node), item->flags});
  }
  return name_table_of(slots);
}

static Edges numbered_edges(Numbering *numbering, Edges edges) {
  Edges all =
      MAP_REF(Edges, edge, edges, (Lead){number_of(numbering, edge->from), number_of(numbering, edge->to)});
  SORT(all, by_start);
  return FILTER_REF(Edges, edge, all,
                    edge->from != edge->to && (edge == all.items || by_start(edge, edge - 1)));
}

static uint64_t size_of_record(const RivalRecord *record) {
  uint64_t size = sizeof *record +
                  ((uint64_t)record->symbol_slots + record->holding_slots) * sizeof(NameSlot) +
                  ((uint64_t)record->node_count + 1 + record->edge_count) * sizeof(uint32_t);
  return (size + 7) / 8 * 8;
}

Bytes rival_record(const Leads *leads, const char *group) {
  Edges edges = useful_edges(leads);
  Numbering numbering = {fold_chains(leads, edges), allocate(leads->node_count, sizeof(uint32_t)), 0};
  Bytes holdings = table_of(&numbering, &leads->holdings);
  Bytes symbols = table_of(&numbering, &leads->symbols);
  edges = numbered_edges(&numbering, edges);
  RivalRecord header = {.version = 1,
                        .group = *group ? hash_of_name(group) : 0,
                        .symbol_slots = (uint32_t)(symbols.size / sizeof(NameSlot)),
                        .holding_slots = (uint32_t)(holdings.size / sizeof(NameSlot)),
                        .node_count = numbering.count,
                        .edge_count = (uint32_t)edges.count};
  header.size = (uint32_t)size_of_record(&header);
  Buffer record = {0};
  put_bytes(&record, bytes_of(&header, sizeof header));
  put_bytes(&record, symbols);
  put_bytes(&record, holdings);
  for (uint32_t node = 0; node <= numbering.count; node++)
    put_number(&record, COUNT_BEFORE((&(Lead){node, 0}), edges, by_start), 4);
  EACH_REF(edge, edges) put_number(&record, edge->to, 4);
  put_number(&record, 0, header.size - record.size);
  return contents_of(record);
}

static bool is_sound_table(NameTable table, uint32_t node_count) {
  bool has_free_slot = false;
  for (const NameSlot *slot = table.slots; slot < table.slots + table.size; slot++) {
    has_free_slot |= !slot->hash;
    if (slot->hash && slot->value >= node_count) return false;
  }
  return has_free_slot;
}

static bool is_sound_record(const RivalRecord *record) {
  if (record->size != size_of_record(record)) return false;
  const uint32_t *first = first_edges_of(record), *edges = first + record->node_count + 1;
  bool is_sound = is_sound_table(listed_symbols_of(record), record->node_count) &&
                  is_sound_table(holdings_of(record), record->node_count);
  for (uint32_t node = 0; node <= record->node_count; node++) is_sound &= first[node] <= record->edge_count;
  for (uint32_t edge = 0; edge < record->edge_count; edge++) is_sound &= edges[edge] < record->node_count;
  return is_sound;
}

RivalRecords read_rival_records(const ElfFile *file) {
  RivalRecords records = {0};
  for (Bytes rest = section_bytes(file, RIVALS_SECTION); rest.size >= sizeof(RivalRecord);) {
    uint64_t size = little_endian(rest, offsetof(RivalRecord, size), 4);
    if (size < sizeof(RivalRecord) || size > rest.size)
      fail_as_damaged(file->name, "its record of rivals is cut short");
    RivalRecord *record = allocate(size, 1); // a copy, since the file's bytes may not be aligned
    memcpy(record, rest.data, size);
    rest = bytes_from(rest, size);
    if (record->version != 1) continue;
    if (!is_sound_record(record)) fail_as_damaged(file->name, "its record of rivals is not sound");
    PUSH(records, record);
  }
  return records;
}
