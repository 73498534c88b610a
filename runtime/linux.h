// System calls without musl, which would set `errno`.
#pragma once
#include <stddef.h>
#include <sys/syscall.h>

// A read, a write, or another call of three arguments. Gives a count, or a negative error number.
static inline long transfer(long number, long descriptor, const void *buffer, size_t size) {
#ifdef __x86_64__
  // In a proof, a system call keeps only the registers that a function must.
  __asm__ volatile("syscall"
                   : "+a"(number), "+D"(descriptor), "+S"(buffer), "+d"(size)
                   :
                   : "rcx", "r8", "r9", "r10", "r11", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5",
                     "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14",
                     "xmm15", "memory");
  return number;
#else
  register long a0 __asm__("a0") = descriptor;
  register const void *a1 __asm__("a1") = buffer;
  register size_t a2 __asm__("a2") = size;
  register long a7 __asm__("a7") = number;
  __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a7) : "memory");
  return a0;
#endif
}
