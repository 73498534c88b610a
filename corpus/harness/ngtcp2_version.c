// Reads what a server needs to route a packet.
#include <stddef.h>
#include <stdint.h>

#include "ngtcp2/ngtcp2.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size == 0) return 0;
  ngtcp2_version_cid ids;
  sink = ngtcp2_pkt_decode_version_cid(&ids, data, size, 8);
  return 0;
}
