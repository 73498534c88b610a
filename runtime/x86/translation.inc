/* The instructions of RISC-V that the core's routines use, as macros for x86-64. Each fetches its
   operands into rdi and rcx, computes in rdi, and puts the result in its register's home.
   theories/Runtime/X86/Translate.v says the same, and the proof checks that the two agree. */

#define zero $0
#define ra %r11
#define a0 %rax
#define a1 %rsi
#define a2 %rdx
#define t0 %r8
#define t1 %r9
#define t2 %r10
#define t3 %xmm0
#define t4 %xmm1
#define t5 %xmm2
#define t6 %xmm3

.macro fetch from, to
  .ifc \from,gp
        rdgsbase \to
  .else
        movq    \from, \to
  .endif
.endm

/* Computations */

.macro constant to, k:vararg
        movq    $(\k), %rdi
        movq    %rdi, \to
.endm

.macro with_constant operation, to, a, k
        fetch   \a, %rdi
        \operation $(\k), %rdi
        movq    %rdi, \to
.endm

.macro with_register operation, to, a, b
        fetch   \a, %rdi
        fetch   \b, %rcx
        \operation %rcx, %rdi
        movq    %rdi, \to
.endm

.macro compare a, b
        fetch   \a, %rdi
        fetch   \b, %rcx
        cmpq    %rcx, %rdi
.endm

.macro mv to, a
        fetch   \a, %rdi
        movq    %rdi, \to
.endm

.macro addi to, a, k
  .ifc \a,zero
        constant \to, \k
  .else
        with_constant addq, \to, \a, \k
  .endif
.endm

.macro sltu to, a, b
        compare \a, \b
        movq    $0, %rdi
        adcq    $0, %rdi
        movq    %rdi, \to
.endm

.macro lui to, k:vararg;  constant \to, (\k) << 12;               .endm
.macro andi to, a, k;     with_constant andq, \to, \a, \k;        .endm
.macro slli to, a, k;     with_constant shlq, \to, \a, \k;        .endm
.macro srli to, a, k;     with_constant shrq, \to, \a, \k;        .endm
.macro add to, a, b;      with_register addq, \to, \a, \b;        .endm
.macro sub to, a, b;      with_register subq, \to, \a, \b;        .endm
.macro xor to, a, b;      with_register xorq, \to, \a, \b;        .endm

/* Loads and stores */

/* Makes .Ldisplacement(%rdi) the same as the place. A macro cannot take its argument apart, so this
   one tries each form that occurs. */
.macro point_at place
  .irp base, a1, t0, t1, t2, t3, t4
    .irp k, -8, -1, 0, 8
      .ifc \place,\k(\base)
        fetch   \base, %rdi
        .set    .Ldisplacement, \k
      .endif
    .endr
  .endr
.endm

.macro load operation, to, place
        point_at \place
        \operation .Ldisplacement(%rdi), %rdi
        movq    %rdi, \to
.endm

.macro store operation, part, from, place
        point_at \place
        fetch   \from, %rcx
        \operation \part, .Ldisplacement(%rdi)
.endm

.macro ld to, place;      load movq, \to, \place;                 .endm
.macro lbu to, place;     load movzbq, \to, \place;               .endm
.macro sd from, place;    store movq, %rcx, \from, \place;        .endm
.macro sb from, place;    store movb, %cl, \from, \place;         .endm

/* Jumps */

/* Always the long form, so that the bytes do not depend on the assembler's choice. */
.macro jump operation, target
        {disp32} \operation \target
.endm

.macro jal link, target
        leaq    .Lback\@(%rip), %rdi
        movq    %rdi, \link
        jump    jmp, \target
.Lback\@:
.endm

.macro beq a, b, target;  compare \a, \b;    jump je, \target;    .endm
.macro bltu a, b, target; compare \a, \b;    jump jb, \target;    .endm
.macro bgeu a, b, target; compare \a, \b;    jump jae, \target;   .endm
.macro beqz a, target;    compare \a, zero;  jump je, \target;    .endm
.macro bnez a, target;    compare \a, zero;  jump jne, \target;   .endm
.macro j target;          jump jmp, \target;                      .endm
.macro jr link;           fetch \link, %rdi; jmp *%rdi;           .endm
.macro ret;               jr ra;                                  .endm

/* Unlike int3, it leaves the pc at the trap. */
.macro ebreak;            ud2;                                    .endm
