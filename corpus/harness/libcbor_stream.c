// Decodes one head after another, with callbacks that do nothing.
#include <stddef.h>
#include <stdint.h>

#include "cbor.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  for (size_t at = 0; at < size;) {
    struct cbor_decoder_result result = cbor_stream_decode(data + at, size - at, &cbor_empty_callbacks, NULL);
    if (result.status != CBOR_DECODER_FINISHED) break;
    at += result.read;
    sink = at;
  }
  return 0;
}
