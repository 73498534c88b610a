// An output has room for six bytes for each of the input, and is filled at several rates.
// BUG: it has room for five.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef BUG
#define ROOM 5
#else
#define ROOM 6
#endif

__attribute__((noinline)) void escape(char *text, const uint8_t *byte, const uint8_t *end) {
  size_t length = 0;
  for (; byte < end; byte++) {
    if (*byte < ' ') {
      memcpy(text + length, "\\u0000", 6);  // open: out-of-bounds
      length += 6;
      continue;
    }
    if (*byte == '"') text[length++] = '\\';
    text[length++] = *byte;
  }
  text[length] = 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = malloc(ROOM * size + 1);
  escape(text, data, data + size);
  free(text);
  return 0;
}
