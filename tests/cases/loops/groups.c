// Three bytes come of each four characters, and spaces are skipped. BUG: of each three.
#include <stdint.h>
#include <stdlib.h>

#ifdef BUG
#define GROUP 3
#else
#define GROUP 4
#endif

__attribute__((noinline)) void decode(uint8_t *bytes, const uint8_t *text, size_t size) {
  unsigned bits = 0, pending = 0;
  for (size_t i = 0, count = 0; i < size; i++) {
    if (text[i] == ' ') continue;
    bits = bits << 6 | (text[i] & 63);
    if (++pending < GROUP) continue;
    bytes[count++] = bits >> 16;  // open: out-of-bounds
    bytes[count++] = bits >> 8;
    bytes[count++] = bits;
    pending = 0;
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  uint8_t *bytes = malloc(size / 4 * 3);
  decode(bytes, data, size);
  free(bytes);
  return 0;
}
