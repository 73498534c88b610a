// Parses CSV and reads every field that it reports.
#include <stddef.h>
#include <stdint.h>

#include "csv.h"

volatile uint64_t sink;

static void field(void *text, size_t length, void *user) {
  (void)user;
  for (size_t i = 0; i < length; i++) sink += ((const uint8_t *)text)[i];
}

static void row(int terminator, void *user) {
  (void)user;
  sink += terminator;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct csv_parser parser;
  if (csv_init(&parser, 0) != 0) return 0;
  if (csv_parse(&parser, data, size, field, row, NULL) == size) csv_fini(&parser, field, row, NULL);
  csv_free(&parser);
  return 0;
}
