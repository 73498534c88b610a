// Two functions fill the records of a growing array, and only one checks the depth. BUG: the array grows too late.
// crash: b"[aaaaa"
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

struct record {
  long kind, first, count;
};

struct input {
  const uint8_t *data;
  size_t size, at;
};

#ifdef BUG
#define SPARE 1
#else
#define SPARE 0
#endif

static void item(struct input *input, struct record *record, int depth);

static __attribute__((noinline)) void list(struct input *input, struct record *record, int depth) {
  size_t count = 0, capacity = 4;
  struct record *items = malloc(capacity * sizeof *items);
  for (; input->at < input->size && count < 1000; count++) {
    if (count >= capacity + SPARE) items = realloc(items, (capacity *= 2) * sizeof *items);
    item(input, &items[count], depth);
  }
  record->count = (long)count;
  free(items);
}

static __attribute__((noinline)) void item(struct input *input, struct record *record, int depth) {
  if (depth > 50 || input->at >= input->size) return;
  uint8_t kind = input->data[input->at++];
  record->kind = kind;  // open: out-of-bounds
  if (kind == '[') list(input, record, depth + 1);
  if (kind == '!') item(input, record, depth + 1), record->first++;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct record all;
  list(&(struct input){data, size, 0}, &all, 0);
  return 0;
}
