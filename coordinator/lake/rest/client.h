/* Calls to an Iceberg REST catalog, with its configuration and its OAuth2 token. They block, on any thread.
 */
#ifndef SKEIN_COORDINATOR_LAKE_REST_CLIENT_H
#define SKEIN_COORDINATOR_LAKE_REST_CLIENT_H

#include "skein/error.h"

#include <jansson.h>

typedef struct sk_rest_client sk_rest_client;

/* Makes no request. It takes its secrets from the environment; see docs/lake.md. */
sk_rest_client *sk_rest_client_create(const char *url, sk_error *error);
void sk_rest_client_destroy(sk_rest_client *client);

typedef struct {
    const char *method; /* NULL for GET. Only a GET is sent again after a failure */
    const char *path;   /* below /v1/PREFIX/, percent-encoded */
    const json_t *body;
    int status; /* set by the call; 0 if no reply came */
} sk_rest_call;

/* The reply as a new reference, if its status is one of success. */
json_t *sk_rest_send(sk_rest_client *client, sk_rest_call *call, sk_error *error);

#endif
