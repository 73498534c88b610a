// The unwinder on RISC-V, and the macros in which landings are written. The exception is in a0.

// From an index in t0: the entry's address in t1, and its first word in t0.
.macro look_up table, count, log_size
  li t1, \count
  bgeu t0, t1, .Lno_landing
  slli t0, t0, \log_size
  lui t1, %hi(\table)
  addi t1, t1, %lo(\table)
  add t1, t1, t0
  lw t0, 0(t1)
.endm

// A landing pad has cleaned up, and goes on.
entry _Unwind_Resume
  nop
end _Unwind_Resume

entry __crashproof_unwind
#ifndef ENTRIES
  tail __crashproof_uncaught
end __crashproof_unwind
#else
  srli t0, ra, 8
  li t1, FIRST_ROW
  sub t0, t0, t1
  look_up .Lshifts, ROWS, 2
  srli t1, ra, 2
  andi t1, t1, 63
  add t0, t0, t1
  look_up __crashproof_landings, ENTRIES, 3
  bne t0, ra, .Lno_landing
  lw ra, 4(t1)
  ret
.Lno_landing:
  tail __crashproof_uncaught
end __crashproof_unwind

// A landing has restored the caller's registers. The a1 bytes below sp were its frame, whose
// redzones must go.
entry __crashproof_leave_frame
  addi sp, sp, -16
  sd a0, 0(sp)
  sd ra, 8(sp)
  addi a0, sp, 16
  sub a0, a0, a1
  mv a2, a1
  call __crashproof_mark
  ld a0, 0(sp)
  ld ra, 8(sp)
  addi sp, sp, 16
  tail __crashproof_unwind
end __crashproof_leave_frame
#endif

#define NO_LANDING __crashproof_uncaught

.macro piece label
\label:
.endm

.macro go_to label
  tail \label
.endm

// A clause of a landing pad: any number of tests, each of which may skip it, and then the pad.

.macro if_caught test
  call \test
  beqz a1, 1f
.endm

.macro unless_caught test
  call \test
  bnez a1, 1f
.endm

// `j` reaches 1 MiB, and the landings take far less than a third of the code that they are for.
.macro enter_pad selector, address
  li a1, \selector
  .if CODE_SIZE < (3 << 18)
  j __crashproof_start + (\address - START)
  .else
  li t1, \address
  jr t1
  .endif
1:
.endm

// A test says in a1 whether a handler catches the exception.

.macro load_type
  ld t0, EXCEPTION_TYPE(a0)
.endm

.macro if_type type, label
  li t1, \type
  bne t0, t1, 1f
  tail \label
1:
.endm

.macro refuse
  li a1, 0
  ret
.endm

// If it does, it works out in t0 what the handler is to get.

.macro take_object
  addi t0, a0, EXCEPTION_OBJECT
.endm

.macro take_pointer
  ld t0, EXCEPTION_OBJECT(a0)
.endm

.macro take_null
  li t0, 0
.endm

.macro take_address label
  lla t0, \label
.endm

.macro unless_null
  beqz t0, 1f
.endm

.macro step_by offset
  li t1, \offset
  add t0, t0, t1
.endm

.macro step_virtual offset
  ld t1, 0(t0)
  li t2, \offset
  add t1, t1, t2
  ld t1, 0(t1)
  add t0, t0, t1
.endm

.macro accept
1:
  ld t1, EXCEPTION_FLIGHT(a0)
  sd t0, FLIGHT_FOR_HANDLER(t1)
  li a1, 1
  ret
.endm

// To leave a frame, whose top is in t0. Registers are given by their numbers in DWARF.

.macro find_top base, size
  li t0, \size
  add t0, t0, x\base
  sub a1, t0, sp
.endm

.macro restore register, offset
  ld x\register, \offset(t0)
.endm

.macro leave_frame
  mv sp, t0
  tail __crashproof_leave_frame
.endm
