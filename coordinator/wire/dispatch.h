/* Reads a connection's messages, and gives each to its handler. */
#ifndef SKEIN_WIRE_DISPATCH_H
#define SKEIN_WIRE_DISPATCH_H

#include "coordinator/wire/connection.h"

/* Takes over the descriptor, and adds a connection to the list unless the socket cannot be set up. */
void sk_connection_create(sk_connections *all, int descriptor);
/* Stops its work and takes it off the list. */
void sk_connection_destroy(sk_connection *connection);

#endif
