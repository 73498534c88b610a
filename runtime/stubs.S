// The calls that the compiler inserts, and the C functions that are one service of the core.
#include "function.inc"
#ifdef __x86_64__
#include "x86/stubs.inc"
#else
#include "stubs.inc"
#endif

.irp size, 1, 2, 4, 8, 16
  access __asan_load\size, \size
  access __asan_store\size, \size
.endr
forward __asan_loadN, check
forward __asan_storeN, check

// The compiler names 8-byte granules by their shadow address, (address >> 3) + SHADOW_OFFSET.
set_shadow 00, all
// The last granule of a variable.
.irp open, 1, 2, 3, 4, 5, 6, 7
  set_shadow 0\open, \open
.endr
// Redzones, and variables out of scope.
.irp code, f1, f2, f3, f5, f8
  set_shadow \code, 0
.endr

forward __asan_memcpy, copy
forward __asan_memmove, move
forward __asan_memset, fill
forward memcpy, copy, weak
forward memmove, move, weak
forward memset, fill, weak

.macro nothing name
function \name
  ret
end \name
.endm

// The core has already set up.
nothing __asan_init
// Of the calls that do not return, only `longjmp` goes on, and it clears the frames that it skips.
nothing __asan_handle_no_return
