// An array of pointers, each of which owns a block.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef BUG
#define SLIP 1
#else
#define SLIP 0
#endif

volatile int sink;

int LLVMFuzzerTestOneInput(const uint8_t *d, size_t n) {
  int **v = malloc(n * sizeof *v);
  if (!v) return 0;
  for (size_t i = 0; i < n; i++) {
    v[i] = malloc(sizeof(int));
    *v[i] = d[i];
  }
  if (SLIP && n > 2) free(v[2]);
  for (size_t j = 0; j < n; j++) {
    sink = *v[j];
    free(v[j]);
  }
  free(v);
  return 0;
}
