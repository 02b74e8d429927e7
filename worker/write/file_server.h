/* Answers file requests: the coordinator's, and those of other workers that copy a file. All on the loop. */
#ifndef SKEIN_WORKER_WRITE_FILE_SERVER_H
#define SKEIN_WORKER_WRITE_FILE_SERVER_H

#include "skein/rpc.h"
#include "skein/source.h"

typedef struct sk_file_server sk_file_server;

sk_file_server *sk_file_server_create(sk_loop *loop, const sk_credentials *credentials, sk_sources *sources);
/* Drops what is under way. It drains the loop. Takes NULL. */
void sk_file_server_destroy(sk_file_server *server);

void sk_file_server_receive(sk_file_server *server, sk_link *link, const sk_message *message);
/* Before a link that it may have been given is freed. NULL stands for all. */
void sk_file_server_forget(sk_file_server *server, const sk_link *link);

#endif
