// Makes generated calls of the functions that replace musl's, and writes one line for each. The
// input is a letter for the group, a byte for the seed, and a byte for the hundreds of calls.
#define _GNU_SOURCE
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

#pragma clang diagnostic ignored "-Wformat"

static uint64_t state;

static uint64_t next(void) {
  state = state * 6364136223846793005 + 1442695040888963407;
  return (state ^ state >> 29) * 0xbf58476d1ce4e5b9 >> 32;
}
static unsigned below(unsigned limit) { return (unsigned)(next() % limit); }
static uint64_t word(void) { return next() << 32 | next(); }

#define PICK(...) ((const char *[]){__VA_ARGS__})[below(sizeof (const char *[]){__VA_ARGS__} / 8)]

// The lines are made without the functions under test.
static char line[1 << 17];
static size_t used;

static void show_bytes(const void *start, size_t size) {
  for (const uint8_t *at = start; size--; at++) {
    if (*at < ' ' || *at > '~') line[used++] = '\\', line[used++] = (char)('a' + *at / 16);
    line[used++] = *at < ' ' || *at > '~' ? (char)('a' + *at % 16) : (char)*at;
  }
  line[used++] = '|';
}
static void show_text(const char *text) { show_bytes(text, strlen(text)); }
static void show(uint64_t number) {
  for (int shift = 60; shift >= 0; shift -= 4)
    if (number >> shift || !shift) line[used++] = "0123456789abcdef"[number >> shift & 15];
  line[used++] = '|';
}

static uint64_t any_integer(void) {
  uint64_t value = (word() >> below(64)) * !!below(8);
  if (!below(4))
    for (value = 1; below(12);) value *= 10;
  return below(3) ? value - !below(4) : -value;
}

static double any_double(void) {
  union {
    uint64_t bits;
    double value;
  } x = {word()};
  switch (below(8)) {
    case 0: return x.value;
    case 1: return x.bits >>= 12 + below(52), x.value;
    case 2:
      return (double[]){
          0.0, -0.0, INFINITY, -INFINITY, NAN, 0x1.fffffffffffffp1023, 1e-5, 1e-4}[below(8)];
    case 3: return below(2000) / (double)(1 << below(8));
    case 4: return (double)(int64_t)any_integer() - 0.5;
    default: return (double)(int64_t)any_integer() / (double)(any_integer() | 1);
  }
}

static long double any_long_double(void) {
  union {
    uint64_t bits[2];
    long double value;
  } x = {{word(), word() >> 16 * !below(4)}};
#ifdef __x86_64__
  // x87 stores the leading bit, and takes a number with the wrong one for none.
  x.bits[0] = x.bits[0] >> 1 | (uint64_t)((x.bits[1] & 0x7fff) != 0) << 63;
#endif
  return below(40) ? any_double() / 3.0L : x.value;
}

static void printing(void) {
  static char format[64], text[6000];
  const char *conversion = PICK("d", "i", "u", "o", "x", "X", "f", "e", "g", "g", "a", "E", "G",
                                "F", "A", "s", "c", "p", "ls");
  int is_float = !!strchr("fegaEGFA", *conversion), is_integer = !!strchr("diuoxX", *conversion);
  const char *size = is_integer ? PICK("", "", "hh", "h", "l", "ll", "z", "j", "t")
                     : is_float ? PICK("", "", "", "l", "L")
                                : "";
  strcpy(format, PICK("%", "a%", "%% %"));
  while (below(2) && strlen(format) < 20)
    strcat(format, is_float || is_integer ? PICK("-", "+", " ", "#", "0") : "-");
  strcat(format, PICK("", "", "1", "2", "7", "25", "*"));
  if (!strchr("cp", *conversion))
    strcat(format, PICK("", "", ".", ".0", ".1", ".3", ".15", ".17", ".40", ".*"));
  strcat(strcat(strcat(format, size), conversion), "%hn.");
#ifdef __x86_64__
  // musl does not round x87's numbers to 15 hexadecimal digits.
  if (*size == 'L' && strchr("aA", *conversion) && (strstr(format, ".15") || strstr(format, ".*")))
    *strchr(strchr(format, 'L'), *conversion) = 'e';
#endif
  size_t room = below(4) ? sizeof text : below(12);
  int stars = !!strchr(format, '*') + (strchr(format, '*') != strrchr(format, '*'));
  int a = (int)below(40) - 15, b = (int)below(40) - 5, length;
  short count = -1;
  memset(text, '?', 16);
#define PRINT(value)                                                     \
  length = stars == 0   ? snprintf(text, room, format, value, &count)    \
           : stars == 1 ? snprintf(text, room, format, a, value, &count) \
                        : snprintf(text, room, format, a, b, value, &count)
  if (is_float && *size == 'L')
    PRINT(any_long_double());
  else if (is_float)
    PRINT(any_double());
  else if (*conversion == 's')
    PRINT(PICK("", "a", "some text", NULL));
  else if (*conversion == 'l')
    PRINT(L"wide text");
  else if (*conversion == 'c' || (is_integer && (!*size || *size == 'h')))
    PRINT((int)any_integer());
  else
    PRINT(any_integer());
  show_text(format), show((uint64_t)length), show((uint64_t)count);
  show_bytes(text, room < 16 ? 16 : (size_t)length + 1);
}

