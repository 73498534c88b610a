// Decodes UTF-8 and counts its grapheme clusters.
#include <stddef.h>
#include <stdint.h>

#include "utf8proc.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  utf8proc_int32_t previous = 0, point, state = 0;
  for (size_t at = 0; at < size; previous = point) {
    utf8proc_ssize_t length = utf8proc_iterate(data + at, (utf8proc_ssize_t)(size - at), &point);
    if (length < 0) break;
    at += length;
    sink += utf8proc_grapheme_break_stateful(previous, point, &state);
  }
  return 0;
}
