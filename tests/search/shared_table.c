// Reads groups such as `<((a))>`. One after `!` goes to a reader of its own, which shares the table of
// open brackets but not its size. So a deep group, a shallower one after `!`, and a deep one overflow it.
#include <stdint.h>
#include <stdlib.h>

struct reader { size_t room; };
static const uint8_t *at, *end;
static volatile int *table;

static int take(uint8_t byte) { return at < end && *at == byte && ++at; }

__attribute__((noinline)) static int group(struct reader *reader) {
  size_t depth = 0;
  if (!take('<')) return 0;
  for (; take('('); depth++) {
    if (depth == reader->room) table = realloc((void *)table, (reader->room = depth ? 2 * depth : 1) * sizeof *table);
    if (reader->room > 32) table[depth] = 1;
  }
  if (!depth || !take('a')) return 0;
  while (depth--)
    if (!take(')')) return 0;
  return take('>');
}

__attribute__((noinline)) static int inner(void) {
  struct reader own = {0};
  return group(&own);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct reader outer = {0};
  table = NULL;
  for (at = data, end = data + size; take('!') ? inner() : group(&outer);) {}
  free((void *)table);
  return 0;
}
