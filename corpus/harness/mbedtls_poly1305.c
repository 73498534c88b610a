// Authenticates the input, whose first 32 bytes are the key.
#include <stddef.h>
#include <stdint.h>

#include "mbedtls/poly1305.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < 32) return 0;
  unsigned char tag[16];
  sink = mbedtls_poly1305_mac(data, data + 32, size - 32, tag);
  return 0;
}
