// Stands in for the header that configure writes.
#include <config.h.generic>
