// Decodes Base64, into room for as many bytes as it has and one more.
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "b64/cdecode.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  size_t room = size + 1;
  uint8_t *out = malloc(room);
  if (!out) return 0;
  base64_decodestate state;
  base64_init_decodestate(&state);
  sink = base64_decode_block((const char *)data, (int)size, (char *)out, &state);
  free(out);
  return 0;
}
