// Stands in for the header that configure writes. The one for Windows has the same lines.
#include <coap3/coap.h.windows>
