// An automaton as a parser generator writes it. Each transition names a list of actions by its offset,
// and a list begins with its length. BUG: one offset is in the middle of a list.
// crash: b"\x07\x07"
#include <stddef.h>
#include <stdint.h>

volatile unsigned sink;

#ifdef BUG
#define LAST 11
#else
#define LAST 9
#endif

static const uint8_t actions[] = {0, 1, 7, 2, 4, 9, 2, 5, 6, 2, 8, 9};
static const uint8_t lists[] = {0, 1, 3, 0, 6, 1, 1, 3, 6, 0, 3, 1, 0, 0, 6, LAST, 1, 3, 0, 6, 0, 1, 3, 9};
static const uint8_t targets[] = {0, 1, 2, 2, 0, 1, 0, 1, 2, 2, 0, 1, 1, 0, 2, 0, 1, 1, 2, 0, 0, 2, 1, 0};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  unsigned state = 0;
  for (size_t at = 0; at < size; at++) {
    unsigned transition = 8 * state + data[at] % 8;
    const uint8_t *action = actions + lists[transition];
    for (unsigned count = *action++; count > 0; count--) sink = *action++;  // open: out-of-bounds
    state = targets[transition];
  }
  return 0;
}
