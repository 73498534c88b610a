// The size of a block is a stride times a height, and the input keeps changing the stride.
// BUG: one row too many is cleared.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct image { int stride, height; uint32_t *words; };

static __attribute__((noinline)) void allocate(struct image *image, int stride) {
  image->stride = stride;
  image->words = malloc(4L * stride * image->height);
}

static __attribute__((noinline)) void clear(struct image *image) {
#ifdef BUG
  memset(image->words, 0, 4L * image->stride * (image->height + 1));  // open: out-of-bounds
#else
  memset(image->words, 0, 4L * image->stride * image->height);
#endif
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < 2) return 0;
  struct image image = {.height = data[0] + 1};
  allocate(&image, data[1] + 1);
  for (size_t i = 2; i < size; i++) {
    if (data[i] == 0) {
      clear(&image);
    } else {
      free(image.words);
      allocate(&image, data[i]);
    }
  }
  free(image.words);
  return 0;
}
