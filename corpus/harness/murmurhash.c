// Hashes the input in each way.
#include <stddef.h>
#include <stdint.h>

#include "murmurhash.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  uint32_t small[1], four[4];
  uint64_t two[2];
  lmmh_x86_32(data, (unsigned)size, 1, small);
  lmmh_x86_128(data, (unsigned)size, 1, four);
  lmmh_x64_128(data, (unsigned)size, 1, two);
  sink = small[0] + four[0] + two[0];
  return 0;
}
