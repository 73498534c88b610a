// The `printf` family. One loop walks the format, and a proof unrolls it, so that each argument is
// a known cell. Each conversion has a length whose bounds a proof can see.
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "conversion.h"
#include "decimal.h"
#include "stream.h"

BEGIN_UNCHECKED

// Where the output goes: to a stream, or else to the first `room` bytes of a buffer.
struct sink {
  FILE *stream;
  char *buffer;
  size_t room, length;
};

enum flag { LEFT = 1, ZEROS = 2, ALTERNATE = 4, PLUS = 8, SPACE = 16, GROUPED = 32 };
enum { NO_PRECISION = -1, LOWER_CASE = 'a' - 'A' };

struct field {
  unsigned flags;
  size_t width, size;
  long precision;
  char conversion;
  // A sign, and `0x`.
  char prefix[3];
  size_t prefix_length;
};

static APART void put(struct sink *sink, const char *text, size_t length) {
  size_t at = sink->length;
  sink->length += length;
  if (sink->stream)
    __crashproof_write_stream(sink->stream, text, length);
  else if (at < sink->room)
    move(sink->buffer + at, text, least(length, sink->room - at));
}

static APART void repeat(struct sink *sink, char c, size_t count) {
  size_t at = sink->length;
  if (sink->stream) {
    char *text = __crashproof_allocate(count);
    fill(text, c, count);
    __crashproof_write_stream(sink->stream, text, count);
    __crashproof_release(text);
  } else if (at < sink->room) {
    fill(sink->buffer + at, c, least(count, sink->room - at));
  }
  sink->length = at + count;
}

// Puts all that comes before a body of `length` bytes, and gives the padding that is left for
// after. The tests are of the format alone, so that a proof has no cases for them.
INLINE size_t open_field(struct sink *sink, const struct field *field, size_t zeros,
                         size_t length) {
  size_t padding = excess(field->width, field->prefix_length + zeros + length);
  if (field->width && !(field->flags & (LEFT | ZEROS))) repeat(sink, ' ', padding);
  if (field->prefix_length) put(sink, field->prefix, field->prefix_length);
  if ((field->flags & (LEFT | ZEROS)) == ZEROS)
    repeat(sink, '0', zeros + padding);
  else if (zeros)
    repeat(sink, '0', zeros);
  return field->flags & LEFT ? padding : 0;
}

static APART void put_field(struct sink *sink, const struct field *field, size_t zeros,
                            const char *body, size_t length) {
  size_t padding = open_field(sink, field, zeros, length);
  put(sink, body, length);
  if (field->flags & LEFT) repeat(sink, ' ', padding);
}

INLINE void set_sign(struct field *field, bool is_negative) {
  field->prefix[0] = is_negative ? '-' : field->flags & PLUS ? '+' : ' ';
  field->prefix_length = is_negative || field->flags & (PLUS | SPACE);
}

INLINE void add_hex_prefix(struct field *field) {
  field->prefix[field->prefix_length] = '0';
  field->prefix[field->prefix_length + 1] = 'X' | (field->conversion & LOWER_CASE);
  field->prefix_length += 2;
}

// The greatest number of one digit, of two, and so on.
#define FOUR(base, first) \
  first - 1, first *base - 1, first * base * base - 1, first * base * base *base - 1
static const uint64_t decimal_limits[] = {
    FOUR(10, 10ul),    FOUR(10, 100000ul), FOUR(10, 1000000000ul), FOUR(10, 10000000000000ul),
    99999999999999999, 999999999999999999, 9999999999999999999u,   UINT64_MAX};
static const uint64_t hex_limits[] = {FOUR(16, (1ul << 4)), FOUR(16, (1ul << 20)),
                                      FOUR(16, (1ul << 36)), FOUR(16, (1ul << 52))};
static const uint64_t octal_limits[] = {FOUR(8, (1ul << 3)),
                                        FOUR(8, (1ul << 15)),
                                        FOUR(8, (1ul << 27)),
                                        FOUR(8, (1ul << 39)),
                                        FOUR(8, (1ul << 51)),
                                        INT64_MAX,
                                        UINT64_MAX};

