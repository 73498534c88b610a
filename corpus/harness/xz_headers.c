// Reads a header, the integers after it, and a footer.
#include <stddef.h>
#include <stdint.h>

#include "lzma.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < LZMA_STREAM_HEADER_SIZE) return 0;
  lzma_stream_flags flags;
  lzma_vli number;
  sink = lzma_stream_header_decode(&flags, data);
  size_t at = LZMA_STREAM_HEADER_SIZE;
  while (lzma_vli_decode(&number, NULL, data, &at, size) == LZMA_OK) sink = number;
  sink = lzma_stream_footer_decode(&flags, data + size - LZMA_STREAM_HEADER_SIZE);
  return 0;
}
