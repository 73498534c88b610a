// A fast loop runs while 16 bytes are left, two rounds to each test, and a short block has no fast
// part. BUG: the slack is that of one round.
// crash: b"\x11\x08\x08"
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef BUG
#define SLACK 8
#else
#define SLACK 16
#endif

__attribute__((noinline)) static void mark(const uint8_t *at, const uint8_t *end, char *out, char *fast_end) {
  while (end - at >= 2 && out < fast_end) {
#pragma nounroll
    for (int i = 0; i < 2; i++) {
      memset(out, 1, 8);  // open: out-of-bounds
      out += *at < 8 ? *at : 8;
      at++;
    }
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size == 0) return 0;
  size_t room = data[0] - 2u & 255;
  char *block = malloc(room);
  if (block) mark(data + 1, data + size, block, block + room - (room < SLACK ? room : SLACK));
  free(block);
  return 0;
}
