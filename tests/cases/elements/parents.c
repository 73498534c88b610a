// Tokens are completed in place, and each names an earlier one as its parent, or none.
// BUG: a token that was never closed is taken to have an end.
// crash: b"["
#include <stddef.h>
#include <stdint.h>

struct token {
  int start, end, parent;
};

volatile uint8_t sink;

__attribute__((noinline)) static int parse(const uint8_t *data, int size, struct token *tokens) {
  int count = 0, open = -1;
  for (int i = 0; i < size; i++) {
    if (data[i] == '[' && count < 64) {
      tokens[count] = (struct token){i, -1, open};
      open = count++;
    } else if (data[i] == ']' && open != -1) {
      tokens[open].end = i;
      open = tokens[open].parent;
    }
  }
  return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct token tokens[64];
  int count = parse(data, size, tokens);
  for (int i = 0; i < count; i++) {
#ifndef BUG
    if (tokens[i].end == -1) continue;
#endif
    sink = data[tokens[i].start] + data[tokens[i].end];  // open: out-of-bounds
  }
  return 0;
}
