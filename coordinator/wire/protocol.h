/* The messages that carry statements. */
#ifndef SKEIN_WIRE_PROTOCOL_H
#define SKEIN_WIRE_PROTOCOL_H

#include "coordinator/wire/connection.h"

/* simple.c */
sk_handler sk_handle_query;
/* extended.c */
sk_handler sk_handle_parse, sk_handle_bind, sk_handle_describe, sk_handle_execute, sk_handle_close;

#endif
