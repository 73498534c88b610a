/* The routines of the core: the sanitizer's checks, the allocator, and block moves. They are
   written for RISC-V, and x86/core.S translates them. theories/Runtime/ proves the bytes of both,
   so a change here is a change there.

   The routines use no stack and keep one register, gp. ra and sp keep the caller's values
   throughout, so a trap can be traced to its call. Inner routines return through t6. Branches name
   local labels only: an assembler may lengthen others.

   The file that includes this one supplies layout.h, the macros entry and service, and .Lspent. */

.macro window to
        lui     \to, WINDOW_MIB
        slli    \to, \to, 8
.endm

/* From the address in t0: its shadow byte's address in t1, and what to xor it with in t2. */
.macro locate
        window  t3
        sub     t1, t0, gp
        lui     t2, STACK >> 12
        sltu    t2, t1, t2
        bltu    t1, t3, 9f
        srli    t2, t0, 30
        bnez    t2, .Lbad_access
        srli    t2, t0, 16
        beqz    t2, .Lbad_access
        add     t1, t0, t3
        addi    t2, zero, 1
9:      srli    t1, t1, 3
        add     t1, t1, gp
        add     t1, t1, t3
        slli    t2, t2, 3
.endm

/* One trap for each kind of report, so that the address of the trap names the kind. */
entry __crashproof_bad_access
.Lbad_access:
        ebreak
entry __crashproof_bad_block
.Lbad_block:
        ebreak
entry __crashproof_bad_request
.Lbad_request:
        ebreak
entry __crashproof_bad_overlap
.Lbad_overlap:
        ebreak

/* check(address, size) */
service check
        mv      t0, a0
        mv      t4, a1
        mv      t6, ra
/* Traps unless the t4 bytes from t0 are addressable. */
.Lverify:
        beqz    t4, .Lverified
        add     t4, t0, t4
        bltu    t4, t0, .Lbad_access
        andi    t0, t0, -8
.Lverify_granule:
        locate
        lbu     t1, 0(t1)
        xor     t1, t1, t2
        add     t1, t1, t0              /* where the granule's addressable bytes end */
        bgeu    t1, t4, .Lverified
        addi    t0, t0, 8
        bgeu    t1, t0, .Lverify_granule
        j       .Lbad_access
.Lverified:
        jr      t6

/* mark(address, size, addressable), for whole granules */
service mark
        mv      t0, a0
        add     t4, a0, a1
        add     t5, a0, a2
.Lmark_granule:
        bgeu    t0, t4, .Lmarked
        locate
        addi    t3, zero, 0
        bgeu    t0, t5, .Lmark_store
        sub     t3, t5, t0
        addi    t6, zero, 8
        bltu    t3, t6, .Lmark_store
        addi    t3, zero, 8
.Lmark_store:
        xor     t3, t3, t2
        sb      t3, 0(t1)
        addi    t0, t0, 8
        j       .Lmark_granule
.Lmarked:
        ret

/* allocate(size). Blocks start at multiples of 64, with more than 64 bytes between them. */
service allocate
        addi    t0, zero, 1
        slli    t0, t0, 40
        bltu    t0, a0, .Lbad_request
        window  t1
        srli    t2, t1, 2
        bltu    t2, a0, .Lspent         /* above a quarter of the window */
        lui     t0, STACK >> 12
        sub     t0, t1, t0
        add     t1, t1, gp              /* shadow */
        add     t2, t2, t1              /* the count of bytes used */
        ld      t3, 0(t2)
        andi    t4, a0, -64
        add     t4, t4, t3
        addi    t4, t4, 128
        bltu    t0, t4, .Lspent         /* above the heap's size in all */
        sd      t4, 0(t2)
        lui     t0, STACK >> 12
        add     t3, t3, t0
        addi    t3, t3, 64              /* the block, from gp */
        srli    t0, t3, 3
        add     t2, t2, t0
        addi    t4, a0, 1
        sd      t4, 8(t2)
        add     t0, t0, t1
        srli    t4, a0, 3
        add     t4, t4, t0
        andi    t5, a0, 7
        sb      t5, 0(t4)               /* the last, partial granule */
        add     a0, t3, gp
        addi    t5, zero, 8
        j       .Lspread

