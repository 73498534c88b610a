// A modular function whose range has an `unsigned` size.
#include <stdint.h>
#include <stdlib.h>

#ifdef BUG
#define SLIP 1
#else
#define SLIP 0
#endif

volatile int sink;

int last(const uint8_t *p, unsigned n) { return n ? p[n - 1 + SLIP] : 0; }

int LLVMFuzzerTestOneInput(const uint8_t *d, size_t n) {
  sink = last(d, n);
  return 0;
}
