#include "words.h"

KERNEL hash_ranges(const uint32_t *points, int64_t size, const int64_t *starts, const int64_t *ends,
                   int64_t count, int64_t base, uint64_t *hashes) {
  for (int64_t range = 0; range < count; range++) {
    int64_t start = MAX(starts[range], 0);
    hashes[range] = hash_of(points + start, MIN(ends[range], size) - start, base);
  }
  return 0;
}
