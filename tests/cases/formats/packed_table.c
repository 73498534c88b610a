// The low byte of an entry is a short length, unless the tag is one that escapes. The high byte
// counts the bytes that follow. BUG: the buffer is a byte too short.
// crash: b"\x3d"
#include <stddef.h>
#include <stdint.h>

#define ROW(n) 0x100 + n, 0x200 + n + 1, 0x300 + n, 0xff
#define ROWS(n) ROW(n), ROW(n + 1), ROW(n + 2), ROW(n + 3)
static const uint16_t kinds[64] = {ROWS(0), ROWS(4), ROWS(8), ROWS(12)};

#ifdef BUG
static volatile uint8_t seen[16];
#else
static volatile uint8_t seen[17];
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  for (size_t i = 0; i < size; i++) {
    uint8_t tag = data[i] & 63;
    volatile uint8_t *mark = seen;
    unsigned kind = kinds[tag];
    if ((tag & 3) != 3) mark[kind & 255] = 1;  // open: out-of-bounds
    i += kind >> 8;
  }
  return 0;
}
