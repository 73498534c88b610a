// Hashes the input to 128 bytes.
#include <stddef.h>
#include <stdint.h>

#include "blake2/blake2.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  uint8_t digest[128];
  sink = blake2b_long(digest, sizeof digest, data, size);
  return 0;
}
