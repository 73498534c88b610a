// The release's own common.h would take the config.h beside it, which is its maintainer's.
#include "config.h"
#include_next <common.h>
