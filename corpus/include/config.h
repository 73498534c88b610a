// Stands in for the header that a configure script writes; no target needs a setting from it.
