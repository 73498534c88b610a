// Stands in for the header that includes all of Samba's.
#include "replace.h"
