// Facts about the rows of two constant tables, which no bound on their entries gives.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef BUG
#define SLIP 1
#else
#define SLIP 0
#endif

#define FOUR(f, i) f(i), f(i + 1), f(i + 2), f(i + 3)
#define SIXTEEN(f, i) FOUR(f, i), FOUR(f, i + 4), FOUR(f, i + 8), FOUR(f, i + 12)
#define MANY(f, i) SIXTEEN(f, i), SIXTEEN(f, i + 16), SIXTEEN(f, i + 32), SIXTEEN(f, i + 48)
#define ALL(f) MANY(f, 0), MANY(f, 64), MANY(f, 128), MANY(f, 192)
#define START(i) ((i) * 7 % 200)
#define LENGTH(i) (200 - START(i) + (SLIP && (i) == 150))

const uint8_t starts[256] = {ALL(START)}, lengths[256] = {ALL(LENGTH)};
volatile char text[201];

int LLVMFuzzerTestOneInput(const uint8_t *d, size_t n) {
  if (n < 2) return 0;
  text[starts[d[1]]] = 1;
  int row = d[0];
  text[starts[row] + lengths[row]] = 0;
  return 0;
}
