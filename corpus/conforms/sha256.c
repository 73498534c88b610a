// Hashes the input with the SHA-256 on which musl's `crypt` rests. Its functions are `static`.
#include <crashproof.h>

#include "crypt_sha256.c"

int LLVMFuzzerTestOneInput(const uint8_t *message, size_t size) {
  struct sha256 state;
  uint8_t digest[32];
  sha256_init(&state);
  sha256_update(&state, message, size);
  sha256_sum(&state, digest);
  crashproof_accept(digest, sizeof digest);
}
