// Stands in for the header that the build of nghttp2 writes.
#define NGHTTP2_VERSION "1.68.1"
#define NGHTTP2_VERSION_NUM 0x014401
