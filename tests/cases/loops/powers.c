// A time stamp is split by a resolution that the input gives as a power of ten.
// BUG: the exponent may be 64, and that power wraps around to zero.
// crash: b"\x40" + bytes(8)
#include <stdint.h>
#include <string.h>

#ifdef BUG
#define LARGEST_EXPONENT 64
#else
#define LARGEST_EXPONENT 19
#endif

volatile uint64_t sink;

__attribute__((noinline)) uint64_t resolution(unsigned exponent) {
  uint64_t power = 1;
  while (exponent--) power *= 10;
  return power;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  uint64_t stamp;
  if (size <= sizeof stamp || data[0] > LARGEST_EXPONENT) return 0;
  memcpy(&stamp, data + 1, sizeof stamp);
  sink = stamp / resolution(data[0]);  // open: trap
  return 0;
}
