// The core, and the instruction at which its set-up hands over to ordinary code.

// The C library always brings a `_start` of its own, which stays unused.
#define _start __crashproof_start
#include "core/core.S"

#ifdef ANSWERING
// This also makes the linker place `.bss` before the inbox.
  .pushsection .bss
  .balign 8
  .globl __crashproof_input_size
__crashproof_input_size:
  .zero 8
  .popsection
#include "core/exchange.S"
#endif

  .type __crashproof_hand_over, @function
__crashproof_hand_over:
#ifdef ANSWERING
  sd s1, __crashproof_input_size, t0
#endif
  // A call, so that an uncaught exception ends at a return address that a proof knows.
  call __crashproof_run
  unimp
  .size __crashproof_hand_over, . - __crashproof_hand_over
