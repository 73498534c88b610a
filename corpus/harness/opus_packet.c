// Splits an Opus packet into its frames.
#include <stddef.h>
#include <stdint.h>

#include "opus.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  unsigned char table_of_contents;
  const unsigned char *frames[48];
  opus_int16 sizes[48];
  int offset;
  int count = opus_packet_parse(data, (opus_int32)size, &table_of_contents, frames, sizes, &offset);
  for (int i = 0; i < count; i++) sink += sizes[i];
  return 0;
}