// By comparisons, so that a bound on the value is a bound on the count.
APART size_t __crashproof_walk_limits(uint64_t value, const uint64_t *limits) {
  size_t count = 1;
  while (value > *limits++) count++;
  return count;
}

static APART void spell_integer(char *digits, size_t count, uint64_t value, unsigned base,
                                const char *alphabet) {
  for (; count; value /= base) digits[--count] = alphabet[value % base & 15];
}

static APART void put_integer(struct sink *sink, struct field *field, uint64_t value) {
  char conversion = field->conversion, digits[24];
  unsigned base = conversion == 'o' ? 8 : (conversion | LOWER_CASE) == 'x' ? 16 : 10;
  size_t count = __crashproof_walk_limits(value, base == 8    ? octal_limits
                                                 : base == 16 ? hex_limits
                                                              : decimal_limits);
  spell_integer(digits, count, value, base,
                conversion == 'X' ? "0123456789ABCDEF" : "0123456789abcdef");
  size_t zeros = 0;
  if (field->precision != NO_PRECISION) {
    field->flags &= ~(unsigned)ZEROS;
    if (!field->precision && !value) count = 0;
    zeros = excess((size_t)field->precision, count);
  }
  if (field->flags & ALTERNATE) {
    if (base == 16 && value) add_hex_prefix(field);
    if (base == 8 && !zeros && (value || !count)) zeros = 1;
  }
  put_field(sink, field, zeros, digits, count);
}

INLINE void put_signed(struct sink *sink, struct field *field, int64_t value) {
  uint64_t magnitude = (uint64_t)value;
  set_sign(field, false);
  if (value < 0) {
    STAY_A_BRANCH();
    set_sign(field, true);
    magnitude = -magnitude;
  }
  put_integer(sink, field, magnitude);
}

// No number has a longer spelling, without its prefix.
INLINE size_t longest_float(const struct field *field, bool is_long) {
  size_t precision = (size_t)field->precision,
         exponent = is_long ? sizeof "e-4966" - 1 : sizeof "e-324" - 1;
  bool is_default = field->precision == NO_PRECISION;
  switch (field->conversion | LOWER_CASE) {
    case 'a': return 2 + (is_default ? (is_long ? 28 : 13) : precision) + exponent + 1;
    case 'e': return 2 + (is_default ? 6 : precision) + exponent;
    case 'f': return (is_long ? 4933 : 309) + 1 + (is_default ? 6 : precision);
    default: return 1 + (is_default ? 6 : greatest(precision, 1)) + exponent;
  }
}

// The sign is in bit 0, and bit 1 says whether the number is finite.
static OPAQUE unsigned __crashproof_opaque_classify(uint64_t high, bool is_long) {
  uint64_t exponent = is_long ? (uint64_t)0x7fff << 48 : (uint64_t)0x7ff << 52;
  return (unsigned)(high >> 63) | (unsigned)((high & exponent) != exponent) << 1;
}

static APART void put_float(struct sink *sink, struct field *field, unsigned __int128 bits) {
  if (field->precision > GREATEST_PRECISION) __crashproof_unsupported();
  bool is_long = field->size == sizeof(long double);
  struct spelling spelling = {is_long ? &__crashproof_long_double : &__crashproof_double, bits,
                              field->conversion, field->flags & ALTERNATE, field->precision};
  char text[PLACES];
  size_t length =
      1 + least(__crashproof_opaque_spell(text, &spelling) - 1, longest_float(field, is_long) - 1);
  // The sign and the exponent of a long double take 16 bits.
  uint64_t high = (uint64_t)(is_long ? bits >> (LONG_FRACTION + 16 - 64) : bits);
  unsigned kind = __crashproof_opaque_classify(high, is_long);
  set_sign(field, kind & 1);
  if ((field->conversion | LOWER_CASE) == 'a' && kind & 2) add_hex_prefix(field);
  // A copy, because the caller's flags stay as the format has them.
  struct field padded = *field;
  if (field->flags & ZEROS && !(kind & 2)) padded.flags &= ~(unsigned)ZEROS;
  put_field(sink, &padded, 0, text, length);
}

