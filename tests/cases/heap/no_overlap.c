// A copy first tests that its ranges are apart. BUG: both lie in one block.
// crash: b"kk"
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

__attribute__((noinline)) void copy(uint8_t *to, const uint8_t *from, size_t size) {
  uintptr_t a = (uintptr_t)to, b = (uintptr_t)from;
  if ((a < b ? b - a : a - b) < size) abort();  // open: abort
  for (size_t i = 0; i < size; i++) to[i] = from[i];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size == 0) return 0;
  uint8_t *block = malloc(size + 1);
  copy(block, data, size);
#ifdef BUG
  copy(block + 1, block, size);
#endif
  free(block);
  return 0;
}
