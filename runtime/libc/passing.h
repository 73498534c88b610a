// How each processor passes variable arguments, and how it stores a long double.
//
// Numbers are handled as bits, in a format of IEEE 754, since a proof cannot pass an instruction of
// floating point.
#pragma once
#include <stdarg.h>

#include "libc.h"

enum { LONG_FRACTION = __LDBL_MANT_DIG__ - 1 };

#ifdef __x86_64__
// A parameter of the type `va_list` is a pointer to the caller's list. As in glibc, the callee uses
// that up, so that a program which passes it twice shows its bug.
#define ADDRESS_OF(list) ((va_list *)(list))
#define COPY_OF(list) copy_list((va_list){0}, list)

INLINE void *copy_list(va_list to, va_list from) {
  // cppcheck-suppress va_start_subsequentCalls ; `to` is a fresh list
  va_copy(to, from);
  // cppcheck-suppress CastIntegerToAddressAtReturn ; here a `va_list` is an array
  return to;
}

// x87's format stores the leading bit of the fraction, which the others leave out.
INLINE unsigned __int128 to_stored(unsigned __int128 bits) {
  uint64_t high = (uint64_t)(bits >> LONG_FRACTION), has_exponent = (high & 0x7fff) != 0;
  return (unsigned __int128)high << 64 | has_exponent << LONG_FRACTION | ((uint64_t)bits & INT64_MAX);
}

INLINE uint64_t next_double(va_list *arguments) {
  return (union { double value; uint64_t bits; }){va_arg(*arguments, double)}.bits;
}

INLINE unsigned __int128 next_long_double(va_list *arguments) {
  // A struct is passed as its one field is, but is copied without x87.
  struct wrapped { long double value; } number = va_arg(*arguments, struct wrapped);
  uint64_t words[2];
  __builtin_memcpy(words, &number, sizeof words);
  return (unsigned __int128)(uint16_t)words[1] << LONG_FRACTION | (words[0] & INT64_MAX);
}
#else
#define ADDRESS_OF(list) (&(list))
#define COPY_OF(list) (list)
#define to_stored(bits) (bits)

// With no floating-point registers, a number is passed as the integer of its size is.
#define next_double(arguments) va_arg(*(arguments), uint64_t)
#define next_long_double(arguments) va_arg(*(arguments), unsigned __int128)
#endif
