// Or and exclusive or in facts about all elements, with the sizes given by macros.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef BUG
#define SLIP 1
#else
#define SLIP 0
#endif

#define BITS 4
#define CLASSES ((size_t)1 << BITS)
#define MARKED(x) ((x) | CLASSES)

volatile int count[2 * CLASSES];

int LLVMFuzzerTestOneInput(const uint8_t *d, size_t n) {
  uint8_t a[64], b[64];
  if (n < 128) return 0;
  for (int i = 64; i > 0; i--) {
    uint8_t x = d[i], y = d[i + 63];
    if ((x ^ y) >= CLASSES + 17 * SLIP) x = y = 0;
    a[i - 1] = x;
    b[i - 1] = y;
  }
  int k = d[0] & 63;
  count[MARKED(a[k] ^ b[k])]++;
  return 0;
}
