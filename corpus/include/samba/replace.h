// Stands in for Samba's header of portability, which needs a configured tree.
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/types.h>
#define ARRAY_SIZE(array) (sizeof(array) / sizeof *(array))
#define likely(x) (x)
#define unlikely(x) (x)
