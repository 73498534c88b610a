// Encrypts a copy of the input, whose first 44 bytes are the key and the nonce.
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "bearssl_block.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < 44) return 0;
  size_t room = size;
  uint8_t *out = malloc(room);
  if (!out) return 0;
  memcpy(out, data, size);
  sink = br_chacha20_ct_run(data, data + 32, 1, out, size);
  free(out);
  return 0;
}
