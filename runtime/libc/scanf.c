// The `scanf` family. One loop walks the format, and a proof unrolls it, so that each argument is a
// known cell. The input is a range of bytes, so no loop depends on a terminator.
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "conversion.h"
#include "decimal.h"
#include "stream.h"

BEGIN_UNCHECKED

// All its bytes have been checked. Those before `at` are consumed.
struct source {
  const char *text;
  size_t size, at;
  // The last directive would have read up to here.
  size_t wanted;
};

enum { NO_DIGIT = 16, LOWER_CASE = 'a' - 'A' };

INLINE bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

static OPAQUE bool __crashproof_opaque_is_space(char c) { return is_space(c); }

static APART void skip_spaces(struct source *source) {
  size_t at = source->at;
  while (at < source->size && __crashproof_opaque_is_space(source->text[at])) at++;
  source->at = at;
  source->wanted = at + 1;
}

struct integer {
  uint64_t value;
  unsigned base;
  // How many bytes it has, and how many came before its digits.
  size_t length, prefix;
  bool is_negative, is_too_large;
};

// Takes one more byte, if an integer may have that there.
static OPAQUE bool __crashproof_opaque_take(struct integer *number, char c, unsigned base) {
  unsigned letter = (unsigned)(c | LOWER_CASE) - 'a';
  unsigned digit = c >= '0' && c <= '9' ? (unsigned)(c - '0') : letter < 6 ? letter + 10 : NO_DIGIT;
  size_t digits = number->length - number->prefix;
  if (!number->length && (c == '-' || c == '+')) {
    number->is_negative = c == '-';
    number->prefix = 1;
  } else if (letter == 'x' - 'a' && base % 16 == 0 && digits == 1 && !number->value &&
             number->prefix < 2) {
    number->base = 16;
    number->prefix = number->length + 1;
  } else {
    if (!number->base) number->base = digit ? 10 : 8;
    if (digit >= number->base) return false;
    number->is_too_large |= __builtin_mul_overflow(number->value, number->base, &number->value);
    number->is_too_large |= __builtin_add_overflow(number->value, digit, &number->value);
  }
  number->length++;
  return true;
}

// Sets the value for good, and says whether there was a digit.
static OPAQUE bool __crashproof_opaque_finish(struct integer *number) {
  if (number->is_negative) number->value = -number->value;
  if (number->is_too_large) number->value = UINT64_MAX;
  return number->length > number->prefix;
}

// Each of these reads at most up to `end`, stores to `to` unless that is null, and says whether the
// input matched.

INLINE bool scan_integer(struct source *source, size_t end, unsigned base, void *to, size_t size) {
  struct integer number = {.base = base};
  size_t at = source->at;
  while (at < end && __crashproof_opaque_take(&number, source->text[at], base)) at++;
  source->at = at;
  if (!__crashproof_opaque_finish(&number)) return false;
  if (to) store_integer(to, size, number.value);
  return true;
}

INLINE bool scan_float(struct source *source, size_t end, void *to, size_t size) {
  const struct format *format = size == sizeof(long double) ? &__crashproof_long_double
                                : size == sizeof(double)    ? &__crashproof_double
                                                            : &__crashproof_float;
  struct reading reading;
  __crashproof_read_float(&reading, source->text + source->at, end - source->at, format);
  source->at += reading.matched;
  if (!reading.length || reading.length < reading.matched) return false;
  if (to) move(to, &reading.bits, size);
  return true;
}

// The bytes that `%c`, `%s` or `%[` takes.
struct set {
  bool has[256];
};

static OPAQUE void __crashproof_opaque_include(struct set *set, unsigned first, unsigned last,
                                               bool has) {
  for (; first <= last; first++) set->has[first % 256] = has;
}

// Reads what follows a `[`. Gives the place of the `]`, or of the terminator if there is none.
static APART cursor read_set(struct set *set, cursor at) {
  bool has = *at != '^';
  cursor first = has ? at : ++at;
  fill(set, !has, sizeof *set);
  for (; *at && (*at != ']' || at == first); at++) {
    bool is_range = *at == '-' && at != first && at[1] && at[1] != ']';
    uint8_t from = (uint8_t)(is_range ? at[-1] : *at), last = (uint8_t)(is_range ? *++at : *at);
    __crashproof_opaque_include(set, from < last ? from : last, last, has);
  }
  return at;
}

// With no set, it takes all but spaces.
static APART size_t span(const struct source *source, size_t end, const struct set *set) {
  size_t at = source->at;
  while (at < end && (set ? set->has[(uint8_t)source->text[at]]
                          : !__crashproof_opaque_is_space(source->text[at])))
    at++;
  return at - source->at;
}

