/* What the HTTP port answers, apart from HTTP itself and from who may ask. */
#ifndef SKEIN_COORDINATOR_STATUS_ROUTES_H
#define SKEIN_COORDINATOR_STATUS_ROUTES_H

#include "coordinator/session/backend.h"

typedef struct {
    int code;
    const char *type; /* the media type */
    sk_buffer body;
} sk_reply;

typedef struct {
    const sk_backend *backend;
    uint64_t query;
    const char *user; /* NULL if the port asks for none */
    uint32_t role;
} sk_route_call;

typedef struct {
    const char *path; /* a # stands for a query's id */
    void (*answer)(const sk_route_call *call, sk_reply *reply);
    bool changes; /* it takes POST instead of GET */
    bool open;    /* it tells nothing worth a password */
} sk_route;

/* Returns NULL if there is no such path. */
const sk_route *sk_route_find(const char *path, uint64_t *query);

/* Makes the reply {"error": message}. */
void sk_reply_error(sk_reply *reply, int code, const char *message);

#endif
