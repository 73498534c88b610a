// `strtod` and its kin. An automaton reads the text in one loop, which is all that a proof has to
// follow closely. The result is exact, and a tie rounds to even.
#include <errno.h>
#include <locale.h>
#include <stdlib.h>

#include "decimal.h"

BEGIN_UNCHECKED

// Each is named for what has been read last. From ZERO on, that is a whole number.
enum state {
  STOPPED, START, SIGN, LONE_POINT, HEX_PREFIX, HEX_LONE_POINT, EXPONENT_MARK, EXPONENT_SIGN,
  I, IN, INFI, INFIN, INFINI, INFINIT, N, NA, PAYLOAD,
  ZERO, INTEGER, FRACTION, HEX_INTEGER, HEX_FRACTION, EXPONENT, INF, INFINITE, NAN, NAN_CLOSED,
  STATES = 32
};

enum { ASCII = 128, LOWER_CASE = 'a' - 'A' };

#define LETTER(c, next) [c] = next, [c - LOWER_CASE] = next
#define DIGITS(next) ['0' ... '9'] = next
#define HEX_DIGITS(next) DIGITS(next), ['a' ... 'f'] = next, ['A' ... 'F'] = next
#define SIGNS(next) ['+'] = next, ['-'] = next
#define UNSIGNED \
  ['0'] = ZERO, ['1' ... '9'] = INTEGER, ['.'] = LONE_POINT, LETTER('i', I), LETTER('n', N)

static const uint8_t transitions[STATES][ASCII] = {
    [START] = {[' '] = START, ['\t' ... '\r'] = START, SIGNS(SIGN), UNSIGNED},
    [SIGN] = {UNSIGNED},
    [ZERO] = {DIGITS(INTEGER), ['.'] = FRACTION, LETTER('e', EXPONENT_MARK), LETTER('x', HEX_PREFIX)},
    [INTEGER] = {DIGITS(INTEGER), ['.'] = FRACTION, LETTER('e', EXPONENT_MARK)},
    [LONE_POINT] = {DIGITS(FRACTION)},
    [FRACTION] = {DIGITS(FRACTION), LETTER('e', EXPONENT_MARK)},
    [HEX_PREFIX] = {HEX_DIGITS(HEX_INTEGER), ['.'] = HEX_LONE_POINT},
    [HEX_INTEGER] = {HEX_DIGITS(HEX_INTEGER), ['.'] = HEX_FRACTION, LETTER('p', EXPONENT_MARK)},
    [HEX_LONE_POINT] = {HEX_DIGITS(HEX_FRACTION)},
    [HEX_FRACTION] = {HEX_DIGITS(HEX_FRACTION), LETTER('p', EXPONENT_MARK)},
    [EXPONENT_MARK] = {SIGNS(EXPONENT_SIGN), DIGITS(EXPONENT)},
    [EXPONENT_SIGN] = {DIGITS(EXPONENT)},
    [EXPONENT] = {DIGITS(EXPONENT)},
    [I] = {LETTER('n', IN)},
    [IN] = {LETTER('f', INF)},
    [INF] = {LETTER('i', INFI)},
    [INFI] = {LETTER('n', INFIN)},
    [INFIN] = {LETTER('i', INFINI)},
    [INFINI] = {LETTER('t', INFINIT)},
    [INFINIT] = {LETTER('y', INFINITE)},
    [N] = {LETTER('a', NA)},
    [NA] = {LETTER('n', NAN)},
    [NAN] = {['('] = PAYLOAD},
    [PAYLOAD] = {DIGITS(PAYLOAD), ['a' ... 'z'] = PAYLOAD, ['A' ... 'Z'] = PAYLOAD, ['_'] = PAYLOAD,
                 [')'] = NAN_CLOSED},
};

struct number {
  enum state state, accepted;
  bool is_negative, has_negative_exponent;
  // Whether a digit other than zero came after the last that is kept.
  bool is_cut;
  long exponent;
  struct digits digits;
};

static void add_digit(struct number *number, unsigned digit, bool is_fraction, long most) {
  struct digits *digits = &number->digits;
  if (!digit && digits->end == digits->first) {
    digits->point -= is_fraction;
    return;
  }
  digits->point += !is_fraction;
  if (digits->end - digits->first < most)
    DIGIT(digits, digits->end++) = (uint8_t)digit;
  else
    number->is_cut |= digit != 0;
}

