// Assembler macros for functions that the linker drops when nothing calls them.

.macro function name, binding=globl
  .section .text.\name, "ax", @progbits
  .balign 4
  .\binding \name
  .type \name, @function
\name:
.endm

.macro end name
  .size \name, . - \name
.endm

.macro alias name, target
  .weak \name
  .set \name, \target
.endm

#ifdef __x86_64__
.macro trap
  ud2
.endm

.macro return_zero
  xor %eax, %eax
  ret
.endm
#else
.macro trap
  unimp
.endm

.macro return_zero
  li a0, 0
  ret
.endm
#endif
