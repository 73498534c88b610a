// Checks the input as each part of a request.
#include <stddef.h>
#include <stdint.h>

#include "nghttp2/nghttp2.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  sink = nghttp2_check_header_name(data, size);
  sink = nghttp2_check_header_value_rfc9113(data, size);
  sink = nghttp2_check_method(data, size);
  sink = nghttp2_check_path(data, size);
  sink = nghttp2_check_authority(data, size);
  return 0;
}
