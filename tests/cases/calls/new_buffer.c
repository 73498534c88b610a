// A recursion that returns a new block, with its length in an out parameter.
// BUG: the block of a bracket lacks room for the byte that closes it.
// crash: b"(a"
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

volatile unsigned sink;

static uint8_t *wrap(const uint8_t *data, size_t size, int depth, size_t *length) {
  if (size == 0 || data[0] != '(' || depth > 40) return memcpy(malloc(*length = size), data, size);
  uint8_t *inner = wrap(data + 1, size - 1, depth + 1, length);
#ifdef BUG
  uint8_t *outer = malloc(*length);
#else
  uint8_t *outer = malloc(*length + 1);
#endif
  memcpy(outer, inner, *length);
  outer[(*length)++] = ')';  // open: out-of-bounds
  free(inner);
  return outer;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  size_t length;
  uint8_t *text = wrap(data, size, 0, &length);
  for (size_t i = 0; i < length; i++) sink += text[i];
  free(text);
  return 0;
}
