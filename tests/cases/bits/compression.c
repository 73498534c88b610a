// A hash function with its rounds written out, and a table that its words index. BUG: the last block may be short.
// crash: b"k" * 63
#include <stddef.h>
#include <stdint.h>
#include <string.h>

volatile unsigned sink;
uint32_t state[4];
uint8_t table[256];

#define ROTATE(x, n) ((x) << (n) | (x) >> (32 - (n)))
#define STEP(a, b, c, d, k) a = b + ROTATE(a + (b ^ c ^ d) + words[(k) % 16] + 0x9e3779b9u * (k), 3 + (k) % 19)
#define ROUND(k) STEP(a, b, c, d, k), STEP(d, a, b, c, k + 1), STEP(c, d, a, b, k + 2), STEP(b, c, d, a, k + 3)
#define ROUNDS(k) ROUND(k), ROUND(k + 4), ROUND(k + 8), ROUND(k + 12)

__attribute__((noinline)) void compress(const uint8_t *block) {
  uint32_t words[16], a = state[0], b = state[1], c = state[2], d = state[3];
  memcpy(words, block, sizeof words);  // open: out-of-bounds
  ROUNDS(0), ROUNDS(17), ROUNDS(34), ROUNDS(51);
  state[0] += a, state[1] += b, state[2] += c, state[3] += d;
  sink = table[a >> 24];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
#ifdef BUG
  size++;
#endif
  for (size_t at = 0; size - at >= 64; at += 64) compress(data + at);
  return 0;
}
