// Reads an image's size and features.
#include <stddef.h>
#include <stdint.h>

#include "src/webp/decode.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  WebPBitstreamFeatures features;
  sink = WebPGetFeatures(data, size, &features);
  return 0;
}
