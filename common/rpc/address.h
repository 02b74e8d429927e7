/* HOST:PORT texts and socket addresses. An IPv6 host is written in brackets. */
#ifndef SKEIN_COMMON_RPC_ADDRESS_H
#define SKEIN_COMMON_RPC_ADDRESS_H

#include "skein/error.h"

#include <netinet/in.h>

enum {
    SK_ADDRESS_SIZE = 300
};

typedef struct {
    char host[256];
    char port[6];
} sk_address;

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} sk_endpoint;

typedef struct {
    int failure; /* 0, or getaddrinfo's code */
    unsigned count;
    sk_endpoint items[8];
} sk_endpoints;

bool sk_address_parse(sk_address *address, const char *text, sk_error *error) SK_CHECKED;
/* With `numeric` it takes no names and never blocks. IPv4 endpoints come first. */
sk_endpoints sk_address_resolve(const sk_address *address, bool numeric);

socklen_t sk_endpoint_size(const sk_endpoint *endpoint);
void sk_endpoint_format(const sk_endpoint *endpoint, char text[SK_ADDRESS_SIZE]);

#endif
