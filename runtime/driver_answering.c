#define ANSWERING
#include "driver.c"