/* release(block) */
service release
        jal     t6, .Lfind
        sd      zero, 8(t2)
        srli    t4, t4, 3
        add     t4, t4, t0
        addi    t4, t4, 1
        addi    t5, zero, 0
        j       .Lspread

/* measure(block) */
service measure
        jal     t6, .Lfind
        mv      a0, t4
        ret

/* Traps unless a live block starts at a0. Gives its shadow in t0, its size in t4, and its word
   of the table at 8(t2). */
.Lfind:
        window  t1
        sub     t0, a0, gp
        bgeu    t0, t1, .Lbad_block
        andi    t2, t0, 63
        bnez    t2, .Lbad_block
        srli    t0, t0, 3
        add     t0, t0, gp
        add     t0, t0, t1
        srli    t2, t1, 2
        add     t2, t2, t0
        ld      t4, 8(t2)
        beqz    t4, .Lbad_block
        addi    t4, t4, -1
        jr      t6

/* copy(to, from, size) */
service copy
        beq     a0, a1, .Lmove
        sub     t0, a0, a1
        bltu    t0, a2, .Lbad_overlap
        sub     t0, a1, a0
        bltu    t0, a2, .Lbad_overlap

/* move(to, from, size) */
service move
.Lmove:
        mv      t0, a1
        mv      t4, a2
        jal     t6, .Lverify
        mv      t0, a0
        mv      t4, a2
        jal     t6, .Lverify
        addi    t2, zero, 8
        mv      t0, a0
        bltu    a1, a0, .Ldown
/* a2 bytes remain, from a1 to t0. */
.Lup:
        bltu    a2, t2, .Lup_byte
        ld      t1, 0(a1)
        sd      t1, 0(t0)
        addi    t0, t0, 8
        addi    a1, a1, 8
        addi    a2, a2, -8
        j       .Lup
.Lup_byte:
        beqz    a2, .Lmoved
        lbu     t1, 0(a1)
        sb      t1, 0(t0)
        addi    t0, t0, 1
        addi    a1, a1, 1
        addi    a2, a2, -1
        j       .Lup
/* The first a2 bytes remain. */
.Ldown:
        add     t0, a0, a2
        add     t3, a1, a2
        bltu    a2, t2, .Ldown_byte
        ld      t1, -8(t3)
        sd      t1, -8(t0)
        addi    a2, a2, -8
        j       .Ldown
.Ldown_byte:
        beqz    a2, .Lmoved
        lbu     t1, -1(t3)
        sb      t1, -1(t0)
        addi    a2, a2, -1
        j       .Ldown
.Lmoved:
        ret

/* fill(to, byte, size) */
service fill
        mv      t0, a0
        mv      t4, a2
        jal     t6, .Lverify
        mv      t0, a0
        add     t4, a0, a2
        andi    t5, a1, 255
/* Writes the byte t5 from t0 until t4, and returns to the core's caller. */
.Lspread:
        slli    t1, t5, 8
        add     t5, t5, t1
        slli    t1, t5, 16
        add     t5, t5, t1
        slli    t1, t5, 32
        add     t5, t5, t1
.Lspread_next:
        bgeu    t0, t4, .Lspread_done
        addi    t1, t0, 8
        bltu    t4, t1, .Lspread_byte
        sd      t5, 0(t0)
        mv      t0, t1
        j       .Lspread_next
.Lspread_byte:
        sb      t5, 0(t0)
        addi    t0, t0, 1
        j       .Lspread_next
.Lspread_done:
        ret

        .purgem window
        .purgem locate
