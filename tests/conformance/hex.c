// Decodes base 16. With -DBUG it takes `G` for a digit, which changes replies and crashes nothing.
#include <crashproof.h>
#include <stdlib.h>

#ifdef BUG
#define LAST 'G'
#else
#define LAST 'F'
#endif

static int digit(uint8_t c) {
  if (c >= '0' && c <= '9') return c - '0';
  if (c >= 'A' && c <= LAST) return c - 'A' + 10;
  return -1;
}

int LLVMFuzzerTestOneInput(const uint8_t *text, size_t size) {
  size_t count = size / 2;
  if (size != 2 * count) crashproof_refuse();
  uint8_t *data = malloc(count);
  for (size_t i = 0; i < count; i++) {
    int high = digit(text[2 * i]), low = digit(text[2 * i + 1]);
    if (high < 0 || low < 0) crashproof_refuse();
    data[i] = 16 * high + low;
  }
  crashproof_accept(data, count);
}
