#define ANSWERING
#include "start.S"
