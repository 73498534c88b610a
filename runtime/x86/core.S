/* The core of the runtime on x86-64: a table of jumps, set-up, the exits, and the routines.
   theories/Runtime/ proves these very bytes, at any address, so a change here is a change there.

   A service takes rdi, rsi and rdx, and its return address in r11, and gives rax. It uses no stack,
   and keeps rsp, rbx, rbp, r12 to r15 and the FS base. The register gp of layout.h is the GS base.

   At a trap, r11 still holds the return address, and rax, rsi and rdx hold the three arguments. */

#include "../core/layout.h"
#include "translation.inc"

.macro entry name
        .globl  \name
        .type   \name, @function
\name:
.endm

.macro service name
.Lservice_\name:
.endm

        .text
        .balign 8

entry _start
        jump    jmp, .Lset_up
        .balign 8, 0xcc
.irp name, check, mark, allocate, release, measure, move, copy, fill
entry __crashproof_core_\name
        movq    %rdi, a0
        jump    jmp, .Lservice_\name
        .balign 8, 0xcc
.endr

.Lset_up:
        movq    $0, %rdi
        movq    $(REGION_MIB << 20), %rsi
        movq    $3, %rdx                /* PROT_READ | PROT_WRITE */
        movq    $0x4022, %r10           /* MAP_NORESERVE | MAP_ANONYMOUS | MAP_PRIVATE */
        movq    $-1, %r8
        movq    $0, %r9
        movq    $9, %rax                /* mmap */
        syscall
        movq    %rax, %rdi
        movq    $(1 << 32), %rcx
        cmpq    %rcx, %rdi
        jump    jb, .Lrefused
        movq    $((1 << 47) - (REGION_MIB << 20)), %rcx
        cmpq    %rcx, %rdi
        jump    jae, .Lrefused          /* too high for wrgsbase, or an error number */
        movq    $(GUARD), %rsi
        movq    $0, %rdx                /* PROT_NONE */
        movq    $10, %rax               /* mprotect */
        syscall
        cmpq    $0, %rax
        jump    jne, .Lrefused
        addq    $(GUARD), %rdi
        wrgsbase %rdi
        addq    $(STACK), %rdi
        movq    %rdi, %rsp
        jump    jmp, .Lcore_end
.Lrefused:
        movq    $71, %rdi
        jump    jmp, .Lexit
.Lspent:
        movq    $70, %rdi
.Lexit:
        movq    $231, %rax              /* exit_group */
        syscall

#include "../core/routines.inc"

        .org    _start + 4096, 0xcc

/* These names would hide instructions and a directive from the code that follows. */
.irp name, add, sub, xor, ret
        .purgem \name
.endr
#undef zero

/* Ordinary code follows. */
        .globl  __crashproof_core_end
__crashproof_core_end:
.Lcore_end:
