// Stands in for the header that configure writes.
#include <pcre2.h.generic>
