// Replies with zlib's Adler-32 of the input.
#include <crashproof.h>

#include "zlib.h"

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {
  uLong sum = adler32_z(1, input, size);
  uint8_t data[32];  // Hints cannot speak of an array of 16 bytes or fewer.
  data[3] = sum;
  data[2] = sum >>= 8;
  data[1] = sum >>= 8;
  data[0] = sum >> 8;
  crashproof_accept(data, 4);
}
