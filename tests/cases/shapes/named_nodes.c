// Each node of a list owns a text of the length that it notes, and has a kind that indexes a table.
// BUG: the noted length is one too many.
// crash: b"\x01a"
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct entry {
  struct entry *next;
  char *text;
  unsigned length, kind;
};
static volatile unsigned counts[6];
volatile unsigned sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct entry *head = NULL;
  for (size_t at = 0; at < size && data[at] < size - at; at += 1 + data[at]) {
    struct entry *entry = malloc(sizeof *entry);
    unsigned length = data[at];
    *entry = (struct entry){head, memcpy(malloc(length), data + at + 1, length), length, at % 6};
#ifdef BUG
    entry->length++;
#endif
    head = entry;
  }
  for (struct entry *entry = head; entry; entry = entry->next) {
    counts[entry->kind]++;
    for (unsigned i = 0; i < entry->length; i++) sink = entry->text[i];  // open: out-of-bounds
  }
  for (struct entry *next; head; head = next) {
    next = head->next;
    free(head->text);
    free(head);
  }
  return 0;
}
