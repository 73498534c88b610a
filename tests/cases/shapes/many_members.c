// Reads a message into a struct with optional buffers and two queues, any of which may stay empty.
// BUG: an empty subject frees the old one, and leaves the pointer to it.
// crash: b"s\x01s\x00"
#include <stdint.h>
#include <stdlib.h>
#include <sys/queue.h>

struct recipient {
  TAILQ_ENTRY(recipient) links;
  char *name;
};

struct flag {
  uint8_t value;
  STAILQ_ENTRY(flag) links;
};

struct message {
  char *subject, *sender, *date;
  TAILQ_HEAD(, recipient) recipients;
  STAILQ_HEAD(, flag) flags;
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct message *message = calloc(1, sizeof *message);
  TAILQ_INIT(&message->recipients);
  STAILQ_INIT(&message->flags);
  for (size_t i = 0; i + 1 < size; i += 2) {
    uint8_t tag = data[i], value = data[i + 1];
    if (tag == 's') {
      free(message->subject);  // open: invalid-free
#ifdef BUG
      if (!value) continue;
#endif
      message->subject = malloc(value);
    } else if (tag == 'f' && !message->sender) {
      message->sender = malloc(value);
    } else if (tag == 'd' && !message->date) {
      message->date = malloc(8);
    } else if (tag == 'r') {
      struct recipient *recipient = malloc(sizeof *recipient);
      recipient->name = malloc(16);
      TAILQ_INSERT_TAIL(&message->recipients, recipient, links);
    } else if (tag == '!') {
      struct flag *flag = malloc(sizeof *flag);
      flag->value = 1;
      STAILQ_INSERT_TAIL(&message->flags, flag, links);
    }
  }
  for (struct recipient *it = TAILQ_FIRST(&message->recipients), *next; it; it = next) {
    next = TAILQ_NEXT(it, links);
    free(it->name);
    free(it);
  }
  for (struct flag *it = STAILQ_FIRST(&message->flags), *next; it; it = next) {
    next = STAILQ_NEXT(it, links);
    free(it);
  }
  free(message->subject);
  free(message->sender);
  free(message->date);
  free(message);
  return 0;
}
