// Encrypts the input, whose first 44 bytes are the key and the nonce.
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "mbedtls/chacha20.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < 44) return 0;
  size_t room = size;
  uint8_t *out = malloc(room);
  if (!out) return 0;
  sink = mbedtls_chacha20_crypt(data, data + 32, 1, size, data, out);
  free(out);
  return 0;
}
