// Rectangles are filled on a canvas, and frames of several channels are taken apart.
// BUG: a rectangle may be one row too high.
#include <stdint.h>
#include <stdlib.h>

#ifdef BUG
#define SPARE_ROWS 1
#else
#define SPARE_ROWS 0
#endif

__attribute__((noinline)) void fill(uint32_t *canvas, int stride, int left, int top, int width, int height) {
  for (int y = top; y < top + height; y++)
    for (int x = left; x < left + width; x++) canvas[y * stride + x] = 1;  // open: out-of-bounds
}

__attribute__((noinline)) void separate(int16_t *planes, const uint8_t *samples, size_t frames, int channels) {
  for (size_t frame = 0; frame < frames; frame++)
    for (int channel = 0; channel < channels; channel++)
      planes[channel * frames + frame] = samples[2 * (frame * channels + channel) + 1];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < 2) return 0;
  int width = data[0] + 1, height = data[1] + 1;
  uint32_t *canvas = calloc(width * height, 4);
  for (size_t at = 2; at + 4 <= size; at += 4) {
    const uint8_t *box = data + at;
    int left = box[0], top = box[1], across = box[2], down = box[3];
    if (left + across <= width && top + down <= height + SPARE_ROWS) fill(canvas, width, left, top, across, down);
  }
  free(canvas);

  size_t frames = size / (2 * width);
  int16_t *planes = malloc(frames * width * 2);
  separate(planes, data, frames, width);
  free(planes);
  return 0;
}
