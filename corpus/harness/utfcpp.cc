// Finds where the input stops being UTF-8.
#include <stddef.h>
#include <stdint.h>

#include "utf8/core.h"

volatile uint64_t sink;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  sink = static_cast<uint64_t>(utf8::find_invalid(data, data + size) - data);
  return 0;
}
