// Hashes the input.
#include <stddef.h>
#include <stdint.h>

#include "bearssl_hash.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  br_sha1_context state;
  unsigned char digest[br_sha1_SIZE];
  br_sha1_init(&state);
  br_sha1_update(&state, data, size);
  br_sha1_out(&state, digest);
  sink = digest[0];
  return 0;
}
