// A position is spelled with `std::to_string`, which divides by multiplying with reciprocals.
// BUG: the text is taken to have two digits.
#include <cstdint>
#include <cstring>
#include <string>

volatile char sink;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::string text = std::to_string(size);
  char digits[2];
#ifdef BUG
  memcpy(digits, text.data(), text.size());  // open: out-of-bounds
#else
  memcpy(digits, text.data(), 1);
#endif
  sink = *(volatile char *)digits;
  return 0;
}
