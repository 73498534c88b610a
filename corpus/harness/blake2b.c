// BLAKE2b of the whole input.
#include <stddef.h>
#include <stdint.h>

#include "blake2.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  uint8_t digest[BLAKE2B_OUTBYTES];
  if (blake2b(digest, sizeof digest, data, size, NULL, 0) == 0) sink = digest[0];
  return 0;
}