INLINE bool take_bytes(struct source *source, size_t length, void *to, bool allocates,
                       bool is_string) {
  const char *from = source->text + source->at;
  source->at += length;
  if (!length) return false;
  if (!to) return true;
  char *text = allocates ? malloc(length + is_string) : to;
  if (!text) return false;
  if (allocates) STORE((char **)to, text);
  move(text, from, length);
  if (is_string) STORE(text + length, 0);
  return true;
}

// Zero lets the number's prefix decide.
INLINE unsigned base_of(char conversion) {
  return conversion == 'i'                        ? 0
         : conversion == 'o'                      ? 8
         : conversion == 'd' || conversion == 'u' ? 10
                                                  : 16;
}

enum outcome { MATCHED, STORED, MISMATCHED, ENDED };

INLINE enum outcome match(struct source *source, char c) {
  source->wanted = source->at + 1;
  if (source->at >= source->size) return ENDED;
  if (source->text[source->at] != c) return MISMATCHED;
  source->at++;
  return MATCHED;
}

// Follows what comes after a `%`.
INLINE enum outcome convert(struct source *source, cursor *format, va_list *arguments) {
  cursor start = *format, at = start;
  bool stores = *at != '*';
  at += !stores;
  size_t width = read_number(&at);
  bool allocates = *at == 'm';
  at += allocates;
  size_t size = read_size(&at);
  char conversion = *at;
  struct set set;
  if (conversion == '[') at = read_set(&set, at + 1);
  *format = at + 1;
  check_read(start, (size_t)(*format - start));
  if (!*at) return ENDED;

  if (conversion != 'c' && conversion != '[' && conversion != 'n') skip_spaces(source);
  if (conversion == '%') return match(source, '%');
  void *to = stores ? va_arg(*arguments, void *) : NULL;
  if (stores) check_read(to, 1);
  if (conversion == 'n') {
    if (stores) store_integer(to, size, source->at);
    return MATCHED;
  }
  if (conversion == 'c' && !width) width = 1;
  source->wanted = width ? source->at + width : source->size + 1;
  if (source->at >= source->size) return ENDED;
  size_t end = width ? least(source->size, source->wanted) : source->size;
  switch (conversion) {
    case 'd':
    case 'i':
    case 'o':
    case 'p':
    case 'u':
    case 'x':
    case 'X':
      if (!scan_integer(source, end, base_of(conversion), to,
                        conversion == 'p' ? sizeof(void *) : size))
        return MISMATCHED;
      break;
    case 'A':
    case 'E' ... 'G':
    case 'a':
    case 'e' ... 'g':
      if (!scan_float(source, end, to, size)) return MISMATCHED;
      break;
    case 'c':
    case 's':
    case '[':
      if (size != sizeof(int)) __crashproof_unsupported();
      size_t length =
          conversion == 'c' ? end - source->at : span(source, end, conversion == '[' ? &set : NULL);
      if (!take_bytes(source, length, to, allocates, conversion != 'c')) return MISMATCHED;
      if (conversion == 'c' && length < width) return MISMATCHED;
      break;
    case '$':
    case 'C':
    case 'S': __crashproof_unsupported();
    default: return ENDED;
  }
  STAY_A_BRANCH();
  return stores ? STORED : MATCHED;
}

APART int __crashproof_walk_scan(struct source *source, cursor format, va_list arguments) {
  for (int count = 0;;) {
    check_read(format, 1);
    char c = *format++;
    enum outcome outcome = MATCHED;
    if (!c) return count;
    if (is_space(c))
      skip_spaces(source);
    else
      outcome = c == '%' ? convert(source, &format, ADDRESS_OF(arguments)) : match(source, c);
    if (outcome == MISMATCHED) return count;
    if (outcome == ENDED) return count ? count : EOF;
    count += outcome == STORED;
  }
}

// glibc measures the whole string first, so one with no terminator is a bug however early it ends.
static int from_string(const char *text, const char *format, va_list arguments) {
  return __crashproof_walk_scan(&(struct source){.text = text, .size = strlen(text)}, format,
                                arguments);
}

static int from_stream(FILE *stream, const char *format, va_list arguments) {
  struct view view = __crashproof_view_rest(stream);
  struct source source = {.text = view.bytes, .size = view.size};
  int count = __crashproof_walk_scan(&source, format, arguments);
  __crashproof_consume(stream, view, source.at, source.wanted > source.size);
  return count;
}

FAMILY(scanf, from_stream(stdin, format, arguments), const char *format)
FAMILY(fscanf, from_stream(stream, format, arguments), FILE *stream, const char *format)
FAMILY(sscanf, from_string(text, format, arguments), const char *text, const char *format)

END_UNCHECKED
