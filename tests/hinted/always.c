// One fact holds at every loop of a function.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef BUG
#define SLIP 1
#else
#define SLIP 0
#endif

volatile int count[16];

int LLVMFuzzerTestOneInput(const uint8_t *d, size_t n) {
  uint8_t classes[64] = {0};
  for (size_t i = 0; i < n; i++) classes[d[i] & 63] = d[i] & 15;
  for (size_t i = 0; i < n; i++) classes[d[i] & 63] = classes[i & 63];
  for (size_t i = 0; i < n; i++) classes[i & 63] = 15 + SLIP - classes[i & 63];
  count[classes[n & 63]]++;
  return 0;
}
