// The elements of one array index another: a prefix beside its cursor, and a cleared table.
// BUG: a length may be 16.
// crash: b"\x10"
#include <stdint.h>
#include <stdlib.h>

#ifdef BUG
#define LENGTHS 17
#else
#define LENGTHS 16
#endif

struct state {
  unsigned have;
  uint16_t lengths[320];
  unsigned rounds;
};

volatile unsigned counts[16];

__attribute__((noinline)) static void read_lengths(struct state *s, const uint8_t *data, size_t size) {
  for (s->have = 0; s->have < size; s->have++, s->rounds++) s->lengths[s->have] = data[s->have] % LENGTHS;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size > 320) return 0;
  struct state *s = malloc(sizeof *s);
  uint32_t *latest = calloc(64, sizeof *latest);
  read_lengths(s, data, size);
  for (unsigned i = 0; i < s->have; i++) counts[s->lengths[i]]++;  // open: out-of-bounds
  for (size_t i = 0; i < size; i++) {
    counts[0] = data[latest[data[i] & 63]];
    latest[data[i] & 63] = (uint32_t)i;
  }
  free(latest);
  free(s);
  return 0;
}
