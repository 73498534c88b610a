// Takes the place of malloc.c under --allocator-may-return-null.
#define MAY_RETURN_NULL 1
#include "malloc.c"
