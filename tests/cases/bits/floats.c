// An index that is computed in floating point is checked as an integer. The wide comparison sets
// flags on x86-64 that have no test. BUG: the check lets the last value through.
#include <stddef.h>
#include <stdint.h>

volatile int sink;
volatile unsigned __int128 wide;
static unsigned histogram[16];

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size == 0) return 0;
  double mean = 0;
  for (size_t i = 0; i < size; i++) mean += data[i] / 255.0f;
  mean /= (double)size;
  if (mean == 0.5 || wide < (unsigned __int128)size << 60) sink = data[0];
  int bin = (int)(mean * 16);
#ifdef BUG
  if (bin >= 0 && bin <= 16) sink = ++histogram[bin];  // open: out-of-bounds
#else
  if (bin >= 0 && bin < 16) sink = ++histogram[bin];
#endif
  return 0;
}
