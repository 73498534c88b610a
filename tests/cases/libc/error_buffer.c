// A cleared handle has an optional buffer just before its error message, which is written in several ways.
// BUG: the message may run into the field behind it.
// crash: b"\x01"
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef BUG
#define ROOM 80
#else
#define ROOM 64
#endif

struct handle {
  char *filter;
  char message[64];
  char *name;
};

__attribute__((noinline)) int step(struct handle *handle, uint8_t byte, size_t at) {
  if (byte == 1) {
    snprintf(handle->message, ROOM, "the byte %u at %zu is not one of those that may stand at this place", byte, at);
    return -1;
  }
  if (byte == 2) {
    snprintf(handle->message, ROOM, "%s", "cannot read");
    size_t length = strlen(handle->message);
    if (length + 3 <= ROOM) snprintf(handle->message + length, ROOM - length, ": %zu", at);
    return -1;
  }
  return byte != 0;
}

__attribute__((noinline)) void close_handle(struct handle *handle) {
  free(handle->filter);
  free(handle->name);  // open: invalid-free
  free(handle);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct handle *handle = calloc(1, sizeof *handle);
  if (!handle) return 0;
  for (size_t at = 0; at < size && step(handle, data[at], at) > 0;) at++;
  close_handle(handle);
  return 0;
}
