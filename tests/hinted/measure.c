// A recursion whose measure is a difference with an `unsigned` parameter.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef BUG
#define SLIP 1
#else
#define SLIP 0
#endif

void descend(unsigned flags) {
  if (flags < 17) descend(flags + 1 - SLIP);
}

int LLVMFuzzerTestOneInput(const uint8_t *d, size_t n) {
  if (n > 0) descend(d[0] & 15);
  return 0;
}
