// A parser of lines such as `PUT 3:abc`, whose bit fields mean something else in each state. A word's
// index is within that word, and a body has a length. BUG: a shorter word takes over at too late an index.
// crash: b"PRINTU\x00\x00"
#include <assert.h>
#include <stddef.h>
#include <stdint.h>

#ifdef BUG
#define FORK 5
#else
#define FORK 1
#endif

enum state { START, WORD, LENGTH, BODY, END };

struct parser {
  unsigned flags : 6, word : 5, index : 5, lines : 16;
  uint64_t length;
};

enum { HAS_BODY = 4, IS_QUIET = 16 };

static const char *const words[] = {"GET", "PRINTALL", "PUT", "DELETE", "QUIT"};

__attribute__((noinline)) void parse(struct parser *parser, const char *at, const char *end) {
  enum state state = START;
  for (; at != end; at++) {
    switch (state) {
      case START:
        if (*at == '-') {
          parser->flags |= IS_QUIET;
          break;
        }
        for (parser->word = 0; *at != words[parser->word][0]; parser->word++)
          if (parser->word == 4) return;
        parser->index = 1;
        state = WORD;
        break;
      case WORD: {
        char wanted = words[parser->word][parser->index];  // open: out-of-bounds
        if (wanted == 0) {
          parser->length = 0;
          state = *at == ' ' ? LENGTH : END;
          break;
        }
        if (parser->word == 1 && parser->index == FORK && *at == 'U') parser->word = 2;
        else if (*at != wanted) return;
        parser->index++;
        break;
      }
      case LENGTH:
        if (*at >= '0' && *at <= '9') {
          parser->length = 10 * parser->length + (*at - '0');
        } else if (parser->length == 0) {
          state = END;
        } else {
          parser->flags |= HAS_BODY;
          state = BODY;
        }
        break;
      case BODY:
        assert(parser->flags & HAS_BODY);
        assert(parser->length != 0);
        if (--parser->length == 0) state = END;
        break;
      case END:
        parser->flags &= ~HAS_BODY;
        parser->lines++;
        state = START;
        break;
    }
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct parser parser = {0};
  parse(&parser, (const char *)data, (const char *)data + size);
  return 0;
}
