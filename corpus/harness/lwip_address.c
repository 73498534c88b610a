// Takes the checksum of a packet, and parses it as an address.
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "lwip/inet_chksum.h"
#include "lwip/ip4_addr.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  sink = inet_chksum(data, (u16_t)size);
  char *text = strndup((const char *)data, size);
  if (!text) return 0;
  ip4_addr_t address;
  sink = ip4addr_aton(text, &address);
  free(text);
  return 0;
}
