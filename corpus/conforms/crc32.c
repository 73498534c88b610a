// Replies with liblzma's CRC-32 of the input.
#include <crashproof.h>

#include "lzma.h"

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {
  uint32_t sum = lzma_crc32(input, size, 0);
  uint8_t data[32];  // Hints cannot speak of an array of 16 bytes or fewer.
  data[3] = sum;
  data[2] = sum >>= 8;
  data[1] = sum >>= 8;
  data[0] = sum >> 8;
  crashproof_accept(data, 4);
}
