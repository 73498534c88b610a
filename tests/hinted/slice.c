// A modular function passes a slice of its bytes on to another.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef BUG
#define SLIP 1
#else
#define SLIP 0
#endif

volatile int sink;

int first(const uint8_t *p, size_t n) { return p[0] + p[n - 1]; }
int rest(const uint8_t *p, size_t n) { return n < 2 ? 0 : first(p + 1, n - 1 + SLIP); }

int LLVMFuzzerTestOneInput(const uint8_t *d, size_t n) {
  if (n > 0) sink = rest(d, n);
  return 0;
}
