// Stands in for the header that configure writes.
#define HAVE_STRNLEN 1
#define ZMQ_HAVE_LINUX 1
#define ZMQ_HAVE_STRLCPY 1
#define ZMQ_HAVE_UIO 1
#define ZMQ_IOTHREAD_POLLER_USE_POLL 1
#define ZMQ_POLL_BASED_ON_POLL 1
#define ZMQ_USE_CV_IMPL_NONE 1
