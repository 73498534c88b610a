// A line is cut into words in place, and an array of pointers to them ends with a null one.
// BUG: the line has no terminator.
// crash: b"a"
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

volatile size_t sink;

__attribute__((noinline)) static int cut(char *line, size_t size, char **words) {
  int count = 0;
  for (size_t i = 0; i < size && count < 15; i++) {
    if (line[i] == ' ') line[i] = 0;
    else if (i == 0 || line[i - 1] == 0) words[count++] = line + i;
  }
  words[count] = NULL;
  return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *line = malloc(size + 1), *words[16];
  memcpy(line, data, size);
#ifdef BUG
  line[size] = '.';
#else
  line[size] = 0;
#endif
  int count = cut(line, size, words);
  for (int i = 0; i <= count; i++)
    if (words[i]) sink = strlen(words[i]);  // open: out-of-bounds
  free(line);
  return 0;
}
