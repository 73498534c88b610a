// A recursion lists the blocks that it allocates, and its caller frees them. BUG: it frees one too many.
// crash: b"a"
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

struct pool {
  char **blocks;
  int count;
  size_t at;
};

static __attribute__((noinline)) void parse(struct pool *pool, const uint8_t *data, size_t size, int depth) {
  if (depth > 20 || pool->at >= size) return;
  if (data[pool->at++] == '(') parse(pool, data, size, depth + 1);
  char *block = malloc(32);
  pool->blocks = realloc(pool->blocks, (size_t)(pool->count + 1) * sizeof block);
  pool->blocks[pool->count++] = block;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct pool pool = {0};
  parse(&pool, data, size, 0);
  for (int i = 0; i < pool.count; i++) free(pool.blocks[i]);
#ifdef BUG
  if (pool.count) free(pool.blocks[0]);  // open: invalid-free
#endif
  free(pool.blocks);
  return 0;
}
