// Reads definitions such as `{let a:$b}` and uses such as `{use a}`. A macro may not use itself, but
// each one that it names takes a frame of the stack.
#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 1 << 12 };
struct name { const uint8_t *start; size_t length; };
struct macro { struct name own, next; int is_open; struct macro *other; };
static struct macro *table[BUCKETS];
static const uint8_t *at, *end;
volatile int sink;

static int take(const char *word) {
  const uint8_t *p = at;
  for (; *word; word++, p++)
    if (p == end || *p != *(const volatile char *)word) return 0;
  at = p;
  return 1;
}

static struct name name(void) {
  struct name it = {at, 0};
  while (at < end && isalnum(*at)) at++, it.length++;
  return it;
}

static struct macro **place(struct name it) {
  size_t hash = 0;
  for (size_t i = 0; i < it.length; i++) hash = hash * 31 + it.start[i];
  struct macro **p = &table[hash % BUCKETS];
  while (*p && ((*p)->own.length != it.length || memcmp((*p)->own.start, it.start, it.length))) p = &(*p)->other;
  return p;
}

__attribute__((noinline)) static void expand(struct name it) {
  volatile char scratch[2000];
  struct macro *macro = *place(it);
  if (!macro) return;
  if (macro->is_open) {
    sink = 1;
    return;
  }
  macro->is_open = scratch[it.length % sizeof scratch] = 1;
  if (macro->next.length) expand(macro->next);
  macro->is_open = 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  memset(table, 0, sizeof table);
  for (at = data, end = data + size; take("{");) {
    struct name own, next = {0};
    if (take("let ")) {
      if (!(own = name()).length || !take(":") || *place(own)) return 0;
      if (take("$")) next = name();
      *(*place(own) = malloc(sizeof(struct macro))) = (struct macro){own, next};
    } else if (take("use ")) {
      expand(name());
    }
    if (!take("}")) return 0;
  }
  return 0;
}
