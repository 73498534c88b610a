// Decodes Base64 that may have white space in it.
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "utils.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  size_t room = size / 4 * 3 + 1, length;
  uint8_t *out = malloc(room);
  if (!out) return 0;
  sink = sodium_base642bin(out, room, (const char *)data, size, " \r\n", &length, NULL,
                           sodium_base64_VARIANT_ORIGINAL);
  free(out);
  return 0;
}