static void any_number(char *text) {
  *text = 0;
  switch (below(6)) {
    case 0: sprintf(text, PICK("%.17g", "%.15g", "%a", "%.30e"), any_double()); return;
    case 1: {
      // Halfway between two doubles or two floats, or just past that.
      double low = fabs(any_double());
      long double step =
          below(2) ? nextafter(low, INFINITY) : nextafterf((float)(low = (float)low), INFINITY);
      sprintf(text, "%.800Le", (low + step) / 2);
      if (strchr(text, 'e') && below(2)) strchr(text, 'e')[-1] = '1';
      return;
    }
    case 2:
      sprintf(text, "%lu.%lue%d", any_integer(), any_integer(),
              below(30) ? (int)below(700) - 360 : (int)below(10000) - 5000);
      return;
    default:
      for (unsigned count = 1 + below(6); count--;)
        strcat(text, PICK(" ", "\t", "-", "+", "0", "0", "00", "1", "9", "5", "123456789012", ".",
                          ".", "e", "E-", "e+", "0x", "0X1", "f", "p", "P-", "inf", "INFINITY",
                          "ini", "nan", "NaN(", "_", ")", "\xe5"));
  }
}

static void reading(void) {
  static char text[1000];
  char *end;
  any_number(text), show_text(text);
  errno = 0;
  double value = strtod(text, &end);
  show_bytes(&value, sizeof value), show((uint64_t)(end - text));
  // The standard leaves open which results below the normal range are an error.
  if (fabs(value) > 0x1p-1022) show(errno == ERANGE);
  float small = strtof(text, &end);
  show_bytes(&small, sizeof small), show((uint64_t)(end - text));
  long double large = strtold(text, &end);
  show_bytes(&large, sizeof large), show((uint64_t)(end - text));
  errno = 0;
  show((uint64_t)strtol(text, &end, (int)below(3) * 8)), show(errno == ERANGE);
}

static void scanning(void) {
  static char text[4000], format[100];
  _Alignas(16) static char fields[3][4000];
  *text = *format = 0;
  for (int index = 0; index < 3; index++) {
    memset(fields[index], '?', 32);
    if (below(4)) any_number(text + strlen(text));
    strcat(text, PICK(" ", " ", ",", "", "%", "ab-]", "017 ", "0x1F ", "99999999999999999999 "));
    strcat(strcat(format, PICK("%", "%", "%", "%", " %", ",%", "%%%")), PICK("", "", "", "*"));
    strcat(strcat(format, PICK("", "", "1", "3", "12")),
           PICK("d", "i", "u", "x", "o", "hhd", "hx", "ld", "lli", "zu", "p", "f", "lf", "Lg", "s",
                "s", "c", "n", "[0-9]", "[^ ,]", "[]a-f-]", "[^]-]"));
  }
  int count = sscanf(text, format, fields[0], fields[1], fields[2]);
#ifdef __x86_64__
  // The last six bytes of a long double are padding.
  for (int index = 0; index < 3 && strchr(format, 'L'); index++) memset(fields[index] + 10, 0, 6);
#endif
  show_text(text), show_text(format), show((uint64_t)count);
  for (int index = 0; index < count; index++) show_bytes(fields[index], 32);
}

struct record {
  uint8_t key, rest[4];
};

static int by_bytes(const void *a, const void *b) { return memcmp(a, b, sizeof(struct record)); }
static int by_key(const void *a, const void *b) {
  return *(const uint8_t *)a - *(const uint8_t *)b;
}

static void sorting(void) {
  size_t count = below(40);
  struct record *records = calloc(count + 1, sizeof *records), key = {(uint8_t)below(20)};
  for (size_t index = 0; index < count; index++)
    records[index] = (struct record){(uint8_t)below(20), {0, 0, 0, (uint8_t)next()}};
  qsort(records, count, sizeof *records, by_bytes);
  show_bytes(records, count * sizeof *records);
  const struct record *found = bsearch(&key, records, count, sizeof key, by_key);
  show(found ? (uint64_t)(found - records) : count);
  free(records);
}

