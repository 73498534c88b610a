// A word is spelled in base 10 and in base 128, into buffers that just hold the longest.
// BUG: the second is a byte short.
#include <stdint.h>
#include <string.h>

#ifdef BUG
#define LONGEST_VARINT 9
#else
#define LONGEST_VARINT 10
#endif

volatile size_t sink;

__attribute__((noinline)) char *spell(char *end, uint64_t value) {
  do *--end = '0' + value % 10;
  while (value /= 10);
  return end;
}

__attribute__((noinline)) size_t pack(uint8_t *bytes, uint64_t value) {
  size_t count = 0;
  for (; value >= 128; value >>= 7) bytes[count++] = value | 128;
  bytes[count] = value;  // open: out-of-bounds
  return count + 1;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  uint64_t value;
  char text[20];
  uint8_t bytes[LONGEST_VARINT];
  if (size < sizeof value) return 0;
  memcpy(&value, data, sizeof value);
  sink = *spell(text + sizeof text, value);
  sink = bytes[pack(bytes, value) - 1];
  return 0;
}
