// A pattern is doubled until it has 8 bytes, which moves the cursor by at most 3 before a write.
// BUG: room for 2.
// crash: b"\x01"
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size == 0 || data[0] == 0) return 0;
#ifdef BUG
  char *block = malloc(10), *out = block;
#else
  char *block = malloc(11), *out = block;
#endif
  for (size_t period = data[0]; block && period < 8; period *= 2) {
    memset(out, 1, 8);  // open: out-of-bounds
    out += period;
  }
  free(block);
  return 0;
}
