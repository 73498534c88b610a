// Undoes the shuffle of 4-byte items.
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "shuffle-generic.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  size_t room = size;
  uint8_t *out = malloc(room);
  if (!out) return 0;
  blosc_internal_unshuffle_generic(4, size, data, out);
  free(out);
  return 0;
}
