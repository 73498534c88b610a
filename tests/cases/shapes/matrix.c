// A matrix whose rows are blocks of their own, written at places that the input names.
// BUG: a column may be one past the end of its row.
// crash: b"\x02\x02\x01\x02"
#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < 2) return 0;
  size_t height = data[0], width = data[1];
  int **rows = calloc(height, sizeof *rows);
  for (size_t y = 0; y < height; y++) rows[y] = calloc(width, sizeof **rows);
  for (size_t at = 2; at + 1 < size; at += 2) {
    size_t y = data[at], x = data[at + 1];
#ifdef BUG
    if (y >= height || x > width) continue;
#else
    if (y >= height || x >= width) continue;
#endif
    ((volatile int *)rows[y])[x]++;  // open: out-of-bounds
  }
  for (size_t y = 0; y < height; y++) free(rows[y]);
  free(rows);
  return 0;
}
