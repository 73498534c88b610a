// The top bits of a hash index a table whose size the input chooses. BUG: one bit too many.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef BUG
#define WIDTH 31
#else
#define WIDTH 32
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  unsigned bits = size ? data[0] % 12 + 1 : 1;
  volatile uint16_t *counts = calloc((size_t)1 << bits, sizeof *counts);
  for (size_t i = 0; i + 4 <= size; i++) {
    uint32_t word;
    memcpy(&word, data + i, 4);
    counts[word * 2654435761u >> (WIDTH - bits)]++;  // open: out-of-bounds
  }
  free((void *)counts);
  return 0;
}
