// Hashes the input, whose first 16 bytes are the key.
#include <stddef.h>
#include <stdint.h>

#include "crypto_shorthash_siphash24.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < 16) return 0;
  unsigned char hash[8];
  sink = crypto_shorthash_siphash24(hash, data + 16, size - 16, data);
  return 0;
}
