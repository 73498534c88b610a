// Each case is run by giving its name as the input. Those named crash_* must crash.
#define _GNU_SOURCE
#include <alloca.h>
#include <assert.h>
#include <errno.h>
#include <malloc.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct test {
  const char *name;
  void (*run)(void);
  struct test *next;
};
static struct test *tests;

#define CASE(name)                                                 \
  static void name(void);                                          \
  __attribute__((constructor)) static void register_##name(void) { \
    static struct test test = {#name, name, NULL};                 \
    test.next = tests;                                             \
    tests = &test;                                                 \
  }                                                                \
  static void name(void)

// These keep the optimiser from working out a result.
static char *hide(const void *pointer) {
  const void *volatile hidden = pointer;
  return (char *)hidden;
}
static size_t number(size_t value) { return (size_t)hide((void *)value); }
static char peek(const void *start, long offset) { return ((volatile char *)hide(start))[offset]; }

static char *unterminated(void) { return hide(memset(malloc(5), 'a', 5)); }

static char table[13];
static const char constant[3] = "ab";
static _Thread_local int local = 7;
static __thread char scratch[5000];
static int initialized;
static const uint8_t *input_end;
static jmp_buf back;

int LLVMFuzzerInitialize(int *argc, char ***argv) {
  initialized = *argc == 1 && (*argv)[0] && !(*argv)[1] && tests;
  return 0;
}

CASE(start_up) {
  assert(initialized && *(int *)hide(&local) == 7 && !getenv("PATH"));
  assert(strtol(hide("99999999999999999999"), NULL, 10) && errno == ERANGE);
  assert(strtod(hide("2.5"), NULL) * 2 == 5);
}

CASE(last_bytes) {
  peek(table, 12);
  peek(constant, 2);
  peek(scratch, 4999);
  peek(malloc(13), 12);
  peek(alloca(number(13)), 12);
}
CASE(crash_after_local) {
  char mine[13];
  peek(mine, 16);
}
CASE(crash_in_the_tail_of_a_word) { number(*(volatile long *)hide(malloc(5))); }
CASE(crash_after_input) { peek(input_end, 0); }
CASE(crash_after_global) { peek(table, 13); }
CASE(crash_after_constant) { peek(constant, 3); }
CASE(crash_after_block) { peek(malloc(13), 13); }
CASE(crash_before_block) { peek(malloc(13), -1); }
CASE(crash_far_from_block) { peek(malloc(13), 1 << 24); }
CASE(crash_in_empty_block) { peek(malloc(0), 0); }
CASE(crash_after_alloca) { peek(alloca(number(13)), 13); }
CASE(crash_before_alloca) { peek(alloca(number(13)), -1); }
CASE(crash_null) { peek(NULL, 0); }

CASE(allocation) {
  free(hide(NULL));
  char *block = realloc(hide(NULL), 3);
  memcpy(block, "ab", 3);
  block = hide(realloc(block, 100));
  assert(!strcmp(block, "ab") && malloc_usable_size(block) == 100);
  block = hide(realloc(block, 1));
  assert(*block == 'a' && !hide(realloc(block, 0)) && peek(calloc(3, 5), 14) == 0);
}
CASE(alignment) {
  for (size_t alignment = 8; alignment <= 1 << 16; alignment *= 2) {
    void *block;
    assert(posix_memalign(&block, alignment, 4032) == 0);
    assert((uintptr_t)hide(block) % alignment == 0);
    free(block);
  }
}
CASE(crash_double_free) {
  char *block = malloc(1);
  free(hide(block));
  free(block);
}
CASE(crash_inner_free) { free(hide(malloc(64)) + 32); }
CASE(crash_after_realloc) {
  char *block = malloc(8);
  hide(realloc(hide(block), 4));
  peek(block, 0);
}
CASE(crash_calloc_overflow) { hide(calloc(number(1ul << 63), 2)); }
CASE(crash_odd_alignment) { hide(memalign(number(24), 8)); }
CASE(crash_overlap) { memcpy(hide(table), hide(table + 1), number(4)); }
CASE(crash_abort) { abort(); }
CASE(crash_exit) { _Exit(0); }

