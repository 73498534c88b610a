// Copies each word into a block of its own, and keeps them in an array that grows.
// BUG: the array is made larger one word too late.
// crash: b"a b c d e f"
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

volatile size_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  size_t count = 0, room = 4, start = 0;
  char **words = malloc(room * sizeof *words);
  for (size_t at = 0; at < size; at++) {
    if (data[at] != ' ') continue;
#ifdef BUG
    if (count > room) words = realloc(words, (room *= 2) * sizeof *words);
#else
    if (count == room) words = realloc(words, (room *= 2) * sizeof *words);
#endif
    char *word = malloc(at - start + 1);
    memcpy(word, data + start, at - start);
    word[at - start] = 0;
    words[count++] = word;  // open: out-of-bounds
    start = at + 1;
  }
  for (size_t i = 0; i < count; i++) sink += strlen(words[i]);
  for (size_t i = 0; i < count; i++) free(words[i]);
  free(words);
  return 0;
}
