// Queues records with sys/queue.h, drops some from the middle, and then the rest.
// BUG: a record is freed while it is still queued.
// crash: b"a\x00b"
#include <stdint.h>
#include <stdlib.h>
#include <sys/queue.h>

struct record {
  uint8_t value;
  TAILQ_ENTRY(record) links;
};
TAILQ_HEAD(records, record);
volatile unsigned sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct records all = TAILQ_HEAD_INITIALIZER(all);
  for (size_t i = 0; i < size; i++) {
    struct record *record = malloc(sizeof *record);
    record->value = data[i];
    TAILQ_INSERT_TAIL(&all, record, links);
  }
  for (struct record *record = TAILQ_FIRST(&all), *next; record; record = next) {
    next = TAILQ_NEXT(record, links);
    if (record->value) continue;
#ifndef BUG
    TAILQ_REMOVE(&all, record, links);
#endif
    free(record);
  }
  for (struct record *record; (record = TAILQ_FIRST(&all));) {
    TAILQ_REMOVE(&all, record, links);  // open: dangling-pointer
    sink += record->value;
    free(record);
  }
  return 0;
}
