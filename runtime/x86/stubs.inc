// How a stub reaches the core on x86-64. A service takes its return address in r11, so that the core
// needs no stack. The lowering knows a stub by its first instruction, which pops that address.

.macro forward name, service, binding=globl
function \name, \binding
  pop %r11
  jmp __crashproof_core_\service
end \name
.endm

.macro access name, size
function \name
  pop %r11
  mov $\size, %esi
  jmp __crashproof_core_check
end \name
.endm

// `open` is a number of bytes, or `all`.
.macro set_shadow code, open
function __asan_set_shadow_\code
  pop %r11
  sub $(SHADOW_OFFSET), %rdi
  shl $3, %rdi
  shl $3, %rsi
  .ifc \open, all
  mov %rsi, %rdx
  .else
  mov $\open, %edx
  .endif
  jmp __crashproof_core_mark
end __asan_set_shadow_\code
.endm

// The functions of core.h.
.irp service, check, mark, allocate, release, measure, move, copy, fill
  forward __crashproof_\service, \service
.endr
