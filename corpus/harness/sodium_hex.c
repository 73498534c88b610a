// Decodes hexadecimal that may have colons in it.
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "utils.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  size_t room = size / 2;
  uint8_t *out = malloc(room);
  if (!out) return 0;
  size_t length;
  sink = sodium_hex2bin(out, room, (const char *)data, size, ":", &length, NULL);
  free(out);
  return 0;
}