// Takes one more byte, and gives the new state.
static OPAQUE enum state __crashproof_opaque_advance(struct number *number, unsigned c,
                                                     const struct format *format) {
  const long huge_exponent = 1l << 40;
  enum state state = c < ASCII ? transitions[number->state % STATES][c % ASCII] : STOPPED;
  unsigned digit = c <= '9' ? c - '0' : (c | LOWER_CASE) - 'a' + 10;
  if (state >= ZERO) number->accepted = state;
  if (state == SIGN) number->is_negative = c == '-';
  if (state == EXPONENT_SIGN) number->has_negative_exponent = c == '-';
  if (state == HEX_PREFIX) number->digits.base = 16;
  if (state == EXPONENT && number->exponent < huge_exponent)
    number->exponent = 10 * number->exponent + digit;
  // No number that lies halfway between two of the format has more digits than this.
  if (state >= INTEGER && state <= HEX_FRACTION && c != '.')
    add_digit(number, digit, state == FRACTION || state == HEX_FRACTION, -format->least_power);
  return number->state = state;
}

// Scales the digits until their integer part has from 116 to 124 bits. Gives the power of two that
// undoes that. An exponent far out of range is cut down to one that still is.
static long normalize(struct number *number, const struct format *format) {
  enum { HEX_DIGITS = 31, BITS = 120 };
  struct digits *digits = &number->digits;
  long exponent = number->has_negative_exponent ? -number->exponent : number->exponent;
  long size = digits->point - digits->first, limit = 2 * BITS - format->least_power;
  if (digits->base == 16) {
    digits->point = digits->first + HEX_DIGITS;
    exponent += 4 * (size - HEX_DIGITS);
    return exponent > limit ? limit : exponent < -limit ? -limit : exponent;
  }
  // The ratios are a little above log10(2), and close to log2(10).
  limit = -format->least_power * 302 / 1000 + 3;
  size += exponent;
  size = size > limit ? limit : size < -limit ? -limit : size;
  digits->point = digits->first + size;
  long power = BITS - size * 332193 / 100000;
  scale(digits, power);
  return -power;
}

// The bits of the magnitude of a number other than zero.
static unsigned __int128 round_to(struct number *number, const struct format *format,
                                  bool *is_out) {
  struct digits *digits = &number->digits;
  long power = normalize(number, format);
  unsigned __int128 whole = 0, unit = format->unit, infinity = unit * (uint64_t)format->top;
  for (long index = digits->first; index < digits->point; index++)
    whole = whole * digits->base + digit_at(digits, index);
  trim_zeros(digits);

  bool is_half = false, is_more = number->is_cut || digits->end > digits->point;
  for (; whole >= 2 * unit || power < format->least_power; whole >>= 1, power++) {
    is_more |= is_half;
    is_half = whole & 1;
  }
  whole += is_half && (is_more || whole & 1);
  // The leading bit, if there is one, adds to the exponent.
  long exponent = power - format->least_power;
  unsigned __int128 bits = exponent < format->top ? unit * (uint64_t)exponent + whole : infinity;
  *is_out = bits >= infinity || (bits < unit && (is_half || is_more));
  return bits < infinity ? bits : infinity;
}

static OPAQUE void __crashproof_opaque_convert(struct number *number, const struct format *format,
                                               unsigned __int128 *result, int *error) {
  unsigned __int128 bits = 0, infinity = format->unit * (uint64_t)format->top;
  bool is_out = false;
  if (number->accepted >= INF)
    bits = number->accepted >= NAN ? infinity + format->unit / 2 : infinity;
  else if (number->digits.end > number->digits.first)
    bits = round_to(number, format, &is_out);
  if (is_out) *error = ERANGE;
  bool has_sign = number->is_negative && number->accepted && number->accepted < NAN;
  bits = has_sign ? bits + infinity + format->unit : bits;
  *result = format == &__crashproof_long_double ? to_stored(bits) : bits;
}

void __crashproof_read_float(struct reading *reading, const char *text, size_t limit,
                             const struct format *format) {
  struct number number;
  fill(&number, 0, offsetof(struct number, digits));
  clear(&number.digits, 10);
  number.state = START;
  size_t length = 0, matched = 0;
  while (matched < limit) {
    check_read(text + matched, 1);
    if (!text[matched]) break;
    enum state state = __crashproof_opaque_advance(&number, (uint8_t)text[matched], format);
    if (state == STOPPED) break;
    matched++;
    if (state >= ZERO) length = matched;
  }
  __crashproof_opaque_convert(&number, format, &reading->bits, &errno);
  reading->length = length;
  reading->matched = matched;
}

#define READER(type, name, format)                              \
  REPLACEABLE type name(const char *text, char **end) {         \
    struct reading reading;                                     \
    __crashproof_read_float(&reading, text, SIZE_MAX, &format); \
    if (end) STORE(end, (char *)text + reading.length);         \
    return (union {                                             \
             unsigned __int128 bits;                            \
             type value;                                        \
           }){reading.bits}                                     \
        .value;                                                 \
  }

READER(float, strtof, __crashproof_float)
READER(double, strtod, __crashproof_double)
READER(long double, strtold, __crashproof_long_double)

END_UNCHECKED
