// Stands in for the header that the build of Libidn writes.
#include <stdint.h>
