// Takes both checksums of the input.
#include <stddef.h>
#include <stdint.h>

#include "libdeflate.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  sink = libdeflate_adler32(1, data, size);
  sink = libdeflate_crc32(0, data, size);
  return 0;
}
