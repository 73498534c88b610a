// Reads MessagePack tokens until the input ends or is wrong.
#include <stddef.h>
#include <stdint.h>

#include "core.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  mpack_tokbuf_t reader;
  mpack_tokbuf_init(&reader);
  const char *next = (const char *)data;
  mpack_token_t token;
  while (size > 0 && mpack_read(&reader, &next, &size, &token) == MPACK_OK) sink += token.type;
  return 0;
}
