// Reads the header packet.
#include <stddef.h>
#include <stdint.h>

#include "speex/speex_header.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  SpeexHeader *header = speex_packet_to_header((char *)data, (int)size);
  if (!header) return 0;
  sink = header->rate;
  speex_header_free(header);
  return 0;
}
