// cudasep cache: shows or empties the folder in which incremental links keep their parts (device/cache.h).
#include "cmd/verbs.h"

#include "audit/report/output.h"
#include "audit/report/report.h"
#include "device/cache.h"

void run_cache(const Options *options) {
  if (!cache_folder()) fail("there is no cache, since none of CUDASEP_CACHE, XDG_CACHE_HOME and HOME is set");
  bool clears = options->clear || contains(options->operands, "clear");
  uint64_t limit = cache_limit();
  CacheUse use = trim_cache(clears ? 0 : UINT64_MAX);
  if (clears && use.entries)
    fail("%s: cannot remove %zu of its entries; check who owns them", cache_folder(), use.entries);
  if (options->json)
    printf("{\n  \"version\": %d,\n  \"folder\": %s,\n  \"entries\": %zu,\n  \"bytes\": %" PRIu64
           ",\n  \"limit\": %" PRIu64 "\n}\n",
           JSON_VERSION, quoted(cache_folder()), use.entries, use.bytes, limit);
  else
    printf("folder:  %s\nentries: %zu\nsize:    %.1f MiB of %.1f MiB\n", printable(cache_folder()),
           use.entries, (double)use.bytes / (1 << 20), (double)limit / (1 << 20));
}
