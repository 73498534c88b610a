// Takes the checksums of a frame.
#include <stddef.h>
#include <stdint.h>

#include "private/crc.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  sink = FLAC__crc8(data, (uint32_t)size);
  sink = FLAC__crc16(data, (uint32_t)size);
  return 0;
}
