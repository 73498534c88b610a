// A reader returns a negative status through one exit, and has filled in its record for any other.
// BUG: a short record is reported as a success.
// crash: b"\x01\x09a"
#include <stddef.h>
#include <stdint.h>

#ifdef BUG
#define TRUNCATED 1
#else
#define TRUNCATED -3
#endif

struct record {
  size_t start, length;
};

volatile uint8_t sink;

__attribute__((noinline)) int next(const uint8_t *data, size_t size, size_t at, struct record *record) {
  record->start = at + 2;
  record->length = SIZE_MAX;
  if (size - at < 2) return -1;
  if (data[at] == 0) {
    sink = 0;
    return -2;
  }
  record->length = data[at + 1];
  if (record->length > size - record->start) {
    sink = 1;
    return TRUNCATED;
  }
  if (data[at] == 2) {
    sink = 2;
    return 2;
  }
  return 1;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct record record;
  for (size_t at = 0; next(data, size, at, &record) > 0; at = record.start + record.length)
    for (size_t i = 0; i < record.length; i++) sink = data[record.start + i];  // open: out-of-bounds
  return 0;
}
