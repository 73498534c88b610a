// A growing array of records, in which a tag says whether another field is a divisor, an index or unset.
// BUG: a divisor may be zero.
// crash: b"\x01\x00\x03\x00"
#include <stdint.h>
#include <stdlib.h>

#ifdef BUG
#define LEAST 0
#else
#define LEAST 1
#endif

enum kind { PLAIN, SCALED, NAMED };

struct channel {
  uint64_t operand;
  enum kind kind;
};

struct reader {
  struct channel *channels;
  size_t count, capacity;
};

volatile uint64_t sink, names[4];

__attribute__((noinline)) static void add(struct reader *reader, uint8_t kind, uint8_t operand) {
  if (reader->count == reader->capacity) {
    reader->capacity = reader->capacity ? 2 * reader->capacity : 1;
    reader->channels = realloc(reader->channels, reader->capacity * sizeof(struct channel));
  }
  struct channel *channel = &reader->channels[reader->count++];
  if (kind == SCALED && operand >= LEAST) *channel = (struct channel){operand, SCALED};
  else if (kind == NAMED) *channel = (struct channel){operand & 3, NAMED};
  else channel->kind = PLAIN;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct reader reader = {0};
  for (size_t i = 0; i + 1 < size; i += 2) {
    if (data[i] < 3) {
      add(&reader, data[i], data[i + 1]);
    } else if (data[i] == 4) {
      reader.count = 0;
    } else if (data[i + 1] < reader.count) {
      const struct channel *channel = &reader.channels[data[i + 1]];
      if (channel->kind == SCALED) sink /= channel->operand;  // open: trap
      if (channel->kind == NAMED) sink = names[channel->operand];
    }
  }
  free(reader.channels);
  return 0;
}
