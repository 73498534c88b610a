// `setjmp` and `longjmp`. The frames that a jump skips never remove their redzones, so `longjmp`
// makes exactly that part of the stack addressable again. The frames above it keep theirs.
#include "function.inc"

#ifdef __x86_64__
#include "x86/jump.inc"
#else
#define SAVED_STACK 96
#define SAVED_RETURN 104

.macro saved_registers operation
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
    \operation s\n, 8 * \n(a0)
  .endr
  \operation sp, SAVED_STACK(a0)
  \operation ra, SAVED_RETURN(a0)
.endm

function setjmp
  saved_registers sd
  li a0, 0
  ret
end setjmp

function longjmp
  mv s0, a0
  mv s1, a1
  ld a1, SAVED_STACK(s0)
  mv a0, sp
  sub a1, a1, sp
  mv a2, a1
  call __crashproof_mark
  mv a0, s0
  mv a1, s1
  saved_registers ld
  seqz a0, a1  // `setjmp` must not seem to return 0.
  add a0, a0, a1
  ret
end longjmp
#endif

// There are no signals, so there is no mask to save.
alias _setjmp, setjmp
alias sigsetjmp, setjmp
alias _longjmp, longjmp
alias siglongjmp, longjmp
