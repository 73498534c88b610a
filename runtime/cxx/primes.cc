// The number of buckets of an unordered container. libc++ gives the same results, but with two
// tables and 48 divisions in a row, which no proof gets through.
#include <stddef.h>

#include <stdexcept>

namespace {
constexpr size_t largest_prime = -(size_t)59;

__attribute__((noinline)) bool is_prime(size_t number) {
  for (size_t divisor = 2; divisor < (size_t)1 << 32 && divisor * divisor <= number; divisor++)
    if (number % divisor == 0) return false;
  return number >= 2;
}
}  // namespace

_LIBCPP_BEGIN_NAMESPACE_STD
size_t __next_prime(size_t least) {
  if (least == 0) return 0;
  for (; least <= largest_prime; least++)
    if (is_prime(least)) return least;
  __throw_overflow_error("__next_prime overflow");
}
_LIBCPP_END_NAMESPACE_STD
