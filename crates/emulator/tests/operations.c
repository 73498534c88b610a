// Prints what every instruction that computes makes of the two words of the input.
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static unsigned calls;

#define SHOW(code)                                                                  \
  do {                                                                              \
    uint64_t result, cell[2] = {a, b};                                              \
    __asm__ volatile(code : "=&r"(result) : "r"(a), "r"(b), "r"(cell) : "memory");  \
    printf("%s: %lx %lx %lx\n", code, result, cell[0], cell[1]);                    \
  } while (0)
#define REGISTERS(name) SHOW(#name " %0, %1, %2");
#define CONSTANT(name) SHOW(#name " %0, %1, -1234"); SHOW(#name " %0, %1, 1057");
#define SHIFT(name) SHOW(#name " %0, %1, 31"); SHOW(#name " %0, %1, 5");
#define BRANCH(name) SHOW("li %0, 1; " #name " %1, %2, 1f; li %0, 0; 1:");
#define LOAD(name) SHOW(#name " %0, 3(%3)");
#define STORE(name) SHOW("addi %0, %3, 9; " #name " %2, -8(%0); li %0, 0");
#define ATOMIC(name) SHOW(#name ".w %0, %2, (%3)"); SHOW(#name ".d %0, %2, (%3)");

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  uint64_t a, b;
  if (size != 16) return 0;
  memcpy(&a, data, 8);
  memcpy(&b, data + 8, 8);
  REGISTERS(add) REGISTERS(sub) REGISTERS(and) REGISTERS(or) REGISTERS(xor) REGISTERS(sll)
  REGISTERS(srl) REGISTERS(sra) REGISTERS(slt) REGISTERS(sltu) REGISTERS(mul) REGISTERS(mulh)
  REGISTERS(mulhsu) REGISTERS(mulhu) REGISTERS(div) REGISTERS(divu) REGISTERS(rem) REGISTERS(remu)
  REGISTERS(addw) REGISTERS(subw) REGISTERS(sllw) REGISTERS(srlw) REGISTERS(sraw) REGISTERS(mulw)
  REGISTERS(divw) REGISTERS(divuw) REGISTERS(remw) REGISTERS(remuw)
  CONSTANT(addi) CONSTANT(addiw) CONSTANT(andi) CONSTANT(ori) CONSTANT(xori) CONSTANT(slti)
  CONSTANT(sltiu) SHIFT(slli) SHIFT(srli) SHIFT(srai) SHIFT(slliw) SHIFT(srliw) SHIFT(sraiw)
  BRANCH(beq) BRANCH(bne) BRANCH(blt) BRANCH(bge) BRANCH(bltu) BRANCH(bgeu)
  LOAD(lb) LOAD(lh) LOAD(lw) LOAD(ld) LOAD(lbu) LOAD(lhu) LOAD(lwu)
  STORE(sb) STORE(sh) STORE(sw) STORE(sd)
  ATOMIC(amoadd) ATOMIC(amoswap) ATOMIC(amoxor) ATOMIC(amoor) ATOMIC(amoand) ATOMIC(amomin)
  ATOMIC(amomax) ATOMIC(amominu) ATOMIC(amomaxu)
  SHOW("srai %0, %1, 47");
  SHOW("lui %0, 0x80001");
  SHOW("auipc %0, 0xfffff");
  SHOW("lr.w %0, (%3); sc.w zero, %2, (%3); fence");
  // Each run must start from the same state.
  printf("%u\n", calls++);
  return fflush(stdout);
}
