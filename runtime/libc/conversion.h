// What the formats of `printf` and `scanf` have in common.
#pragma once
#include <limits.h>
#include <stdarg.h>

#include "passing.h"

// A cursor in a format reads first, and has all that it passed checked afterwards, in one call.
typedef const char *cursor;

// Gives more than INT_MAX for a number that is too large.
INLINE size_t read_number(cursor *at) {
  size_t number = 0;
  for (; **at >= '0' && **at <= '9'; ++*at)
    if (number <= INT_MAX) number = 10 * number + (size_t)(**at - '0');
  return number;
}

// The size of the integer that a length modifier names. For `L` it is that of a long double.
INLINE size_t read_size(cursor *at) {
  char modifier = **at;
  size_t size = modifier == 'h'   ? sizeof(short)
                : modifier == 'L' ? sizeof(long double)
                                  : sizeof(long);
  switch (modifier) {
    case 'h':
    case 'l':
      if (*++*at != modifier) return size;
      ++*at;
      return modifier == 'h' ? sizeof(char) : size;
    case 'L':
    case 'j':
    case 'q':
    case 't':
    case 'z': ++*at; return size;
    default: return sizeof(int);
  }
}

INLINE void store_integer(void *to, size_t size, uint64_t value) {
  if (size == 1)
    STORE((uint8_t *)to, (uint8_t)value);
  else if (size == 2)
    STORE((uint16_t *)to, (uint16_t)value);
  else if (size == 4)
    STORE((uint32_t *)to, (uint32_t)value);
  else
    STORE((uint64_t *)to, value);
}

// Defines a function and its sibling that takes a `va_list`.
#define FAMILY(name, call, ...)                                            \
  REPLACEABLE int v##name(__VA_ARGS__, va_list arguments) { return call; } \
  REPLACEABLE int name(__VA_ARGS__, ...) {                                 \
    va_list arguments;                                                     \
    va_start(arguments, format);                                           \
    int result = call;                                                     \
    va_end(arguments);                                                     \
    return result;                                                         \
  }
