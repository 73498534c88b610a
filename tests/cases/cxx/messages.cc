// One handler reads the messages of exceptions that have different lengths. BUG: it skips too much.
#include <cstdint>
#include <cstring>
#include <stdexcept>

volatile size_t sink;

__attribute__((noinline)) static void check(const uint8_t *data, size_t size) {
  for (size_t i = 0; i < size; i++) {
    if (data[i] == 0) throw std::runtime_error("a zero");
    if (data[i] == 1) throw std::runtime_error("a byte that is one");
    if (data[i] > 127) throw std::runtime_error("a byte that does not belong to ASCII at all");
  }
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  try {
    check(data, size);
  } catch (const std::runtime_error &error) {
#ifdef BUG
    sink = strlen(error.what() + 7);  // open: out-of-bounds
#else
    sink = strlen(error.what());
#endif
  }
  return 0;
}
