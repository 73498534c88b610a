// The digits of `%a`, `%e`, `%f` and `%g`. They are exact, and a tie rounds to even.
#include "decimal.h"

BEGIN_UNCHECKED

const struct format __crashproof_float = {1 << 23, 255, -149};
const struct format __crashproof_double = {(uint64_t)1 << 52, 2047, -1074};
const struct format __crashproof_long_double = {(unsigned __int128)1 << LONG_FRACTION, 32767,
                                                __LDBL_MIN_EXP__ - __LDBL_MANT_DIG__};

enum { LOWER_CASE = 'a' - 'A', DEFAULT_PRECISION = 6 };

struct text {
  char *start;
  size_t length;
};

static void append(struct text *text, int c) { text->start[text->length++ % PLACES] = (char)c; }

// Keeps the digits before `end`.
static void round_at(struct digits *number, long end) {
  if (end >= number->end) return;
  unsigned next = digit_at(number, end), half = number->base / 2;
  bool is_tie = next == half && end + 1 == number->end;
  bool is_up = is_tie ? digit_at(number, end - 1) & 1 : next >= half;
  number->end = end > number->first ? end : number->first;
  multiply_add(number, 1, is_up);
  trim_zeros(number);
}

// Sets `number` to the magnitude. In base 16 that has one digit before the point, and the result is
// the power of two that goes with it.
static long expand(struct digits *number, const struct format *format, unsigned __int128 fraction,
                   long exponent) {
  enum { HALF = 57, HEX_FRACTION = 112 };
  unsigned __int128 whole = exponent ? fraction + format->unit : fraction;
  long power = whole ? format->least_power + exponent - (exponent != 0) : 0;
  if (number->base == 16 && whole) {
    for (; !(whole >> HEX_FRACTION); whole <<= 1) power--;
    power += HEX_FRACTION;
  }
  multiply_add(number, 1, (uint64_t)(whole >> HALF));
  multiply_add(number, (uint64_t)1 << HALF, (uint64_t)whole & (((uint64_t)1 << HALF) - 1));
  if (number->base == 10) scale(number, power);
  if (number->base == 16 || !whole) number->point = number->first + 1;
  trim_zeros(number);
  return power;
}

static void append_digit(struct text *text, unsigned long number) { append(text, (int)('0' + number % 10)); }

static void append_exponent(struct text *text, long exponent, long least_digits) {
  append(text, exponent < 0 ? '-' : '+');
  unsigned long magnitude = (unsigned long)(exponent < 0 ? -exponent : exponent);
  // Each divisor is a constant, since x86-64 traps on one that a proof cannot tell from zero.
  if (magnitude >= 10000) append_digit(text, magnitude / 10000);
  if (magnitude >= 1000) append_digit(text, magnitude / 1000);
  if (magnitude >= 100) append_digit(text, magnitude / 100);
  if (magnitude >= 10 || least_digits == 2) append_digit(text, magnitude / 10);
  append_digit(text, magnitude);
}

OPAQUE size_t __crashproof_opaque_spell(char start[PLACES], const struct spelling *spelling) {
  struct text text = {start, 0};
  const struct format *format = spelling->format;
  int letter_case = spelling->conversion & LOWER_CASE, style = spelling->conversion | LOWER_CASE;
  unsigned __int128 fraction = spelling->bits & (format->unit - 1);
  uint64_t high = format == &__crashproof_double ? (uint64_t)spelling->bits >> 52
                                                 : (uint64_t)(spelling->bits >> LONG_FRACTION);
  long exponent = (long)high & format->top;
  if (exponent == format->top) {
    append(&text, (fraction ? 'N' : 'I') | letter_case);
    append(&text, (fraction ? 'A' : 'N') | letter_case);
    append(&text, (fraction ? 'N' : 'F') | letter_case);
    return text.length;
  }

  struct digits number;
  clear(&number, style == 'a' ? 16 : 10);
  long power = expand(&number, format, fraction, exponent), precision = spelling->precision;
  if (precision < 0) precision = style == 'a' ? number.end - number.point : DEFAULT_PRECISION;
  if (style == 'g') precision--;
  if (precision < 0) precision = 0;
  round_at(&number, (style == 'f' ? number.point : number.first + 1) + precision);

  if (style != 'a') power = number.point - number.first - 1;
  bool is_plain = style == 'f' || (style == 'g' && power >= -4 && power <= precision);
  long point = is_plain ? number.point : number.first + 1;
  long end = (style == 'f' ? number.point : number.first + 1) + precision;
  if (style == 'g' && !spelling->keeps_point) end = number.end > point ? number.end : point;
  for (long index = number.first < point ? number.first : point - 1; index < end; index++) {
    unsigned digit = digit_at(&number, index);
    append(&text, (int)(digit < 10 ? '0' + digit : ('A' + digit - 10) | (unsigned)letter_case));
    if (index + 1 == point && (point < end || spelling->keeps_point)) append(&text, '.');
  }
  if (!is_plain) {
    append(&text, (style == 'a' ? 'P' : 'E') | letter_case);
    append_exponent(&text, power, style == 'a' ? 1 : 2);
  }
  return text.length;
}

END_UNCHECKED
