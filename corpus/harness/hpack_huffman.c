// Decodes an HPACK string, into as much room as nghttp2 itself reserves.
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "nghttp2_hd.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  size_t room = size * 2 + 1;
  uint8_t *out = malloc(room);
  if (!out) return 0;
  nghttp2_buf buffer = {.begin = out, .end = out + room, .pos = out, .last = out, .mark = out};
  nghttp2_hd_huff_decode_context context;
  nghttp2_hd_huff_decode_context_init(&context);
  sink = nghttp2_hd_huff_decode(&context, &buffer, data, size, 1);
  free(out);
  return 0;
}
