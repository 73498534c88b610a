// A table that is filled at its first use rounds a period up to more than 8. BUG: up to 8 more.
#include <cstddef>
#include <cstdint>

volatile uint8_t sink;

struct Spans {
  uint8_t of[8];
};

__attribute__((noinline)) static Spans make() {
  Spans spans;
#ifdef BUG
  for (int period = 1; period < 8; period++) spans.of[period] = (8 / period + 2) * period;
#else
  for (int period = 1; period < 8; period++) spans.of[period] = (8 / period + 1) * period;
#endif
  return spans;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  for (size_t i = 0; i + 8 < size; i++) {
    size_t period = data[i] & 7;
    if (period == 0 || period > i) continue;
    static Spans spans = make();
    sink = data[i + 8 - spans.of[period]];  // open: out-of-bounds
  }
  return 0;
}
