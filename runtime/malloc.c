// The C allocator, on the core's blocks. By default it never returns null for want of memory: the
// core ends the run when the budget is spent. Impossible requests trap, as in AddressSanitizer.
#include <errno.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include "core.h"
#include "linux.h"

#ifndef MAY_FAIL
#define MAY_FAIL 0
#endif

// Whether an impossible request gets null.
#ifndef MAY_RETURN_NULL
#define MAY_RETURN_NULL MAY_FAIL
#endif

#define LARGEST_REQUEST ((size_t)1 << 40)

// A theorem covers every answer of Linux. So a write of no bytes, which Linux may refuse at any
// time, makes it cover every choice of the allocations that fail.
static inline bool fails(size_t size) {
  if (!MAY_RETURN_NULL) return false;
  if (size <= LARGEST_REQUEST && (!MAY_FAIL || transfer(SYS_write, 2, "", 0) >= 0)) return false;
  errno = ENOMEM;
  return true;
}

static size_t product(size_t count, size_t size) {
  size_t total;
  if (!__builtin_mul_overflow(count, size, &total)) return total;
  if (MAY_RETURN_NULL) return SIZE_MAX;
  __builtin_trap();
}

void *malloc(size_t size) { return fails(size) ? NULL : __crashproof_allocate(size); }

void free(void *block) {
  if (block) __crashproof_release(block);
}

void *calloc(size_t count, size_t size) {
  size_t total = product(count, size);
  return fails(total) ? NULL : __crashproof_fill(__crashproof_allocate(total), 0, total);
}

// Always moves the block, so that every stale pointer is seen.
void *realloc(void *block, size_t size) {
  if (!block) return malloc(size);
  void *moved = NULL;
  if (size) {
    if (fails(size)) return NULL;
    size_t old_size = __crashproof_measure(block);
    moved = __crashproof_copy(__crashproof_allocate(size), block, old_size < size ? old_size : size);
  }
  __crashproof_release(block);
  return moved;
}

REPLACEABLE void *reallocarray(void *block, size_t count, size_t size) {
  return realloc(block, product(count, size));
}

size_t malloc_usable_size(void *block) { return block ? __crashproof_measure(block) : 0; }

// The core aligns to 16 bytes, and frees a block only by its start. But its blocks follow one
// another, so a filler of the right size moves the next one to any alignment.
void *memalign(size_t alignment, size_t size) {
  if (alignment == 0 || alignment & (alignment - 1)) __builtin_trap();
  if (fails(size)) return NULL;
  for (;;) {
    void *block = __crashproof_allocate(size);
    if (((uintptr_t)block & (alignment - 1)) == 0) return block;
    __crashproof_release(block);

    void *first = __crashproof_allocate(0), *second = __crashproof_allocate(0);
    uintptr_t overhead = (uintptr_t)second - (uintptr_t)first;
    uintptr_t after_empty_filler = (uintptr_t)second + 2 * overhead;
    __crashproof_release(first);
    __crashproof_release(second);
    __crashproof_release(__crashproof_allocate(-after_empty_filler & (alignment - 1)));
  }
}

void *aligned_alloc(size_t alignment, size_t size) {
  if (size & (alignment - 1)) __builtin_trap();
  return memalign(alignment, size);
}

int posix_memalign(void **block, size_t alignment, size_t size) {
  if (alignment < sizeof(void *)) __builtin_trap();
  void *aligned = memalign(alignment, size);
  if (MAY_RETURN_NULL && !aligned) return ENOMEM;
  *block = aligned;
  return 0;
}

// musl's own allocations.
ALIAS(__libc_malloc, malloc);
ALIAS(__libc_calloc, calloc);
ALIAS(__libc_realloc, realloc);
ALIAS(__libc_free, free);
