// Checks that the input is UTF-8.
#include <stddef.h>
#include <stdint.h>

#include "utf.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  sink = utf8_check_string((const char *)data, size);
  return 0;
}
