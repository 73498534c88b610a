// Takes the place of musl's header of this name. musl reads the thread pointer from memory, which a
// proof may have forgotten. It never forgets the register.
static inline uintptr_t __get_tp(void) {
  uintptr_t pointer;
  __asm__("rdfsbase %0" : "=r"(pointer));
  return pointer;
}

#define MC_PC gregs[REG_RIP]
