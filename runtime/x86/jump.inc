// `setjmp` and `longjmp`, for ../jump.S.

#define SAVED_STACK 48
#define SAVED_RETURN 56

.macro each_saved operation
  .set .Loffset, 0
  .irp register, rbx, rbp, r12, r13, r14, r15
    \operation %\register, .Loffset(%rdi)
    .set .Loffset, .Loffset + 8
  .endr
.endm

.macro load register, place
  mov \place, \register
.endm

function setjmp
  each_saved mov
  lea 8(%rsp), %rax
  mov %rax, SAVED_STACK(%rdi)
  mov (%rsp), %rax
  mov %rax, SAVED_RETURN(%rdi)
  return_zero
end setjmp

function longjmp
  mov %rdi, %rbx
  mov %rsi, %rbp
  mov SAVED_STACK(%rbx), %rsi
  mov %rsp, %rdi
  sub %rsp, %rsi
  mov %rsi, %rdx
  call __crashproof_mark
  mov %rbx, %rdi
  xor %eax, %eax
  test %ebp, %ebp
  sete %al  // `setjmp` must not seem to return 0.
  add %ebp, %eax
  each_saved load
  // The prover sees a return only in `ret`.
  mov SAVED_STACK(%rdi), %rsp
  push SAVED_RETURN(%rdi)
  ret
end longjmp
