// Finds every Ogg page in the input, and reads its header.
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "ogg/ogg.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  ogg_sync_state state;
  ogg_sync_init(&state);
  char *buffer = ogg_sync_buffer(&state, (long)size);
  if (buffer) {
    memcpy(buffer, data, size);
    ogg_sync_wrote(&state, (long)size);
    ogg_page page;
    int found;
    while ((found = ogg_sync_pageout(&state, &page)) != 0)
      if (found > 0) sink += ogg_page_serialno(&page) + ogg_page_packets(&page);
  }
  ogg_sync_clear(&state);
  return 0;
}