static void classifying(void) {
  static int (*const classes[])(int) = {isalnum, isalpha, isblank, iscntrl, isdigit, isgraph,
                                        islower, isprint, ispunct, isspace, isupper, isxdigit};
  static int count;
  for (int index = 0; index < 12; index++) show(!!classes[index](count % 384 - 128));
  count++;
}

static void dating(void) {
  time_t time = below(2) ? (time_t)any_integer() : (time_t)next();
  struct tm date;
  char text[100];
  show((uint64_t)time);
  if (!localtime_r(&time, &date)) return;
  show_bytes(&date, 9 * sizeof(int));
  const char *format = PICK("%F %T %z %Z %j", "%c|%D|%r|%R", "%a %A %b %B %h %p%n%t%%",
                            "%C %y %-d %_m %e %I %EY", "%G %g %V %U %W %u %w %s", "%x %X");
  show_bytes(text, strftime(text, below(4) ? sizeof text : below(30), format, &date));
  date.tm_mday += (int)below(100) - 50;
  show((uint64_t)mktime(&date));
}

static void splitting(void) {
  int powers[2] = {0};
  double value = frexp(any_double(), &powers[0]);
  float small = frexpf((float)(any_double() * (below(2) ? 1 : 1e-40)), &powers[1]);
  show_bytes(&value, sizeof value), show_bytes(&small, sizeof small),
      show_bytes(powers, sizeof powers);
}

// One stream, in a folder or in memory, and a descriptor beside it.
static void filing(void) {
  static char memory[40];
  const char *path = PICK("one", "two"), *mode = PICK("r", "w", "w+", "w+", "r+", "a+", "wx");
  int is_in_memory = !below(4);
  for (size_t index = 0; index < sizeof memory; index++) memory[index] = "12 ab\n"[below(6)];
  FILE *stream = is_in_memory ? fmemopen(memory, sizeof memory, mode = "r") : fopen(path, mode);
  show_text(mode), show(stream ? 0 : (uint64_t)errno);
  for (unsigned count = stream ? below(12) : 0; count--;) {
    char bytes[32] = {0}, *block = NULL;
    size_t size = 0;
    int number = 0, operation = (int)below(9);
    show((uint64_t)operation);
    switch (operation) {
      case 0: show(fwrite("12 ab\n34", 1 + below(2), below(5), stream)); break;
      case 1: show((uint64_t)fprintf(stream, "%3d\n", below(200))); break;
      case 2: show(fread(bytes, 1, below(12), stream)); break;
      case 3: show(!fgets(bytes, 1 + (int)below(9), stream)); break;
      case 4: show((uint64_t)getline(&block, &size, stream)), free(block); break;
      case 5:
        show((uint64_t)fscanf(stream, "%d %3s", &number, bytes)), show((uint64_t)number);
        break;
      case 6:
        if (ungetc((number = getc(stream)) != EOF && below(2) ? '7' : number, stream) != EOF)
          show(fread(bytes, 1, 2, stream));
        break;
      default: show((uint64_t)fseek(stream, (long)below(20) - 6, (int)below(3)));
    }
    show_bytes(bytes, 12), show(!!ferror(stream)), show(!ferror(stream) && feof(stream));
    // C wants a seek between reading and writing. Where appending starts is not specified.
    fseek(stream, 0, SEEK_CUR), clearerr(stream);
    show((uint64_t)ftell(stream));
  }
  if (stream) show((uint64_t)fclose(stream));

  struct stat status;
  char bytes[16];
  int descriptor = open(path, O_RDWR);
  if (!below(6)) show((uint64_t)(below(2) ? unlink(path) : rename("one", "two")));
  show(stat(path, &status) ? (uint64_t)errno : (uint64_t)status.st_size);
  if (descriptor < 0) return;
  int copy = dup(descriptor);
  if (!below(4)) show((uint64_t)ftruncate(copy, below(30)));
  show((uint64_t)lseek(copy, below(9), SEEK_SET)), close(copy);
  show_bytes(bytes, (size_t)read(descriptor, bytes, sizeof bytes));
  show((uint64_t)pwrite(descriptor, "xy", 2, below(30)));
  show(fstat(descriptor, &status) ? 0 : (uint64_t)status.st_size), close(descriptor);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static void (*const groups[128])(void) = {['p'] = printing, ['r'] = reading,     ['s'] = scanning,
                                            ['q'] = sorting,  ['c'] = classifying, ['d'] = dating,
                                            ['f'] = filing,   ['m'] = splitting};
  if (size != 3) abort();
  state = data[1];
  for (int count = 100 * data[2]; count--; used = 0) {
    groups[data[0]]();
    line[used++] = '\n';
    if (write(1, line, used) < 0) abort();
  }
  return 0;
}

#ifdef REFERENCE
int main(void) {
  uint8_t input[3];
  return LLVMFuzzerTestOneInput(input, (size_t)read(0, input, sizeof input));
}
#endif
