// Decompresses an LZVN stream into 64 KiB.
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "lzvn_decode_base.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  size_t room = 65536;
  uint8_t *out = malloc(room);
  if (!out) return 0;
  lzvn_decoder_state state = {
      .src = data, .src_end = data + size, .dst = out, .dst_begin = out, .dst_end = out + room};
  lzvn_decode(&state);
  sink = state.dst - out;
  free(out);
  return 0;
}
