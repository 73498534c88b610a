/* The core of the runtime on RISC-V: set-up, the exits, and the routines.
   theories/Runtime/ proves these very bytes, at any address, so a change here is a change there.
   The same proof covers the core of the first release, which has other sizes at the same offsets. */

#include "layout.h"

        .option push
        .option norelax
        .option norvc

.macro entry name
        .globl  \name
        .type   \name, @function
\name:
.endm

.macro service name
entry __crashproof_\name
.endm

        .text
        .balign 4

entry _start
        addi    a0, zero, 0
        lui     a1, REGION_MIB
        slli    a1, a1, 8
        addi    a2, zero, 3             /* PROT_READ | PROT_WRITE */
        lui     a3, 4
        addi    a3, a3, 0x22            /* MAP_NORESERVE | MAP_ANONYMOUS | MAP_PRIVATE */
        addi    a4, zero, -1
        addi    a5, zero, 0
        addi    a7, zero, 222           /* mmap */
        ecall
        srli    t0, a0, 32
        beqz    t0, .Lrefused
        srli    t0, a0, 55              /* error numbers end here too */
        bnez    t0, .Lrefused
        lui     a1, GUARD >> 12
        add     gp, a0, a1
        addi    a2, zero, 0             /* PROT_NONE */
        addi    a7, zero, 226           /* mprotect */
        ecall
        bnez    a0, .Lrefused
        lui     sp, STACK >> 12
        add     sp, sp, gp
        j       .Lcore_end
.Lrefused:
        addi    a0, zero, 71
        j       .Lexit
.Lspent:
        addi    a0, zero, 70
.Lexit:
        addi    a7, zero, 94            /* exit_group */
        ecall

#include "routines.inc"

#undef GUARD
#undef STACK
#undef WINDOW_MIB
#undef REGION_MIB
        .purgem service
        .purgem entry
        .option pop

/* Ordinary code follows. */
        .globl  __crashproof_core_end
__crashproof_core_end:
.Lcore_end:
