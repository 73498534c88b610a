// How a harness gives its reply under `crashproof prove --spec`. It must end in one of these calls.
#pragma once
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// The input is valid, and these bytes are what it means.
__attribute__((noreturn)) void crashproof_accept(const uint8_t *data, size_t size);
// The input is not valid.
__attribute__((noreturn)) void crashproof_refuse(void);

#ifdef __cplusplus
}
#endif
