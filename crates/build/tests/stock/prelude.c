// What the generated cases share. The input is the number of a case, and the output is its result.
#define _GNU_SOURCE
#include <alloca.h>
#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

// These keep the optimiser from working out a result.
static char *hide(const void *pointer) {
  const void *volatile hidden = pointer;
  return (char *)hidden;
}
static long number(long value) { return (long)hide((void *)value); }

static long sign(long value) { return (value > 0) - (value < 0); }
static long from(const void *start, const void *found) {
  return found ? (const char *)found - (const char *)start : -1;
}
static char *aligned(size_t size) {
  void *block;
  return posix_memalign(&block, 64, size) ? NULL : block;
}
static char *filled(char *object, const char *contents, size_t size) {
  return hide(memcpy(hide(object), contents, number(size)));
}

static long run(int index);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size != 2) return 0;
  long result = run(data[0] | data[1] << 8);
  return write(1, &result, sizeof result) < 0;
}
