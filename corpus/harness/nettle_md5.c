// Hashes the input.
#include <stddef.h>
#include <stdint.h>

#include "md5.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct md5_ctx state;
  uint8_t digest[MD5_DIGEST_SIZE];
  md5_init(&state);
  md5_update(&state, size, data);
  md5_digest(&state, sizeof digest, digest);
  sink = digest[0];
  return 0;
}
