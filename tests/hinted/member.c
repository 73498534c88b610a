// An array in a `struct`, beside the counter of the loop that fills it.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef BUG
#define SLIP 1
#else
#define SLIP 0
#endif

volatile int count[16];
struct state { int mode; unsigned long have; uint16_t lens[320]; uint16_t work[288]; };

void fill(struct state *s, const uint8_t *d, size_t n) {
  for (s->have = 0; s->have < n; s->have++) s->lens[s->have] = (d[s->have] & 15) + SLIP;
}

void use(struct state *s, size_t n) {
  for (size_t i = 0; i < n; i++) s->work[i & 255] = 999;
  for (size_t i = 0; i < n; i++) count[s->lens[i]]++;
}

int LLVMFuzzerTestOneInput(const uint8_t *d, size_t n) {
  if (n > 320) return 0;
  struct state *s = malloc(sizeof *s);
  if (!s) return 0;
  s->mode = 1;
  fill(s, d, n);
  count[s->mode + 14]++;
  s->mode = 2;
  use(s, n);
  free(s);
  return 0;
}
