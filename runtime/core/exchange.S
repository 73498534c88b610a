/* The exchange: it reads the input before ordinary code starts, and writes the reply after it. In a
   program that is proved against a specification, it follows the core. theories/Exchange/ proves
   these very bytes, for any address of the inbox, so a change here is a change there.

   It hands over with the size of the input in s1. A reply is a byte, 0 or 1, and then the data.
   If Linux refuses a read, or takes less than a whole write, the exit status is 71. */

        .option push
        .option norelax
        .option norvc

#define INBOX_SIZE (1 << 26)

        .type   __crashproof_receive, @function
__crashproof_receive:
        lui     s0, %hi(__crashproof_inbox)
        addi    s1, zero, 0
.Lread:
        addi    a0, zero, 0
        add     a1, s0, s1
        lui     a2, INBOX_SIZE >> 12
        sub     a2, a2, s1
        addi    a7, zero, 63            /* read */
        ecall
        beqz    a0, .Lexchange_end
        bltu    a2, a0, .Lfailed        /* an error number is above every count */
        add     s1, s1, a0
        j       .Lread
.Lfailed:
        addi    a0, zero, 71
.Lleave:
        addi    a7, zero, 94            /* exit_group */
        ecall
        .size   __crashproof_receive, . - __crashproof_receive

/* refuse() */
        .globl  __crashproof_refuse
        .type   __crashproof_refuse, @function
__crashproof_refuse:
        addi    a0, zero, 0
        addi    a1, zero, 0
        addi    a2, zero, 1
        j       .Lsend
        .size   __crashproof_refuse, . - __crashproof_refuse

/* accept(data, size) */
        .globl  __crashproof_accept
        .type   __crashproof_accept, @function
__crashproof_accept:
        addi    a2, zero, 0
/* Writes the byte a2, and then a1 bytes from a0. */
.Lsend:
        mv      t0, a0
        mv      t1, a1
        jal     a1, .Lstatus
        .byte   0, 1, 0, 0
.Lstatus:
        add     a1, a1, a2
        addi    a0, zero, 1
        addi    a2, zero, 1
        addi    a7, zero, 64            /* write */
        ecall
        bne     a0, a2, .Lfailed
        mv      a1, t0
        mv      a2, t1
        ecall
        bne     a0, a2, .Lfailed
        addi    a0, zero, 0
        j       .Lleave
        .size   __crashproof_accept, . - __crashproof_accept
.Lexchange_end:

        .option pop

/* A proof gives ordinary code nothing above the inbox, so it has a section that comes last. */
        .pushsection .inbox, "aw", @nobits
        .balign 4096
        .globl  __crashproof_inbox
        .type   __crashproof_inbox, @object
__crashproof_inbox:
        .zero   INBOX_SIZE
        .size   __crashproof_inbox, INBOX_SIZE
        .popsection

#undef INBOX_SIZE