static APART void put_string(struct sink *sink, struct field *field, const char *text) {
  if (!text) text = "(null)";
  bool is_whole = field->precision == NO_PRECISION;
  put_field(sink, field, 0, text,
            is_whole ? strlen(text) : strnlen(text, (size_t)field->precision));
}

// Puts the characters that fit in `room` bytes. Fails at one that the locale lacks.
static bool put_wide_characters(struct sink *sink, const wchar_t *text, size_t room) {
  for (char bytes[MB_LEN_MAX]; room; text++) {
    check_read(text, sizeof *text);
    int length = *text ? wctomb(bytes, *text) : 0;
    if (length <= 0 || (size_t)length > room) return length >= 0;
    put(sink, bytes, (size_t)length);
    room -= (size_t)length;
  }
  return true;
}

static APART bool put_wide_string(struct sink *sink, const struct field *field,
                                  const wchar_t *text) {
  struct sink measure = {0};
  if (!text) text = L"(null)";
  if (!put_wide_characters(&measure, text, (size_t)field->precision)) return false;
  size_t padding = open_field(sink, field, 0, measure.length);
  put_wide_characters(sink, text, measure.length);
  if (padding) repeat(sink, ' ', padding);
  return true;
}

INLINE unsigned flag_of(char c) {
  return c == '-'    ? LEFT
         : c == '0'  ? ZEROS
         : c == '#'  ? ALTERNATE
         : c == '+'  ? PLUS
         : c == ' '  ? SPACE
         : c == '\'' ? GROUPED
                     : 0;
}

// Reads what follows a `%`, and gives the place of the conversion's letter.
INLINE cursor read_field(struct field *field, cursor at, va_list *arguments) {
  unsigned flags = 0;
  for (unsigned flag; *at <= '0' && (flag = flag_of(*at)); at++) flags |= flag;
  if (*at == '*') {
    long width = va_arg(*arguments, int);
    if (width < 0) flags |= LEFT;
    field->width = (size_t)(width < 0 ? -width : width);
    at++;
  } else {
    field->width = read_number(&at);
  }
  field->precision = NO_PRECISION;
  if (*at == '.' && *++at == '*') {
    int precision = va_arg(*arguments, int);
    if (precision >= 0) field->precision = precision;
    at++;
  } else if (at[-1] == '.') {
    field->precision = (long)read_number(&at);
  }
  field->flags = flags;
  field->size = read_size(&at);
  field->conversion = *at;
  field->prefix_length = 0;
  return at;
}

INLINE uint64_t next_unsigned(va_list *arguments, size_t size) {
  if (size > sizeof(int)) return va_arg(*arguments, uint64_t);
  unsigned value = va_arg(*arguments, unsigned);
  return size == 1 ? (uint8_t)value : size == 2 ? (uint16_t)value : value;
}

INLINE int64_t next_signed(va_list *arguments, size_t size) {
  if (size > sizeof(int)) return va_arg(*arguments, int64_t);
  int value = va_arg(*arguments, int);
  return size == 1 ? (int8_t)value : size == 2 ? (int16_t)value : value;
}

