// The unwinder. To throw is to return, to another address than usual: the call's landing.
//
// A landing is a few instructions that run in the caller's frame, with the exception in the register
// of results. They enter the landing pad if it has a use for the exception, and else leave the frame
// in the same way. They are written for each program once it has been linked, by
// crates/build/src/cxx/landings.rs. So nothing is interpreted here, and there is no loop.
//
// The table of landings is a sparse array, folded: it has a row for each 256 bytes of code, and the
// rows are shifted until they fit into one another's gaps.
#include "layout.h"

// The linker puts this section after all other code, which so stays in place when it grows.
  .section .unwinding, "ax", @progbits
  .balign 4

.macro entry name
  .globl \name
  .type \name, @function
\name:
.endm

.macro end name
  .size \name, . - \name
.endm

#ifdef __x86_64__
#include "../x86/unwind.inc"
#else
#include "unwind.inc"
#endif

#ifdef ENTRIES
#include "landings.inc"
#endif
