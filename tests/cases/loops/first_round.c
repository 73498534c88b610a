// Only the first tag is known to be short, and only the later ones to have a byte behind them.
#include <stddef.h>
#include <stdint.h>

#ifdef BUG
#define LONGEST_FIRST 32
#else
#define LONGEST_FIRST 31
#endif

volatile unsigned sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size == 0) return 0;
  size_t at = 0;
  unsigned tag = data[0];
  if (tag > LONGEST_FIRST) return 0;
  for (;;) {
    __asm__("" : "+r"(tag), "+r"(at));
    if (tag >= 32) sink = data[++at];  // open: out-of-bounds
    if (++at + 2 > size) return 0;
    tag = data[at];
  }
}
