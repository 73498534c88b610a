// Decompresses one zlib stream. puff reads the blocks, and the header and the checksum are checked here.
#include <crashproof.h>
#include <stdlib.h>

#include "puff.h"

// At best, two bits stand for 258 bytes. So puff never runs out of room.
#define BEST_RATIO 1032

static size_t adler32(const uint8_t *data, size_t count) {
  size_t low = 1, high = 0;
  for (size_t i = 0; i < count; i++) {
    low += data[i];
    if (low >= 65521) low -= 65521;
    high += low;
    if (high >= 65521) high -= 65521;
  }
  return 65536 * high + low;
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {
  if (size <= 6) crashproof_refuse();
  unsigned cmf = input[0], flg = input[1];
  unsigned method = cmf % 16, window = cmf / 16, check = (256 * cmf + flg) % 31, dictionary = flg / 32 % 2;
  if (method != 8 || window > 7 || check != 0 || dictionary != 0) crashproof_refuse();

  unsigned long used = size - 6, count = BEST_RATIO * used;
  uint8_t *data = malloc(count);
  if (puff(data, &count, input + 2, &used) != 0) crashproof_refuse();

  const uint8_t *end = input + (size - 4);
  size_t stated = 16777216ul * end[0] + 65536 * end[1] + 256 * end[2] + end[3];
  if (used != size - 6 || stated != adler32(data, count)) crashproof_refuse();
  crashproof_accept(data, count);
}
