// Takes the checksum of a block.
#include <stddef.h>
#include <stdint.h>

#include "util/crc32c.h"

volatile uint64_t sink;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  sink = leveldb::crc32c::Value(reinterpret_cast<const char *>(data), size);
  return 0;
}
