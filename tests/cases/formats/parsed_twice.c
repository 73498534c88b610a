// One parser of a length gives the size of a block, and another how much of it is filled. BUG: the
// first leaves out the last byte.
// crash: b"\x80\x80\x01"
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

__attribute__((noinline)) static size_t measure(const uint8_t *data) {
  size_t length = data[0] & 127;
  if (data[0] < 128) return length;
  length += (data[1] & 127) << 7;
#ifndef BUG
  if (data[1] >= 128) length += (data[2] & 127) << 14;
#endif
  return length;
}

__attribute__((noinline)) static void fill(const uint8_t *data, const uint8_t *end, char *block) {
  size_t length = 0;
  for (int shift = 0; data < end; shift += 7) {
    uint8_t byte = *data++;
    length += (size_t)(byte & 127) << shift;
    if (byte < 128 || shift == 14) break;
  }
  memset(block, 1, length);  // open: out-of-bounds
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < 3) return 0;
  char *block = malloc(measure(data));
  if (block) fill(data, data + size, block);
  free(block);
  return 0;
}