__attribute__((noinline)) static void jump_from_a_frame(void) {
  char small[5];
  hide(small);
  longjmp(back, 0);
}
__attribute__((noinline)) static void reuse_the_stack(void) {
  char large[1000];
  memset(hide(large), 0, sizeof large);
}
__attribute__((noinline)) static void leave_an_alloca(void) { hide(alloca(number(100))); }
CASE(skipped_redzones_are_gone) {
  if (!setjmp(back)) jump_from_a_frame();
  reuse_the_stack();
  leave_an_alloca();
  reuse_the_stack();
}
CASE(crash_in_a_redzone_above_the_jump) {
  char mine[5];
  if (!setjmp(back)) jump_from_a_frame();
  peek(mine, 5);
}

CASE(searching) {
  const char *text = hide("abcab");
  assert(strlen(text) == 5 && strnlen(unterminated(), 5) == 5 && strnlen(text, 9) == 5);
  assert(strchr(text, 'b') == text + 1 && strrchr(text, 'b') == text + 4 && !strchr(text, 'z'));
  assert(strchr(text, (int)number(0)) == text + 5 && strchrnul(text, 'z') == text + 5);
  assert(memchr(text, 'c', number(99)) == text + 2 && !memchr(text, 'c', number(2)));
  assert(strstr(text, hide("ca")) == text + 2 && strstr(text, hide("")) == text);
  assert(!strstr(text, hide("abd")) && memmem(text + 1, 4, "ab", 2) == text + 3);
  assert(strspn(text, hide("ba")) == 2 && strcspn(text, hide("zc")) == 2);
}
CASE(comparing) {
  assert(strcmp(hide("a"), hide("\xff")) < 0 && strcmp(hide("ab"), hide("a")) > 0);
  assert(!strncmp(unterminated(), hide("aaaaab"), number(5)) && strncmp(hide("a"), hide("b"), 9));
  assert(memcmp(hide("a\xff"), hide("ab"), number(2)) > 0);
  assert(!strcasecmp(hide("aZ"), hide("Az")) && strncasecmp(hide("a["), hide("A{"), 2) < 0);
}
CASE(copying) {
  char *to = hide(table);
  assert(!strcmp(strncat(strcat(strcpy(to, hide("a")), hide("b")), hide("cd"), 1), "abc"));
  assert(stpcpy(to, hide("xyz")) == to + 3 && !memcmp(strncpy(to, hide("q"), 3), "q\0\0", 3));
  assert(strlcpy(to, hide("long"), 3) == 4 && !strcmp(to, "lo"));
  assert(memccpy(to, hide("k=v"), '=', 3) == to + 2 && !strcmp(strdup(hide("dup")), "dup"));
}
CASE(numbers) {
  char *text = hide(" -0x1Fg"), *end;
  assert(strtol(text, &end, 0) == -31 && end == text + 6 && atoi(hide("+12x")) == 12);
  assert(strtoul(hide("-1"), NULL, 10) == -1ul && strtol(hide("017"), NULL, 0) == 15);
  assert(!strtol(text = hide("0xg"), &end, 16) && end == text + 1);
  assert(!strtol(text = hide(" -"), &end, 10) && end == text && !errno);
  assert(strtoll(hide("-9223372036854775808"), NULL, 10) == INT64_MIN && !errno);
  assert(strtoll(hide("9223372036854775808"), NULL, 10) == INT64_MAX && errno == ERANGE);
  assert(strtoull(hide("-18446744073709551616"), NULL, 10) == UINT64_MAX);
  assert(!strtol(hide("1"), NULL, 37) && errno == EINVAL);
}
CASE(crash_strlen) { number(strlen(unterminated())); }
CASE(crash_strchr) { hide(strchr(unterminated(), 'z')); }
CASE(crash_strcmp) { number(strcmp(unterminated(), hide("aaaaaa"))); }
CASE(crash_memcmp) { number(memcmp(unterminated(), hide("bbbbbb"), number(6))); }
CASE(crash_strspn) { number(strspn(hide(""), unterminated())); }
CASE(crash_memmem) { hide(memmem(unterminated(), number(6), hide("a"), number(1))); }
CASE(crash_strtol) { number(strtol(unterminated(), NULL, 16)); }
CASE(crash_strdup) { hide(strdup(unterminated())); }
CASE(crash_strncpy) { strncpy(unterminated(), hide("a"), number(6)); }

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  input_end = data + size;
  for (struct test *test = tests; test; test = test->next)
    if (strlen(test->name) == size && !memcmp(test->name, data, size)) test->run();
  return 0;
}
