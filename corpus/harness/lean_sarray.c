// Reads from a file into a new byte array, as Lean 4's runtime does: the first eight bytes of the
// input say how many bytes to read, and the rest is the file.
//
// Lean once added the array's header to that count unchecked (leanprover/lean4 issue 13388), so a
// read of about 2^64 bytes overflowed a tiny block. RECONSTRUCTION takes the checked arithmetic out
// of the mended header. That is a reconstruction of the bug, and not the code that Lean shipped.
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef RECONSTRUCTION
#define __builtin_add_overflow(a, b, result) (*(result) = (a) + (b), 0)
#define __builtin_mul_overflow(a, b, result) (*(result) = (a) * (b), 0)
#endif

#include "lean/lean.h"

// Stand-ins for what the header expects of the runtime's library.
void lean_internal_panic_overflow(void) { exit(1); }

lean_object *lean_alloc_object(size_t size) {
  lean_object *object = malloc(size);
  if (!object) exit(1);
  return object;
}

void lean_notify_assert(const char *file, int line, const char *condition) {
  (void)file, (void)line, (void)condition;
  abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  size_t wanted;
  if (size < sizeof wanted) return 0;
  memcpy(&wanted, data, sizeof wanted);
  size_t available = size - sizeof wanted, count = wanted < available ? wanted : available;

  lean_object *array = lean_alloc_sarray(1, 0, wanted);
  memcpy(lean_sarray_cptr(array), data + sizeof wanted, count);
  lean_sarray_set_size(array, count);
  free(array);
  return 0;
}
