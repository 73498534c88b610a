#pragma crashproof -funsigned-char
// Decodes base 64 with libsodium. Its source is included so that `char` is unsigned in it, as is usual on RISC-V
// and ARM. Where `char` is signed, release 1.0.18 takes each byte above 127 for `/`.
#include <crashproof.h>

#include "codecs.c"

// This stands in for the function of core.c, which ends the same way.
void sodium_misuse(void) { abort(); }

int LLVMFuzzerTestOneInput(const uint8_t *text, size_t size) {
  uint8_t *data = malloc(size);
  size_t count;
  if (sodium_base642bin(data, size, (const char *)text, size, NULL, &count, NULL, sodium_base64_VARIANT_ORIGINAL) != 0)
    crashproof_refuse();
  crashproof_accept(data, count);
}
