// The system calls of musl, answered inside the process. Linux sees none of them, so they add
// nothing to what is trusted. The process is alone, has one thread, and gets no signals.
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <time.h>

#include "../linux.h"
#include "file.h"

BEGIN_UNCHECKED

// The greatest that Linux gives, so that a buffer which is too short for some process is for this
// one.
enum { PROCESS = (1 << 22) - 1, USER = 1000 };
enum { FUTEX_COMMAND = 127, FUTEX_WAKE = 1 };

// Linux's record of a signal's action has a handler, flags, on x86-64 a restorer, and a mask.
#ifdef __x86_64__
#define MACHINE "x86_64"
enum { ACTION_WORDS = 4 };
#else
#define MACHINE "riscv64"
enum { ACTION_WORDS = 3 };
#endif

APART _Noreturn void __crashproof_unsupported(void) { __builtin_trap(); }

// A write of no bytes gives 0, but the theorem covers each of Linux's 4,095 errors too.
uint64_t __crashproof_arbitrary(unsigned count) {
  enum { BITS = 12 };
  uint64_t value = 0;
  for (unsigned done = 0; done < count; done += BITS)
    value = (value << BITS) - (uint64_t)transfer(SYS_write, 2, "", 0);
  return value;
}

static OPAQUE uint8_t __crashproof_opaque_mix(uint64_t *state, uint64_t noise) {
  *state = *state * 6364136223846793005 + 1442695040888963407;
  return (uint8_t)((*state >> 56) + noise);
}

void __crashproof_randomize(void *start, size_t size) {
  static uint64_t state;
  __asan_storeN(start, size);
  for (size_t index = 0; index < size; index++)
    ((uint8_t *)start)[index] =
        __crashproof_opaque_mix(&state, (uint64_t)transfer(SYS_write, 2, "", 0));
}

// Every clock starts on 1 January 2030, and each reading takes a millisecond.
static uint64_t nanoseconds;

static OPAQUE uint64_t __crashproof_opaque_pass(uint64_t seconds, uint64_t more) {
  return nanoseconds += seconds * 1000000000 + more;
}

static APART long read_clock(struct timespec *time) {
  const uint64_t start = 1893456000, billion = 1000000000, span = (uint64_t)1 << 28;
  uint64_t passed = __crashproof_opaque_pass(0, 1000000);
  uint64_t seconds = (passed / billion + __crashproof_arbitrary(28)) % span;
  __asan_storeN(time, sizeof *time);
  time->tv_sec = (time_t)(start + seconds);
  time->tv_nsec = (long)((passed + __crashproof_arbitrary(30)) % billion);
  return 0;
}

static long sleep_for(const struct timespec *time) {
  check_read(time, sizeof *time);
  __crashproof_opaque_pass((uint64_t)time->tv_sec, (uint64_t)time->tv_nsec);
  return 0;
}

static long clear_if_any(long address, size_t size) {
  if (address) fill((void *)address, 0, size);
  return 0;
}

static long give(long address, const void *answer, size_t size) {
  if (address) move((void *)address, answer, size);
  return 0;
}

static long name_system(struct utsname *names) {
  fill(names, 0, sizeof *names);
  move(names->sysname, "Linux", sizeof "Linux");
  move(names->nodename, "localhost", sizeof "localhost");
  move(names->release, "6.1.0", sizeof "6.1.0");
  move(names->machine, MACHINE, sizeof MACHINE);
  return 0;
}

// The signals that a fuzzer counts as a crash.
static long send_signal(long signal) {
  if (signal == SIGABRT || signal == SIGSEGV || signal == SIGBUS || signal == SIGILL ||
      signal == SIGFPE || signal == SIGTRAP)
    __builtin_trap();
  if (signal) __crashproof_unsupported();
  return 0;
}

long __crashproof_system(long number, long a, long b, long c, long d, long e, long f) {
  switch (number) {
    case SYS_mmap: return __crashproof_map((size_t)b, (int)c, (int)d, e, (size_t)f);
    case SYS_munmap: return b ? __crashproof_protect((char *)a, (size_t)b, PROT_NONE) : -EINVAL;
    case SYS_mprotect: return __crashproof_protect((char *)a, (size_t)b, (int)c);

    case SYS_clock_gettime: return read_clock((struct timespec *)b);
    case SYS_clock_getres:
      return give(b, &(struct timespec){.tv_nsec = 1}, sizeof(struct timespec));
    case SYS_nanosleep: return sleep_for((const struct timespec *)a);
    case SYS_getrandom: __crashproof_randomize((void *)a, (size_t)b); return b;

    case SYS_gettid:
    case SYS_getpid: return PROCESS;
    case SYS_getppid: return PROCESS - 1;
    case SYS_getuid:
    case SYS_geteuid:
    case SYS_getgid:
    case SYS_getegid: return USER;
    case SYS_uname: return name_system((struct utsname *)a);
    case SYS_getcwd:
      return (size_t)b < sizeof "/" ? -ERANGE : give(a, "/", sizeof "/") + (long)sizeof "/";
    case SYS_umask: return 022;
    case SYS_getrusage: return clear_if_any(b, offsetof(struct rusage, __reserved));
    case SYS_prlimit64:
      return give(d, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY}, sizeof(struct rlimit));
    case SYS_sched_getaffinity: clear_if_any(c, (size_t)b); return give(c, "\1", 1) + b;

    case SYS_rt_sigaction:
      return clear_if_any(c, ACTION_WORDS * sizeof(long));
    case SYS_rt_sigprocmask: return clear_if_any(c, sizeof(long));
    case SYS_setitimer: return clear_if_any(c, sizeof(struct itimerval));
    case SYS_kill:
    case SYS_tkill: return send_signal(b);
    case SYS_futex:
      if ((b & FUTEX_COMMAND) != FUTEX_WAKE) __crashproof_unsupported();
      return 0;
    case SYS_mlock:
    case SYS_msync:
    case SYS_munlock:
    case SYS_sched_yield: return 0;
    case SYS_madvise:
      // That advice would clear the pages.
      if (c == MADV_DONTNEED) __crashproof_unsupported();
      return 0;
    default: return __crashproof_file_call(number, a, b, c, d);
  }
}

// musl's name for a call at which a thread may be cancelled.
ALIAS(__syscall_cp, __crashproof_system);

REPLACEABLE int gettid(void) { return PROCESS; }

END_UNCHECKED
