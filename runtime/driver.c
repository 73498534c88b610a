// Starts musl, reads standard input, calls the harness once, and runs the destructors.
// Under a specification the exchange has read the input, and the harness ends in a reply.
// Nothing that Linux put on the first stack is read, so the proof need not describe it.
#include <elf.h>
#include <stdint.h>
#include <sys/mman.h>

#include "core.h"
#include "linux.h"

enum { INPUT_LIMIT = 1 << 26, HEAD_SIZE = (1 << 16) - 1, PAGE_SIZE = 4096 };
enum status { HARNESS_RETURNED = 0, SET_UP_REFUSED = 71 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);

// Runs the constructors, then `main`. The environment and the auxiliary vector follow `argv`.
int __libc_start_main(int (*main)(int, char **), int argc, char **argv);
extern const Elf64_Ehdr __ehdr_start;

static inline _Noreturn void leave(enum status status) {
#ifdef __x86_64__
  __asm__ volatile("syscall" : : "a"((long)SYS_exit_group), "D"((long)status));
#else
  register long a0 __asm__("a0") = status;
  register long a7 __asm__("a7") = SYS_exit_group;
  __asm__ volatile("ecall" : : "r"(a0), "r"(a7));
#endif
  __builtin_unreachable();
}

#ifdef ANSWERING
extern const uint8_t __crashproof_inbox[];
extern const size_t __crashproof_input_size;
_Noreturn void __crashproof_accept(const uint8_t *data, size_t size);
_Noreturn void __crashproof_refuse(void);

_Noreturn void crashproof_accept(const uint8_t *data, size_t size) {
  __crashproof_check(data, size);
  __crashproof_accept(data, size);
}

_Noreturn void crashproof_refuse(void) { __crashproof_refuse(); }

// To end without a reply is a crash. The emulator and the prover know this function by its name.
__attribute__((noinline)) _Noreturn void __crashproof_finish(void) { __builtin_trap(); }
#else
// Each is linked only if the program can register a handler of its kind.
__attribute__((weak)) void __crashproof_end_thread(void), __funcs_on_exit(void);
extern void (*const __fini_array_start[])(void), (*const __fini_array_end[])(void);

// Does what a fuzzer's own `exit` does after the last input: it runs the destructors of the
// thread's variables, the handlers of `atexit`, and then the functions marked as destructors.
// The emulator calls it by this name.
__attribute__((noinline)) _Noreturn void __crashproof_finish(void) {
  if (__crashproof_end_thread) __crashproof_end_thread();
  if (__funcs_on_exit) __funcs_on_exit();
  size_t count = ((uintptr_t)__fini_array_end - (uintptr_t)__fini_array_start) / sizeof(void *);
  while (count > 0) __fini_array_start[--count]();
  leave(HARNESS_RETURNED);
}

// Reads on after the first `size` bytes until the input or the room ends. Gives the new size.
static inline size_t read_on(uint8_t *block, size_t size, size_t room) {
  long count;
  while ((count = transfer(SYS_read, 0, block + size, room - size)) > 0) size += (size_t)count;
  if (count < 0) leave(SET_UP_REFUSED);
  return size;
}
#endif

// Rounds down to a multiple of 2^bits, as two shifts: a proof sees the multiple in those.
static inline uintptr_t round_down(uintptr_t number, int bits) {
  number >>= bits;
  __asm__("" : "+r"(number));
  return number << bits;
}

// Gives a copy that cannot be written, and of which reading one byte too many is a crash. Linux
// protects whole pages, so it lies in a block with a page of redzone on either side. The prover
// knows this function by its name.
__attribute__((noinline)) const uint8_t *__crashproof_seal(const uint8_t *bytes, size_t size) {
  size_t rest = round_down(size, 3) + 8 + PAGE_SIZE;
  uint8_t *block = __crashproof_allocate(PAGE_SIZE + rest), *copy = block + PAGE_SIZE;
  __crashproof_copy(copy, bytes, size);
  __crashproof_mark(block, PAGE_SIZE, 0);
  __crashproof_mark(copy, rest, size);
  uintptr_t page = round_down((uintptr_t)copy, 12), end = (uintptr_t)copy + size + 1;
  if (transfer(SYS_mprotect, (long)page, (void *)(end - page), PROT_READ)) leave(SET_UP_REFUSED);
  return copy;
}

static int run_harness(int argc, char **argv) {
  if (LLVMFuzzerInitialize) LLVMFuzzerInitialize(&argc, &argv);

#ifdef ANSWERING
  size_t size = __crashproof_input_size;
  if (size >= INPUT_LIMIT) leave(SET_UP_REFUSED);
  const uint8_t *data = __crashproof_seal(__crashproof_inbox, size);
#else
  // Allocation takes time in proportion to size, so the start of the input decides how much room
  // it gets: INPUT_LIMIT only if it fills the first block. A formula spares the proof two cases.
  uint8_t *head = __crashproof_allocate(HEAD_SIZE);
  size_t size = read_on(head, 0, HEAD_SIZE);
  size_t room = (size + 1) * (INPUT_LIMIT / (HEAD_SIZE + 1));
  uint8_t *staging = __crashproof_copy(__crashproof_allocate(room), head, size);
  __crashproof_release(head);
  size = read_on(staging, size, room);
  if (size >= room || size >= INPUT_LIMIT) leave(SET_UP_REFUSED);

  const uint8_t *data = __crashproof_seal(staging, size);
  __crashproof_release(staging);
#endif
  LLVMFuzzerTestOneInput(data, size);
  __crashproof_finish();
}

static struct {
  char *arguments[2], *environment[1];
  struct { uintptr_t key, value; } headers, header_size, header_count, page_size, end;
} process = {
    .arguments = {(char[]){"./fuzz"}},
    .headers = {AT_PHDR, 0},
    .header_size = {AT_PHENT, sizeof(Elf64_Phdr)},
    .header_count = {AT_PHNUM, 0},
    .page_size = {AT_PAGESZ, PAGE_SIZE},
    .end = {AT_NULL, 0},
};

void __crashproof_run(void) {
  process.headers.value = (uintptr_t)&__ehdr_start + __ehdr_start.e_phoff;
  process.header_count.value = __ehdr_start.e_phnum;
  __libc_start_main(run_harness, 1, process.arguments);
}
