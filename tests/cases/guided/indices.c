// One loop stores indices, and another trusts them. BUG: they may be too large for the table.
// crash: b"\x10"
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

volatile unsigned counts[16];

__attribute__((noinline)) void classify(uint8_t *classes, const uint8_t *data, size_t size) {
  size_t i = 0;
  do {
#ifdef BUG
    classes[i] = data[i] & 31;
#else
    classes[i] = data[i] & 15;
#endif
  } while (++i != size);
}

__attribute__((noinline)) void tally(const uint8_t *classes, size_t size) {
  for (size_t i = 0; i < size; i++) counts[classes[i]]++;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size == 0) return 0;
  uint8_t *classes = malloc(size);
  if (!classes) return 0;
  classify(classes, data, size);
  tally(classes, size);
  free(classes);
  return 0;
}
