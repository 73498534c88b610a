// An image is copied into one with a border, a row at a time, and the last word of a row may be
// partly filled. BUG: the border has a row too few.
#include <stdint.h>
#include <stdlib.h>

struct image { int width, height, stride; uint32_t *words; };

static __attribute__((noinline)) void create(struct image *image, int width, int height) {
  *image = (struct image){width, height, (width + 3) / 4, NULL};
  image->words = malloc(4L * image->stride * height);
}

__attribute__((noinline)) void paste(struct image *to, const struct image *from, int top) {
  int whole = from->width / 4, rest = from->width % 4, height = from->height;
  int from_stride = from->stride, to_stride = to->stride;
  uint32_t *first = to->words + top * to_stride + 1;
  for (int y = 0; y < height; y++) {
    const uint32_t *source = from->words + y * from_stride;
    uint32_t *target = first + y * to_stride;
    for (int x = 0; x < whole; x++) *target++ ^= *source++;  // open: out-of-bounds
    if (rest) *target ^= *source << 8 * rest;
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < 2) return 0;
  struct image small, large;
  create(&small, data[0] + 1, data[1] + 1);
#ifdef BUG
  create(&large, small.width + 8, small.height + 1);
#else
  create(&large, small.width + 8, small.height + 2);
#endif
  paste(&large, &small, 2);
  free(small.words);
  free(large.words);
  return 0;
}
