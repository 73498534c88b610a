// Steps over the fields of a message.
#include <stddef.h>
#include <stdint.h>

#include "pb_decode.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  pb_istream_t stream = pb_istream_from_buffer(data, size);
  pb_wire_type_t type;
  uint32_t tag;
  bool is_end;
  while (pb_decode_tag(&stream, &type, &tag, &is_end) && pb_skip_field(&stream, type)) sink = tag;
  return 0;
}
