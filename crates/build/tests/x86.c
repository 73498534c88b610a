// Where x86-64 passes arguments in a way of its own. The input names a case.
#define _GNU_SOURCE
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CASE(name) if (strlen(#name) == size && !memcmp(#name, data, size))
#define EXPECT(condition) if (!(condition)) abort()

static volatile int four = 4, sink;
static volatile long double huge = 1e30L;

struct large { long words[4]; };
static void ignore(struct large value) {}
static long word(struct large value, int at) { return value.words[at]; }
__attribute__((noinline)) static long peek(struct large value, int at) { return ((long *)&value)[at]; }

struct odd { char bytes[99]; };
struct aligned { _Alignas(32) int numbers[24]; };
__attribute__((noinline)) int pick(struct odd first, int at, struct aligned second, ...) {
  va_list list;
  va_start(list, second);
  struct odd third = va_arg(list, struct odd);
  double last = va_arg(list, double);
  va_end(list);
  return first.bytes[at] + second.numbers[at / 5] + third.bytes[at] + (int)last;
}

static double sum(int count, ...) {
  va_list list;
  va_start(list, count);
  double total = 0;
  while (count--) total += va_arg(list, double);
  va_end(list);
  return total;
}

static void print_twice(const char *format, ...) {
  va_list list;
  va_start(list, format);
  vsnprintf(NULL, 0, format, list);
  vsnprintf(NULL, 0, format, list);
  va_end(list);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  int n = four;
  char text[64], *block;

  CASE(struct_by_value) { struct large *p = calloc(1, 32); p->words[3] = 7; EXPECT(word(*p, n - 1) == 7); }
  CASE(crash_dead_struct_by_value) { ignore(*(struct large *)calloc(1, 31)); }
  CASE(crash_part_of_struct_by_value) { sink = word(*(struct large *)calloc(1, 24), 0); }
  CASE(crash_past_struct_by_value) { sink = peek((struct large){0}, n); }
  CASE(structs_in_pieces) {
    struct odd a, c;
    struct aligned b;
    for (int at = 0; at < 99; at++) a.bytes[at] = at, c.bytes[at] = 1 - 2 * (at % 2), b.numbers[at / 5] = at / 5 * 1000;
    for (int at = 0; at < 99; at++) EXPECT(pick(a, at, b, c, 2.) == at + at / 5 * 1000 + 3 - 2 * (at % 2));
  }

  CASE(variable_doubles) { EXPECT(sum(9, 1., 2., 3., 4., 5., 6., 7., 8., n + .5) == 40.5); }
  CASE(mixed_arguments) { sprintf(text, "%d %.1f %Lg %s %.2f", n, 1.5, -2.5L, "a", .25); EXPECT(!strcmp(text, "4 1.5 -2.5 a 0.25")); }
  CASE(measured_and_printed) { EXPECT(asprintf(&block, "%d%s%g", n, "a", .5) == 5 && !strcmp(block, "4a0.5")); }
  CASE(crash_list_passed_twice) { print_twice("%s", "text", 8L); }

  CASE(long_doubles) { long double x; EXPECT(sscanf("-0.1", "%Lf", &x) == 1 && x == -.1L && strtold("0x1p-16445", NULL) == 0x1p-16445L); }
  CASE(long_double_out_of_range) { EXPECT((int)huge == -2147483647 - 1); }
  CASE(crash_long_double_past_end) { sink = *(long double *)calloc(1, 9) > 0; }
  return 0;
}
