// How a stub reaches the core on RISC-V. It rearranges its arguments and jumps, so it needs no stack.

.macro forward name, service, binding=globl
function \name, \binding
  tail __crashproof_\service
end \name
.endm

.macro access name, size
function \name
  li a1, \size
  tail __crashproof_check
end \name
.endm

// `open` is a number of bytes, or `all`.
.macro set_shadow code, open
function __asan_set_shadow_\code
  li t0, SHADOW_OFFSET
  sub a0, a0, t0
  slli a0, a0, 3
  slli a1, a1, 3
  .ifc \open, all
  mv a2, a1
  .else
  li a2, \open
  .endif
  tail __crashproof_mark
end __asan_set_shadow_\code
.endm
