// A block whose size the program keeps in a variable of its own.
#include <stdint.h>
#include <stdlib.h>

#ifdef BUG
#define SLIP 1
#else
#define SLIP 0
#endif

uint8_t *make(size_t n) { return malloc(n + 1); }

int LLVMFuzzerTestOneInput(const uint8_t *d, size_t n) {
  if (n == 0 || d[0] != n) return 0;
  size_t size = d[0] + 1;
  uint8_t *text = make(n);
  for (size_t i = 0; i < size + SLIP; i++) text[i] = 0;
  free(text);
  return 0;
}
