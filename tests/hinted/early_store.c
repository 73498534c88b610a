// A store near the start of an array leaves the few elements before it known.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef BUG
#define SLIP 1
#else
#define SLIP 0
#endif

volatile int count[16];

int LLVMFuzzerTestOneInput(const uint8_t *d, size_t n) {
  uint8_t order[32];
  if (n < 32) return 0;
  for (int i = 32; i > 0; i--) order[i - 1] = d[i - 1] & 15;
  order[3] = 15 + SLIP;
  order[29] = 0;
  count[order[d[0] & 31]]++;
  return 0;
}
