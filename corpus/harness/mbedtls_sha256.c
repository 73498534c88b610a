// Hashes the input.
#include <stddef.h>
#include <stdint.h>

#include "mbedtls/sha256.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  unsigned char digest[32];
  sink = mbedtls_sha256(data, size, digest, 0);
  return 0;
}
