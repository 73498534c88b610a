// A function gives the same result for the input and for a copy of it.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef BUG
#define SLIP 1
#else
#define SLIP 0
#endif

size_t measure(const uint8_t *text, size_t n) {
  size_t total = 0;
  for (size_t i = 0; i < n; i++) total += text[i] == '"' ? 2 : 1;
  return total;
}

int LLVMFuzzerTestOneInput(const uint8_t *d, size_t n) {
  uint8_t *copy = malloc(n);
  if (!copy) return 0;
  for (size_t i = 0; i < n; i++) copy[i] = d[i] + SLIP;
  if (measure(copy, n) != measure(d, n)) abort();
  free(copy);
  return 0;
}
