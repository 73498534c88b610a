// Hashes the input.
#include <stddef.h>
#include <stdint.h>

#include "sha3.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct sha3_256_ctx state;
  uint8_t digest[SHA3_256_DIGEST_SIZE];
  sha3_256_init(&state);
  sha3_256_update(&state, size, data);
  sha3_256_digest(&state, sizeof digest, digest);
  sink = digest[0];
  return 0;
}
