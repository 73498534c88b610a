// The options that each user of lwIP supplies.
#define NO_SYS 1
#define LWIP_NETCONN 0
#define LWIP_SOCKET 0