// Fails with an error in `errno`.
static APART bool convert(struct sink *sink, struct field *field, va_list *arguments) {
  if (field->width > INT_MAX || field->precision > INT_MAX) {
    errno = EOVERFLOW;
    return false;
  }
  bool is_wide = field->size == sizeof(long) || field->conversion < 'a';
  switch (field->conversion) {
    case 'd':
    case 'i': put_signed(sink, field, next_signed(arguments, field->size)); return true;
    case 'p':
      field->size = sizeof(void *);
      field->conversion = 'x';
      field->flags |= ALTERNATE;
      // fall through
    case 'o':
    case 'u':
    case 'x':
    case 'X': put_integer(sink, field, next_unsigned(arguments, field->size)); return true;
    case 'A':
    case 'E' ... 'G':
    case 'a':
    case 'e' ... 'g':
      put_float(sink, field,
                field->size == sizeof(long double) ? next_long_double(arguments)
                                                   : next_double(arguments));
      return true;
    case 'C':
    case 'c': {
      wchar_t character[2] = {va_arg(*arguments, int), 0};
      field->flags &= ~(unsigned)ZEROS;
      field->precision = NO_PRECISION;
      if (is_wide && character[0]) return put_wide_string(sink, field, character);
      put_field(sink, field, 0, (const char *)character, 1);
      return true;
    }
    case 'S':
    case 's':
      field->flags &= ~(unsigned)ZEROS;
      if (is_wide) return put_wide_string(sink, field, va_arg(*arguments, const wchar_t *));
      put_string(sink, field, va_arg(*arguments, const char *));
      return true;
    case 'm':
      field->flags &= ~(unsigned)ZEROS;
      put_string(sink, field, strerror(errno));
      return true;
    case 'n': store_integer(va_arg(*arguments, void *), field->size, sink->length); return true;
    case '%': put(sink, "%", 1); return true;
    case '$': __crashproof_unsupported();
    default: errno = EINVAL; return false;
  }
}

APART int __crashproof_walk_format(struct sink *sink, cursor format, va_list arguments) {
  for (;;) {
    cursor at = format;
    while (*at && *at != '%') at++;
    if (at != format) {
      check_read(format, (size_t)(at - format));
      put(sink, format, (size_t)(at - format));
    }
    if (!*at) {
      check_read(at, 1);
      if (sink->length <= INT_MAX) return (int)sink->length;
      errno = EOVERFLOW;
      return -1;
    }
    struct field field;
    format = read_field(&field, at + 1, ADDRESS_OF(arguments)) + 1;
    check_read(at, (size_t)(format - at));
    if (!convert(sink, &field, ADDRESS_OF(arguments))) return -1;
  }
}

// The other functions call these two, so that a program's own `vsnprintf` may call `sprintf`.
static int to_stream(FILE *stream, const char *format, va_list arguments) {
  if (!__crashproof_is_writable(stream)) return -1;
  return __crashproof_walk_format(&(struct sink){.stream = stream}, format, arguments);
}

static APART int to_buffer(char *buffer, size_t size, const char *format, va_list arguments) {
  struct sink sink = {.buffer = buffer, .room = excess(size, 1)};
  int length = __crashproof_walk_format(&sink, format, arguments);
  if (size) STORE(buffer + least(sink.length, size - 1), 0);
  return length;
}

static int to_block(char **block, const char *format, va_list arguments) {
  int length = to_buffer(NULL, 0, format, COPY_OF(arguments));
  if (length < 0) return -1;
  char *text = malloc((size_t)length + 1);
  STORE(block, text);
  if (!text) return -1;
  to_buffer(text, (size_t)length + 1, format, arguments);
  return length;
}

static int to_descriptor(int descriptor, const char *format, va_list arguments) {
  char *text;
  int length = to_block(&text, format, arguments);
  if (length < 0) return -1;
  length = (int)__crashproof_or_errno(__crashproof_write(descriptor, text, (size_t)length));
  free(text);
  return length;
}

FAMILY(printf, to_stream(stdout, format, arguments), const char *format)
FAMILY(fprintf, to_stream(stream, format, arguments), FILE *stream, const char *format)
FAMILY(dprintf, to_descriptor(descriptor, format, arguments), int descriptor, const char *format)
FAMILY(sprintf, to_buffer(buffer, PTRDIFF_MAX, format, arguments), char *buffer, const char *format)
FAMILY(snprintf, to_buffer(buffer, size, format, arguments), char *buffer, size_t size,
       const char *format)
FAMILY(asprintf, to_block(block, format, arguments), char **block, const char *format)

END_UNCHECKED
