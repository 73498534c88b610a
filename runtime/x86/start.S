// The core, and the instruction at which its set-up hands over to ordinary code.

// The C library always brings a `_start` of its own, which stays unused.
#define _start __crashproof_start
#include "core.S"

  .type __crashproof_hand_over, @function
__crashproof_hand_over:
  // A call, so that an uncaught exception ends at a return address that a proof knows.
  call __crashproof_run
  ud2
  .size __crashproof_hand_over, . - __crashproof_hand_over
