// A tokenizer notes the start and the length of each word, and a second pass reads the words.
// BUG: the last word is one byte too long.
// crash: b"a"
#include <stddef.h>
#include <stdint.h>

#ifdef BUG
#define EXCESS 1
#else
#define EXCESS 0
#endif

struct span {
  uint32_t start, length;
};

volatile uint8_t sink;

__attribute__((noinline)) static size_t split(const uint8_t *data, size_t size, struct span *words) {
  size_t count = 0, start = 0;
  for (size_t i = 0; i < size && count < 31; i++) {
    if (data[i] != ' ') continue;
    words[count++] = (struct span){start, i - start};
    start = i + 1;
  }
  words[count++] = (struct span){start, size - start + EXCESS};
  return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct span words[32];
  size_t count = split(data, size, words);
  for (size_t word = 0; word < count; word++)
    for (size_t i = 0; i < words[word].length; i++) sink = data[words[word].start + i];  // open: out-of-bounds
  return 0;
}
