// A file describes clocks, in an array that grows, and a section starts them anew. A record divides by the rate
// of its clock, and for one kind of clock by a factor too.
// BUG: a rate may be zero.
// crash: b"\x01\x00\x03\x00"
#include <stdint.h>
#include <stdlib.h>

#ifdef BUG
#define LEAST_RATE 0
#else
#define LEAST_RATE 1
#endif

enum scaling { NONE, UP, DOWN };

struct clock {
  uint32_t label;
  uint64_t rate;
  enum scaling scaling;
  uint64_t factor, offset;
};

struct file {
  uint32_t count, room;
  struct clock *clocks;
};

volatile uint64_t sink;

__attribute__((noinline)) int add_clock(struct file *file, uint8_t rate) {
  if (++file->count > file->room) {
    uint32_t room = file->room ? 2 * file->room : 1;
    if (room < file->room) return 0;
    struct clock *clocks = realloc(file->clocks, room * sizeof *clocks);
    if (!clocks) return 0;
    file->clocks = clocks;
    file->room = room;
  }
  file->clocks[file->count - 1].label = rate;
  if (rate < LEAST_RATE) return 0;
  struct clock *clock = &file->clocks[file->count - 1];
  clock->rate = rate;
  if (rate == 10) {
    clock->scaling = NONE;
  } else if (rate > 10) {
    clock->factor = rate / 10;
    clock->scaling = DOWN;
  } else {
    clock->scaling = UP;
  }
  return 1;
}

__attribute__((noinline)) int next_record(struct file *file, const uint8_t **at, const uint8_t *end) {
  while (end - *at >= 2) {
    uint8_t kind = (*at)[0], value = (*at)[1];
    *at += 2;
    if (kind == 1 && !add_clock(file, value)) return 0;
    if (kind == 2) file->count = 0;
    if (kind != 3) continue;
    if (value >= file->count) return 0;
    sink /= file->clocks[value].rate;  // open: trap
    if (file->clocks[value].scaling == DOWN) sink /= file->clocks[value].factor;
    return 1;
  }
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct file *file = calloc(1, sizeof *file);
  const uint8_t *end = data + size;
  if (file && add_clock(file, 10))
    while (next_record(file, &data, end)) {}
  if (file) free(file->clocks);
  free(file);
  return 0;
}
