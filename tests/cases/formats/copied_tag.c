// A table says how long a record is. Each is copied, and its tag is then looked up again.
// BUG: the copy may lack the record's last byte.
// crash: b"\x01"
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define ROW(n) n, 0x100 + n, 0x200 + n, 0x400 + n
#define ROWS(n) ROW(n), ROW(n + 1), ROW(n + 2), ROW(n + 3)
static const uint16_t kinds[64] = {ROWS(0), ROWS(4), ROWS(8), ROWS(12)};
volatile uint8_t sink;

__attribute__((noinline)) static int take(uint8_t *copy, const uint8_t *data, size_t size) {
  if (data[0] >= 64) return 0;
  size_t last = kinds[data[0]] >> 8;
#ifdef BUG
  if (last > size) return 0;
#else
  if (last >= size) return 0;
#endif
  memcpy(copy, data, size);
  return 1;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  uint8_t copy[8];
  if (size == 0 || size > sizeof copy || !take(copy, data, size)) return 0;
  for (;;) {
    size_t last = kinds[copy[0]] >> 8;
    sink = data[last];  // open: out-of-bounds
    data += last + 1, size -= last + 1;
    if (size == 0 || !take(copy, data, size)) return 0;
  }
}
