// Decodes a text with utf8proc, and replies with its code points.
#include <crashproof.h>
#include <stdlib.h>

#include "utf8proc.h"

int LLVMFuzzerTestOneInput(const uint8_t *text, size_t size) {
  uint8_t *data = malloc(4 * size);
  size_t count = 0;
  for (size_t i = 0; i < size; count++) {
    utf8proc_int32_t code;
    utf8proc_ssize_t length = utf8proc_iterate(text + i, size - i, &code);
    if (length < 0) crashproof_refuse();
    uint8_t *next = data + 4 * count;
    next[3] = code;
    next[2] = code >>= 8;
    next[1] = code >>= 8;
    next[0] = code >> 8;
    i += length;
  }
  crashproof_accept(data, 4 * count);
}
