// The handler of an exception reads one element too far.
#include <fuzzer/FuzzedDataProvider.h>

#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

volatile int sink;

// Nothing here cleans up after the library's exception.
__attribute__((noinline)) static int number(const std::string &text) {
  size_t used;
  return std::stoi(text, &used);
}

__attribute__((noinline, no_sanitize("address"))) static void wide() {
  char room[512];
  void *(*volatile fill)(void *, int, size_t) = memset;
  fill(room, 1, sizeof room);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  FuzzedDataProvider provider(data, size);
  std::vector<int> table(10);
  int index = provider.ConsumeIntegralInRange(0, 10);
  try {
    sink = number(provider.ConsumeRemainingBytesAsString());
  } catch (const std::invalid_argument &) {
    wide();
    sink = table.data()[index];
  } catch (const std::out_of_range &) {
  }
  return 0;
}
