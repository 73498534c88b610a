// The even rows of an image, and then the odd ones: a cursor that is a product.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef BUG
#define SLIP 1
#else
#define SLIP 0
#endif

int LLVMFuzzerTestOneInput(const uint8_t *d, size_t n) {
  if (n < 2) return 0;
  unsigned w = d[0], h = d[1];
  uint8_t *out = malloc(w * h), *p = out;
  if (!out) return 0;
  for (unsigned i = 0; i < h; i += 2) {
    memset(p, 1, w);
    p += w;
  }
  for (unsigned j = 1; j < h + SLIP; j += 2) {
    memset(p, 1, w);
    p += w;
  }
  free(out);
  return 0;
}
