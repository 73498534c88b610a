// Decompresses an LZF block, which is never empty, into 64 KiB.
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "lzf.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size == 0) return 0;
  size_t room = 65536;
  uint8_t *out = malloc(room);
  if (!out) return 0;
  sink = lzf_decompress(data, (unsigned)size, out, (unsigned)room);
  free(out);
  return 0;
}
