// A palette has a colour for each value of some bits, which are the lowest or the highest of a byte.
// BUG: its last colour is missing.
#include <stddef.h>
#include <stdint.h>

volatile uint8_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < 1) return 0;
  int bits = (data[0] & 7) + 1;
  size_t colours = (size_t)1 << bits;
#ifdef BUG
  size_t first = 1 + 3 * (colours - 1);
#else
  size_t first = 1 + 3 * colours;
#endif
  const uint8_t *palette = data + 1;
  for (size_t i = first; i < size; i++) {
    sink = palette[3 * (data[i] & (colours - 1)) + 2];  // open: out-of-bounds
    sink = palette[3 * (data[i] >> (8 - bits)) + 2];
  }
  return 0;
}
