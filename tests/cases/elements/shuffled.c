// A loop with no variable fills a permutation, whose entries are then swapped and used as indices.
// BUG: the entries begin at 1.
// crash: b"\x3f"
#include <stddef.h>
#include <stdint.h>

#ifdef BUG
#define FIRST 1
#else
#define FIRST 0
#endif

volatile uint8_t counts[64];

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  uint16_t order[64];
  for (int i = 0; i < 64; i++) order[i] = i + FIRST;
  for (size_t i = 0; i < size; i++) {
    uint16_t *one = &order[data[i] & 63], *other = &order[i & 63], entry = *one;
    *one = *other;
    *other = entry;
    counts[entry]++;  // open: out-of-bounds
  }
  return 0;
}
