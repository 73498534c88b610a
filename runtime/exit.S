// A fuzzer counts every way to end the process as a crash. Each has its own trap, so that reports
// can name it. A harness may bring its own, to jump back from a tool that gives up.
#include "function.inc"

#ifdef __x86_64__
// A call that keeps the stack aligned.
.macro finish
  push %rax
  call __crashproof_finish
  trap
.endm

.macro exit_group
  xor %edi, %edi
  mov $231, %eax
  syscall
.endm
#else
.macro finish
  tail __crashproof_finish
.endm

.macro exit_group
  li a0, 0
  li a7, 94
  ecall
.endm
#endif

.irp name, exit, _exit, _Exit, quick_exit
function \name, weak
#ifdef ALLOW_EXIT
  // Ends the run as the harness's return does, whatever the status. Only `exit` runs handlers.
  .ifc \name, exit
  finish
  .else
  exit_group
  .endif
#else
  trap
#endif
end \name
.endr

.irp name, abort, __assert_fail
function \name, weak
  trap
end \name
.endr
