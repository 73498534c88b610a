// Calls the core directly. The input names a case, and CASE says how that must end.
#include <stdint.h>
#include <string.h>

#include "core.h"

#define check __crashproof_check
#define mark __crashproof_mark
#define allocate(size) ((char *)__crashproof_allocate(size))
#define release __crashproof_release
#define measure __crashproof_measure
#define move __crashproof_move
#define copy __crashproof_copy
#define fill __crashproof_fill

#define KIB (1L << 10)
#define MIB (1L << 20)
#define GIB (1L << 30)

// A failed expectation raises a signal that the core's traps do not, so no case may end in it.
#ifdef __x86_64__
#define FAIL "int3"
#define READ_GP "rdgsbase %0"
#else
#define FAIL "unimp"
#define READ_GP "mv %0, gp"
#endif
#define EXPECT(fact) ((fact) ? (void)0 : ({ __asm__ volatile(FAIL); }))
#define CASE(ending, name) if (size == strlen(#name) && !memcmp(data, #name, size))
#define UNCHECKED __attribute__((no_sanitize("address"), noinline))

static _Alignas(32) char global[64];

static char *stack_bottom(void) {
  char *gp;
  __asm__(READ_GP : "=r"(gp));
  return gp;
}

static void every_range_inside_blocks(void) {
  char *previous_end = NULL;
  for (long size = 0; size <= 130; size++) {
    char *block = allocate(size);
    EXPECT((uintptr_t)block % 16 == 0 && block >= previous_end + 32 && measure(block) == size);
    for (long from = 0; from <= size; from++)
      for (long until = from; until <= size; until++) check(block + from, until - from);
    release(block);
    previous_end = block + size;
  }
}

static void every_short_move(void) {
  char *block = allocate(48);
  for (int to = 0; to < 20; to++)
    for (int from = 0; from < 20; from++)
      for (int size = 0; size < 28; size++) {
        for (int i = 0; i < 48; i++) block[i] = i;
        int apart = to == from || to + size <= from || from + size <= to;
        EXPECT((apart ? copy : move)(block + to, block + from, size) == block + to);
        for (int i = 0; i < 48; i++) EXPECT(block[i] == (to <= i && i < to + size ? i - to + from : i));
      }
}

static void every_short_fill(void) {
  char *block = allocate(48);
  for (int to = 0; to < 20; to++)
    for (int size = 0; size < 28; size++) {
      for (int i = 0; i < 48; i++) block[i] = i;
      EXPECT(fill(block + to, -0x105, size) == block + to);
      for (int i = 0; i < 48; i++) EXPECT(block[i] == (to <= i && i < to + size ? -5 : i));
    }
}

UNCHECKED int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  char *block = allocate(77), *other = allocate(128), *bottom = stack_bottom();
  _Alignas(32) char local[64];

  CASE(Returns, ranges_inside_blocks) return every_range_inside_blocks(), 0;
  CASE(Returns, moves) return every_short_move(), 0;
  CASE(Returns, fills) return every_short_fill(), 0;
  CASE(Returns, whole_stack_below_the_frames) return check(bottom, 8 * MIB - 64 * KIB), 0;
  CASE(Returns, image) return check(global, sizeof global), 0;
  CASE(Returns, empty_check_anywhere) return check((void *)-1, 0), check(NULL, 0), 0;
  CASE(Returns, empty_fill_anywhere) return fill((void *)-4, 1, 0), 0;
  CASE(Returns, empty_copy_anywhere) return copy((void *)-4, NULL, 0), copy(NULL, block, 0), 0;
  CASE(Returns, marked_prefix) return mark(local, 64, 13), check(local, 13), mark(local, 64, 64), 0;
  CASE(Returns, marked_again) return mark(global, 64, 0), mark(global, 64, 64), check(global, 64), 0;
  CASE(Returns, neighbour_of_released) return release(block), check(other, 128), 0;
  CASE(Returns, largest_block) return check(allocate(2 * GIB) + 2 * GIB - 1, 1), 0;

  CASE(Traps, byte_past_block) check(block + 77, 1);
  CASE(Traps, range_past_block) check(block, 78);
  CASE(Traps, byte_past_whole_granules) check(other + 121, 8);
  CASE(Traps, byte_before_block) check(other - 1, 2);
  CASE(Traps, range_between_blocks) check(block, other + 1 - block);
  CASE(Traps, empty_block) check(allocate(0), 1);
  CASE(Traps, far_into_heap) check(other + GIB, 1);
  CASE(Traps, first_byte_after_release) release(block), check(block, 1);
  CASE(Traps, last_byte_after_release) release(block), check(block + 76, 1);
  CASE(Traps, no_reuse_after_release) release(block), (void)allocate(77), check(block, 1);
  CASE(Traps, range_that_wraps) check(block + 8, -4);
  CASE(Traps, null) check(NULL, 1);
  CASE(Traps, above_image) check((void *)(GIB - 4), 8);
  CASE(Traps, below_stack) check(bottom - 1, 1);
  CASE(Traps, shadow_itself) check(bottom + 8 * MIB + 8 * GIB, 1);
  CASE(Traps, past_marked_prefix) mark(local, 64, 13), check(local + 13, 1);
  CASE(Traps, hole_in_range) mark(global + 24, 8, 7), check(global, 64);

  CASE(Traps, second_release) release(block), release(block);
  CASE(Traps, release_inside_block) release(block + 1);
  CASE(Traps, release_aligned_inside_block) release(other + 64);
  CASE(Traps, release_after_copied_surroundings) {
    for (int i = -32; i < 0; i++) ((volatile char *)other)[64 + i] = other[i];
    release(other + 64);
  }
  CASE(Traps, release_of_stack) release(local);
  CASE(Traps, release_of_global) release(global);
  CASE(Traps, release_of_null) release(NULL);
  CASE(Traps, measure_after_release) release(block), measure(block);
  CASE(Traps, huge_request) (void)allocate((1L << 40) + 1);

  CASE(Traps, fill_past_block) fill(block, 0, 78);
  CASE(Traps, move_past_target) move(block, other, 78);
  CASE(Traps, move_past_source) move(other, block, 78);
  CASE(Traps, copy_past_source) copy(other, block, 78);
  CASE(Traps, copy_overlapping_up) copy(block + 9, block, 10);
  CASE(Traps, copy_overlapping_down) copy(block, block + 9, 10);

  CASE(Faults, write_below_stack) ((volatile char *)bottom)[-1] = 0;
  CASE(Faults, write_far_below_stack) ((volatile char *)bottom)[-64 * MIB] = 0;

  CASE(Spends, block_above_limit) (void)allocate(10 * GIB);
  CASE(Spends, largest_request) (void)allocate(1L << 40);
  CASE(Returns, largest_block) ((volatile char *)allocate(8 * GIB))[8 * GIB - 1] = 1;
  CASE(Traps, slow_free_twice_in_the_end) {
    for (int i = 0; i < 33 * 1024; i++) release(allocate(MIB));
    release(block), release(block);
  }
  CASE(Spends, slow_whole_budget) for (int i = 0; i < 4; i++) release(allocate(9 * GIB));

  EXPECT(!"a case ends before this line");
  return 0;
}
