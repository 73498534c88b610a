// A table whose entries point to further tables, each of a size that is a power of two.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef BUG
#define SLIP 1
#else
#define SLIP 0
#endif

typedef struct { uint8_t op, bits; uint16_t val; } code;
volatile int sink;

void fill(code *t, const uint8_t *d) {
  for (int i = 0; i < 852; i++) {
    code here = {d[2 * i] & 7, 0, d[2 * i + 1] * 4};
    if (here.val + (1u << here.op) > 852 + SLIP) here.op = here.val = 0;
    t[i] = here;
  }
}

int look(code *t, unsigned hold) {
  code *h = t + (hold & 511);
  return t[h->val + ((hold >> 9) & ((1u << h->op) - 1))].bits;
}

int LLVMFuzzerTestOneInput(const uint8_t *d, size_t n) {
  if (n < 2000) return 0;
  code *t = malloc(852 * sizeof *t);
  if (!t) return 0;
  fill(t, d);
  sink = look(t, d[1990] | d[1991] << 8);
  free(t);
  return 0;
}
