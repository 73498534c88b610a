// Exact numbers of many digits, on which floating point is read and written. The base is 10 or 16.
// Every index is masked, so no access needs an invariant to be proved.
#pragma once
#include "passing.h"

// A long double has at most 11,563 significant digits, and scaling one adds at most as many.
enum { PLACES = 1 << 15, FIRST_PLACE = 16000 };

// The digits from `first` up to `end`, of which those before `point` are the integer part.
struct digits {
  long first, end, point;
  unsigned base;
  uint8_t at[PLACES];
};

// A binary format of IEEE 754.
struct format {
  // The weight of the exponent's lowest bit, and the exponent that has all its bits set.
  unsigned __int128 unit;
  long top;
  // The least positive number is 2 to this power.
  long least_power;
};

extern const struct format __crashproof_float, __crashproof_double, __crashproof_long_double;

#define DIGIT(number, index) (number)->at[(unsigned long)(index) % PLACES]

INLINE void clear(struct digits *number, unsigned base) {
  number->first = number->end = number->point = FIRST_PLACE;
  number->base = base;
}

INLINE unsigned digit_at(const struct digits *number, long index) {
  return index >= number->first && index < number->end ? DIGIT(number, index) : 0;
}

INLINE void trim_zeros(struct digits *number) {
  while (number->end > number->first && !DIGIT(number, number->end - 1)) number->end--;
}

// Multiplies by at most 2^59, and adds to the last digit.
INLINE void multiply_add(struct digits *number, uint64_t factor, uint64_t carry) {
  long index = number->end, first = number->first;
  // The prover does not follow `number->base`, and must see that the divisor is not 0.
  for (unsigned base = number->base == 16 ? 16 : 10; index > first || carry; carry /= base) {
    if (--index >= first) carry += DIGIT(number, index) * factor;
    DIGIT(number, index) = (uint8_t)(carry % base);
  }
  number->first = index;
}

// Multiplies a decimal by a power of two. To halve is to multiply by five and move the point.
INLINE void scale(struct digits *number, long power) {
  enum { STEP = 25 };
  const uint64_t five_to_the_step = 298023223876953125;
  while (power) {
    long step = power < 0 ? -STEP : power < STEP ? power : STEP;
    multiply_add(number, step < 0 ? five_to_the_step : (uint64_t)1 << step, 0);
    if (step < 0) number->point -= STEP;
    power -= step;
  }
}

// spell_float.c

// A greater precision is not supported. It is past the last digit of every number.
enum { GREATEST_PRECISION = 20000 };

struct spelling {
  const struct format *format;
  unsigned __int128 bits;
  // One of `aefgAEFG`.
  char conversion;
  bool keeps_point;
  // Negative if there is none.
  long precision;
};

// Writes a number without its sign and `0x`, and gives the length.
size_t __crashproof_opaque_spell(char text[PLACES], const struct spelling *spelling);

// read_float.c

struct reading {
  // As the processor stores them.
  unsigned __int128 bits;
  // How many bytes make a number, and how many were the start of one.
  size_t length, matched;
};

// Reads no further than `limit` bytes, or the first that no number has there.
void __crashproof_read_float(struct reading *reading, const char *text, size_t limit,
                             const struct format *format);
