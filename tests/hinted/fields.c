// A hint that sees an array through a pointer leaves the other fields of its block known.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef BUG
#define SLIP 1
#else
#define SLIP 0
#endif

volatile int count[16];
struct state { int *total; int mode; int lens[40]; };

void fill(int *lens, const uint8_t *d, size_t n) {
  for (size_t i = n; i > 0; i--) lens[i - 1] = d[i - 1] & 15;
}

int LLVMFuzzerTestOneInput(const uint8_t *d, size_t n) {
  if (n > 40) return 0;
  int total = 0;
  struct state *s = malloc(sizeof *s);
  if (!s) return 0;
  s->total = &total;
  s->mode = 15 + SLIP;
  fill(s->lens, d, n);
  for (size_t i = 0; i < n; i++) *s->total = count[s->lens[i]] + count[s->mode];
  free(s);
  return 0;
}
