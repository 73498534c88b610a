// Checks that the input is UTF-8.
#include <stddef.h>
#include <stdint.h>

#include "config.h"
#include "pcre2_internal.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  PCRE2_SIZE offset;
  sink = PRIV(valid_utf)(data, size, &offset);
  return 0;
}
