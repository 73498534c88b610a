// A hint about a string leaves its terminator known.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef BUG
#define SLIP 1
#else
#define SLIP 0
#endif

volatile size_t sink;

void make(char *s, const uint8_t *d, size_t n) {
  for (size_t i = 0; i < n; i++) s[i] = d[i];
  s[n] = SLIP;
}

int LLVMFuzzerTestOneInput(const uint8_t *d, size_t n) {
  char s[64];
  if (n > 63) return 0;
  make(s, d, n);
  sink = strlen(s);
  return 0;
}
