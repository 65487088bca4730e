// The device code of several modules as one graph, with names resolved as nvlink resolves them. A node is a
// kernel, a function or a variable, and an edge is a use.
#pragma once
#include "device/object.h"

typedef struct DeviceNode DeviceNode;
typedef VECTOR(DeviceNode *) DeviceNodes;

struct DeviceNode {
  DeviceSymbol symbol; // the definition that wins, or else a declaration; with the flags of them all
  size_t number;       // its index in the graph
  size_t module;       // that holds `symbol`
  DeviceNodes uses, users;
};

typedef struct {
  DeviceSymbols symbols;
  DeviceNode **nodes; // for each symbol
} GraphModule;

typedef struct {
  VECTOR(GraphModule) modules; // in the order added
  DeviceNodes nodes;
  Table externals, locals; // name -> DeviceNode; of two locals with one name, the first
} DeviceGraph;

// Code that was compiled without -dc is `whole`: its symbols are its own, and each kernel may use any
// variable.
void add_to_graph(DeviceGraph *graph, DeviceSymbols symbols, bool whole);

// The device runtime counts as empty. Returns the first module whose code cannot be read, or NULL.
const Module *add_modules_to_graph(DeviceGraph *graph, Modules modules);

DeviceNode *node_named(const DeviceGraph *graph, const char *name); // or NULL

// A set of nodes is an array of flags, indexed by a node's number. with_users() adds every node from which a
// member can be reached, and with_uses() every node that a member reaches. Both change `set` and return it.
bool *no_nodes(const DeviceGraph *graph);
bool *with_users(const DeviceGraph *graph, bool *set);
bool *with_uses(const DeviceGraph *graph, bool *set);

// A variable that may be written, by a kernel or by the host.
bool is_state(const DeviceNode *node);
