// Decodes one character after another.
#include <stddef.h>
#include <stdint.h>

#include "uv.h"
#include "idna.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const char *at = (const char *)data, *end = at + size;
  while (at < end) sink = uv__utf8_decode1(&at, end);
  return 0;
}
