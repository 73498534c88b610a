// Encodes code points, of four bytes each, with Libidn's Punycode.
#include <crashproof.h>
#include <stdlib.h>
#include <string.h>

#include "punycode.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  size_t count = size / 4;
  if (size != 4 * count) crashproof_refuse();
  uint32_t *points = malloc(size);
  for (size_t i = 0; i < count; i++) {
    const uint8_t *bytes = data + 4 * i;
    uint32_t point = bytes[0] * 0x1000000u + bytes[1] * 0x10000u + bytes[2] * 0x100u + bytes[3];
    memcpy(points + i, &point, sizeof point);
  }
  // A delta of 32 bits has at most 11 digits.
  size_t length = 11 * count + 1;
  uint8_t *text = malloc(length);
  if (punycode_encode(count, points, NULL, &length, (char *)text) != PUNYCODE_SUCCESS) crashproof_refuse();
  crashproof_accept(text, length);
}
