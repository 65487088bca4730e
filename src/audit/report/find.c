#include "audit/report/find.h"

#include "audit/report/output.h"
#include "audit/report/report.h"

// From the best answer to the worst.
typedef enum { FOUND, MANGLED, STATIC, DROPPED, FUNCTION, UNDEFINED, ABSENT } Answer;

static const struct {
  const char *id, *advice;
} answers[] = {
    [FOUND] = {"found", "the driver finds it under this name"},
    [MANGLED] = {"mangled",
                 "the driver returns 500, because the name is mangled; ask for the mangled name, or "
                 "declare it extern \"C\""},
    [STATIC] = {"static",
                "the driver returns 500, because it is static or in an unnamed namespace, and so has a name "
                "that can change with each build; give it external linkage and declare it extern \"C\""},
    [DROPPED] = {"dropped",
                 "the driver returns 500, because the device link left it out; use it from a kernel or "
                 "from host code, or mark it __attribute__((used))"},
    [FUNCTION] = {"device-function", "the driver returns 500, because it is a __device__ function; only a "
                                     "__global__ one can be looked up"},
    [UNDEFINED] = {"undefined",
                   "it is only declared here; device-link this code with the module that defines it"},
    [ABSENT] = {"absent",
                "the driver returns 500, because no kernel or variable has this name; check the spelling, "
                "and that it is used: the compiler and the device link leave out what is not"},
};

typedef struct {
  Answer answer;
  const Item *item;
  const Unit *unit;
} Match;

// Takes the result type and the parameters off: "void ns::fill<int>(int*)" gives "ns::fill<int>", or with
// `bare` "ns::fill".
static const char *plain_name(const char *readable, bool bare) {
  char *name = (char *)replace_all(copy_of_text(readable), "(anonymous namespace)::", ""), *end = name;
  int depth = 0;
  for (const char *at = name; *at && (depth || *at != '('); at++) {
    depth += *at == '<';
    if (!depth && *at == ' ')
      end = name;
    else if (!depth || !bare)
      *end++ = *at;
    depth -= *at == '>';
  }
  *end = 0;
  return name;
}

static bool is_called(const Item *item, const char *name) {
  if (same(item->symbol.name, name) || same(item->readable, name)) return true;
  const char *scoped = format("::%s", name);
  for (int bare = 0; bare < 2; bare++) {
    const char *plain = plain_name(item->readable, bare);
    if (same(plain, name) || ends_with(plain, scoped)) return true;
  }
  return false;
}

static Answer answer_for(const Item *item, const char *name) {
  const DeviceSymbol *symbol = &item->symbol;
  if (!symbol->defined) return UNDEFINED;
  if (symbol->kind == DEVICE_FUNCTION) return FUNCTION;
  if (same(symbol->name, name)) return FOUND;
  return MATCHES_ONE_OF(symbol->name, "__nv_static_*", "_ZL*", "*_GLOBAL__N_*", "*_INTERNAL_*") ? STATIC
                                                                                                : MANGLED;
}

static bool is_in_an_image(Inventories inventories, const Item *wanted, bool *has_image) {
  EACH_REF(inventory, inventories) {
    if (inventory->unit->kind != UNIT_IMAGE || !inventory->readable) continue;
    *has_image = true;
    EACH_REF(item, inventory->items)
      if (same(item->symbol.name, wanted->symbol.name)) return true;
  }
  return false;
}

typedef VECTOR(Match) Matches;

// The driver loads the image, and not the modules. So a match in a module is listed only if the image lacks
// it, which means that the device link has dropped it.
static Matches find_matches(const char *path, Inventories inventories, const char *name) {
  Matches matches = {0};
  EACH_REF(inventory, inventories)
    EACH_REF(item, inventory->items) {
      if (!is_called(item, name)) continue;
      Match match = {answer_for(item, name), item, inventory->unit};
      bool has_image = false;
      bool linked = match.unit->kind == UNIT_MODULE && same(match.unit->file, path);
      if (linked && is_in_an_image(inventories, item, &has_image)) continue;
      if (has_image && match.answer < DROPPED) match.answer = DROPPED;
      PUSH(matches, match);
    }
  return matches;
}

static void print_json(const char *path, const char *name, Answer best, Matches matches) {
  printf(
      "{\n  \"version\": %d,\n  \"file\": %s,\n  \"name\": %s,\n  \"answer\": \"%s\",\n  \"message\": %s,\n",
      JSON_VERSION, quoted(path), quoted(name), answers[best].id, quoted(answers[best].advice));
  Strings items = {0};
  EACH_REF(match, matches)
    PUSH(items,
         format("\n    {%s, \"answer\": \"%s\", \"file\": %s, \"unit\": %s}", item_as_json(match->item),
                answers[match->answer].id, quoted(match->unit->file), quoted(title_of(match->unit))));
  printf("  \"matches\": [%s%s]\n}\n", join(items, ","), items.count ? "\n  " : "");
}

bool find_name(const char *path, Inventories inventories, const char *name, bool json) {
  Matches matches = find_matches(path, inventories, name);
  Answer best = ABSENT;
  EACH_REF(match, matches)
    if (match->answer < best) best = match->answer;
  EACH_REF(inventory, inventories)
    if (best == ABSENT && !inventory->readable && inventory->unit->kind != UNIT_MODULE)
      fail("%s: holds code that only NVIDIA's tools read, such as -dlto's; look at the linked file", path);
  if (json) {
    print_json(path, name, best, matches);
    return best == FOUND;
  }
  printf("%s: %s: %s: %s\n", program_name, printable(name), answers[best].id, answers[best].advice);
  EACH_REF(match, matches) {
    const Item *item = match->item;
    const char *readable = same(item->readable, item->symbol.name) ? "" : format(" (%s)", item->readable);
    printf("  %-9s %s\n", kind_of(&item->symbol),
           printable(format("%s%s in the %s of %s", item->symbol.name, readable, title_of(match->unit),
                            match->unit->file)));
  }
  return best == FOUND;
}
