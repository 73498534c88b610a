// Stands in for the header that CMake writes, as far as deps/base64.c needs it.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#ifdef __cplusplus
#define _UA_BEGIN_DECLS extern "C" {
#define _UA_END_DECLS }
#else
#define _UA_BEGIN_DECLS
#define _UA_END_DECLS
#endif
#define UA_malloc malloc
#define UA_free free
