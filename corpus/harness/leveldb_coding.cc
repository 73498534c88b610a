// Reads pairs of a number and a slice, and hashes each slice.
#include <stddef.h>
#include <stdint.h>

#include "util/coding.h"
#include "util/hash.h"

volatile uint64_t sink;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  leveldb::Slice rest(reinterpret_cast<const char *>(data), size), value;
  uint64_t number;
  while (leveldb::GetVarint64(&rest, &number) && leveldb::GetLengthPrefixedSlice(&rest, &value))
    sink = leveldb::Hash(value.data(), value.size(), static_cast<uint32_t>(number));
  return 0;
}
