// Numbers of 64 and 32 bits are spelled by std::to_string, which divides by reciprocals and looks up pairs of digits.
// BUG: a copy lacks the room for twenty digits and a terminator.
// crash: b"\xff" * 8
#include <cstdint>
#include <cstring>
#include <string>

#ifdef BUG
#define ROOM 20
#else
#define ROOM 21
#endif

volatile char sink;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  uint64_t value;
  if (size < sizeof value) return 0;
  memcpy(&value, data, sizeof value);
  sink = std::to_string(static_cast<int>(value))[0];
  std::string text = std::to_string(value);
  volatile char copy[ROOM];
  copy[text.size()] = 0;  // open: trap
  return 0;
}
