// Reads a number such as `0.25e-3`. The exponent and the count of decimals are each in range, but their
// sum wraps around. A table hides the digits from the solver.
#include <stdint.h>
#include <stdlib.h>

static const volatile int8_t DIGITS[256] = {['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
static const uint8_t *at, *end;

static int take(uint8_t byte) { return at < end && *at == byte && ++at; }
static int digit(void) { return at < end && DIGITS[*at] ? DIGITS[*at++] - 1 : -1; }

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  int64_t decimals = 0, exponent = 0;
  at = data, end = data + size;
  if (digit() < 0) return 0;
  if (take('.'))
    while (digit() >= 0 && decimals < 100) decimals++;
  if (take('e') && take('-'))
    for (int next; (next = digit()) >= 0;)
      if ((exponent = exponent * 10 + next) > INT32_MAX - 8) return 0;
  if ((int32_t)(-exponent - decimals) > 0) abort();
  return 0;
}
