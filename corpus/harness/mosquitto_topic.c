// Checks a topic for publishing and for subscribing.
#include <stddef.h>
#include <stdint.h>

#include "mosquitto.h"

volatile uint64_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  sink = mosquitto_validate_utf8((const char *)data, (int)size);
  sink = mosquitto_pub_topic_check2((const char *)data, size);
  sink = mosquitto_sub_topic_check2((const char *)data, size);
  return 0;
}
