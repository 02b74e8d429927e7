#include "common/rpc/address.h"

#include "skein/rpc.h"

#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_port(const char *text) {
    size_t length = strlen(text);
    return length >= 1 && length <= 5 && strspn(text, "0123456789") == length &&
           strtol(text, NULL, 10) <= UINT16_MAX;
}

bool sk_address_parse(sk_address *address, const char *text, sk_error *error) {
    const char *colon = strrchr(text, ':');
    const char *host = text;
    size_t length = colon ? (size_t)(colon - text) : 0;
    if (length >= 2 && host[0] == '[' && host[length - 1] == ']') {
        host++;
        length -= 2;
    }
    if (length == 0 || length >= sizeof address->host || !is_port(colon + 1))
        return sk_fail(error, SK_STATE_BAD_VALUE, "\"%s\" is not an address of the form HOST:PORT", text);
    snprintf(address->host, sizeof address->host, "%.*s", (int)length, host);
    snprintf(address->port, sizeof address->port, "%s", colon + 1);
    return true;
}

static void add_endpoints(sk_endpoints *endpoints, const struct addrinfo *found, int family) {
    for (; found && endpoints->count < SK_COUNT(endpoints->items); found = found->ai_next)
        if (found->ai_family == family)
            memcpy(&endpoints->items[endpoints->count++], found->ai_addr, found->ai_addrlen);
}

sk_endpoints sk_address_resolve(const sk_address *address, bool numeric) {
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM,
                             .ai_flags = AI_NUMERICSERV | (numeric ? AI_NUMERICHOST : 0)};
    struct addrinfo *found;
    sk_endpoints endpoints = {.failure = getaddrinfo(address->host, address->port, &hints, &found)};
    if (endpoints.failure != 0)
        return endpoints;
    add_endpoints(&endpoints, found, AF_INET);
    add_endpoints(&endpoints, found, AF_INET6);
    freeaddrinfo(found);
    if (endpoints.count == 0)
        endpoints.failure = EAI_NONAME;
    return endpoints;
}

socklen_t sk_endpoint_size(const sk_endpoint *endpoint) {
    return endpoint->any.sa_family == AF_INET ? sizeof endpoint->v4 : sizeof endpoint->v6;
}

void sk_endpoint_format(const sk_endpoint *endpoint, char text[SK_ADDRESS_SIZE]) {
    sk_address address = {"?", "0"};
    getnameinfo(&endpoint->any, sk_endpoint_size(endpoint), address.host, sizeof address.host, address.port,
                sizeof address.port, NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(text, SK_ADDRESS_SIZE, endpoint->any.sa_family == AF_INET ? "%s:%s" : "[%s]:%s", address.host,
             address.port);
}

static bool is_loopback(const sk_endpoint *endpoint) {
    if (endpoint->any.sa_family == AF_INET)
        return ntohl(endpoint->v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
    return IN6_IS_ADDR_LOOPBACK(&endpoint->v6.sin6_addr);
}

bool sk_port_open(sk_port *port, const char *address, sk_error *error) {
    sk_address parsed;
    if (!sk_address_parse(&parsed, address, error))
        return false;
    sk_endpoints endpoints = sk_address_resolve(&parsed, false);
    if (endpoints.failure != 0)
        return sk_fail(error, SK_STATE_IO, "cannot listen on %s: %s", address,
                       gai_strerror(endpoints.failure));

    sk_endpoint *endpoint = &endpoints.items[0];
    socklen_t size = sk_endpoint_size(endpoint);
    int descriptor = socket(endpoint->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor < 0 || setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(descriptor, &endpoint->any, size) != 0 || listen(descriptor, SOMAXCONN) != 0 ||
        getsockname(descriptor, &endpoint->any, &size) != 0) {
        sk_fail_system(error, "cannot listen on %s", address);
        if (descriptor >= 0)
            close(descriptor);
        return false;
    }
    *port = (sk_port){.descriptor = descriptor, .loopback = is_loopback(endpoint)};
    sk_endpoint_format(endpoint, port->address);
    return true;
}
