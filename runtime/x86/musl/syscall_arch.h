// Goes before runtime/musl/syscall_arch.h.
#ifdef STARTS_UP
// The one call that start-up makes is `set_tid_address`, and it goes to Linux. The others are for
// a privileged process, or for variables of threads, which are globals here.
#include "../../linux.h"

static inline long __syscall1(long number, long first) { return transfer(number, first, 0, 0); }
static inline long __syscall3(long number, ...) { __builtin_trap(); }
static inline long __syscall4(long number, ...) { __builtin_trap(); }
static inline long __syscall6(long number, ...) { __builtin_trap(); }
#else
#include_next "syscall_arch.h"
#endif

// Without these old calls musl makes the newer ones, which RISC-V has too.
#undef SYS_access
#undef SYS_chmod
#undef SYS_dup2
#undef SYS_lstat
#undef SYS_mkdir
#undef SYS_open
#undef SYS_readlink
#undef SYS_rename
#undef SYS_renameat
#undef SYS_rmdir
#undef SYS_stat
#undef SYS_unlink
