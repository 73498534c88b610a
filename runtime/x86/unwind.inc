// The unwinder on x86-64, and the macros in which landings are written. ../cxx/unwind.inc says what
// each is for. The exception is in rax.

// From an index in rcx, the entry's first word in rsi.
.macro look_up table, count, size
  cmp $(\count), %rcx
  jae .Lno_landing
  movslq \table(, %rcx, \size), %rsi
.endm

// Compiled code calls these: to throw, and to go on after a landing pad has cleaned up.
.irp name, __crashproof_raise, _Unwind_Resume
entry \name
  pop %r11
  mov %rdi, %rax
  jmp __crashproof_unwind
end \name
.endr

// The call's return address has been popped into r11.
entry __crashproof_unwind
#ifdef ENTRIES
  mov %r11, %rcx
  shr $8, %rcx
  sub $(FIRST_ROW), %rcx
  look_up .Lshifts, ROWS, 4
  mov %r11, %rcx
  and $255, %rcx
  add %rsi, %rcx
  look_up __crashproof_landings, ENTRIES, 8
  cmp %rsi, %r11
  jne .Lno_landing
  movslq __crashproof_landings + 4(, %rcx, 8), %rsi
  // The prover sees a return only in `ret`.
  push %rsi
  ret
#endif
.Lno_landing:
  push %r11
  mov %rax, %rdi
  jmp __crashproof_uncaught
end __crashproof_unwind

#ifdef ENTRIES
// A landing has restored the caller's registers. The rsi bytes from rsp on were its frame, whose
// redzones must go.
entry __crashproof_leave_frame
  mov %rsp, %rdi
  push %rax
  push %r11
  push %rsi
  mov %rsi, %rdx
  call __crashproof_mark
  pop %rsi
  pop %r11
  pop %rax
  add %rsi, %rsp
  jmp __crashproof_unwind
end __crashproof_leave_frame
#endif

#define NO_LANDING .Lno_landing

// The call never runs. After one, the lowering works out the narrow parts of the saved registers
// again, which a proof loses when an exception comes out of a contract.
.macro piece label
  call *%rax
\label:
.endm

.macro go_to label
  jmp \label
.endm

// A test answers in rdx, where the pad then gets its selector.

.macro if_caught test
  call \test
  test %rdx, %rdx
  je 1f
.endm

.macro unless_caught test
  call \test
  test %rdx, %rdx
  jne 1f
.endm

.macro enter_pad selector, address
  mov $(\selector), %rdx
  jmp __crashproof_start + (\address - START)
1:
.endm

.macro load_type
  mov EXCEPTION_TYPE(%rax), %rcx
.endm

.macro if_type type, label
  cmp $(\type), %rcx
  jne 1f
  jmp \label
1:
.endm

.macro refuse
  mov $0, %edx
  ret
.endm

// What the handler is to get is in rcx.

.macro take_object
  lea EXCEPTION_OBJECT(%rax), %rcx
.endm

.macro take_pointer
  mov EXCEPTION_OBJECT(%rax), %rcx
.endm

.macro take_null
  mov $0, %ecx
.endm

.macro take_address label
  lea \label(%rip), %rcx
.endm

.macro unless_null
  test %rcx, %rcx
  je 1f
.endm

.macro step_by offset
  movabs $(\offset), %rsi
  add %rsi, %rcx
.endm

.macro step_virtual offset
  mov (%rcx), %rsi
  add \offset(%rsi), %rcx
.endm

.macro accept
1:
  mov EXCEPTION_FLIGHT(%rax), %rsi
  mov %rcx, FLIGHT_FOR_HANDLER(%rsi)
  mov $1, %edx
  ret
.endm

// The top of the frame is in rcx.

.macro find_top base, size
  .if \base == 7
  lea \size(%rsp), %rcx
  .elseif \base == 6
  lea \size(%rbp), %rcx
  .else
  .error "a frame has neither rsp nor rbp for its base"
  .endif
  mov %rcx, %rsi
  sub %rsp, %rsi
.endm

// The number 16 stands for the return address.
.macro restore register, offset
  .if \register == 3
  mov \offset(%rcx), %rbx
  .elseif \register == 6
  mov \offset(%rcx), %rbp
  .elseif \register == 16
  mov \offset(%rcx), %r11
  .elseif \register >= 12
  mov \offset(%rcx), %r\register
  .endif
.endm

.macro leave_frame
  jmp __crashproof_leave_frame
.endm
