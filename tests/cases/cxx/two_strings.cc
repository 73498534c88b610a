// Either string may be the one that has a block. BUG: the second is read past its terminator.
#include <cstddef>
#include <cstdint>
#include <string>

volatile char sink;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size == 0) return 0;
  std::string first(reinterpret_cast<const char *>(data), size), second(data[0], 'x');
  sink = first.data()[size - 1];
#ifdef BUG
  sink = second.data()[data[0] + 1];  // open: out-of-bounds
#else
  sink = second.data()[data[0]];
#endif
  return 0;
}
