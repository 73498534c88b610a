// Stands in for a header that needs generated ones, as far as deps/base64.c needs it.
#define UA_EMPTY_ARRAY_SENTINEL ((void *)0x01)
