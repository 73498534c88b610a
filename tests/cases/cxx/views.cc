// A vector of views into the input.
// BUG: each view takes in the comma that should follow it.
// crash: b"a"
#include <cstdint>
#include <string_view>
#include <vector>

#ifdef BUG
constexpr size_t excess = 1;
#else
constexpr size_t excess = 0;
#endif

volatile char sink;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const char *text = reinterpret_cast<const char *>(data);
  std::vector<std::string_view> fields;
  for (size_t i = 0, start = 0; i <= size; i++) {
    if (i < size && text[i] != ',') continue;
    fields.emplace_back(text + start, i - start + excess);
    start = i + 1;
  }
  for (std::string_view field : fields)
    for (char c : field) sink = c;  // open: out-of-bounds
  return 0;
}
