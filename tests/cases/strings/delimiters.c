// Cuts a string into words, with a cursor that ends behind each delimiter. BUG: it goes on behind the terminator too.
// crash: b"a"
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

volatile size_t sink;

static __attribute__((noinline)) int cut_word(char **cursor) {
  char *to = *cursor, *from = to, c;
  while ((c = *from++) > ' ')  // open: out-of-bounds
    if (c != '"') *to++ = c;
  *to = 0;
  *cursor = from;
  if (c == '\n') sink++;
  return c;
}

static __attribute__((noinline)) void parse(char **cursor) {
  int delimiter = cut_word(cursor);
  if (delimiter == '\t') delimiter = cut_word(cursor);
#ifdef BUG
  if (delimiter != '\n') cut_word(cursor);
#else
  if (delimiter == ' ') cut_word(cursor);
#endif
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = malloc(size + 1), *cursor = text;
  if (!text) return 0;
  memcpy(text, data, size);
  text[size] = 0;
  parse(&cursor);
  free(text);
  return 0;
}
