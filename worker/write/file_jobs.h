/* The parts of file requests that block. Each fills in what its reply needs. */
#ifndef SKEIN_WORKER_WRITE_FILE_JOBS_H
#define SKEIN_WORKER_WRITE_FILE_JOBS_H

#include "skein/rpc.h"
#include "worker/source/site/site.h"

typedef struct {
    sk_arena *arena;
    const sk_source_site *site;
    sk_file_request request;
    sk_file_reply reply;
    struct evbuffer *bytes; /* READ: the piece to send. COPY: the piece that has come */
    const char *partial;    /* COPY: NULL, or the file so far */
} sk_file_job;

/* Any request but a COPY. */
void sk_file_job_run(sk_file_job *job);
/* A COPY: stores a piece, and moves the request's offset past it. After the last, checks the file and names
 * it. */
void sk_file_job_store(sk_file_job *job);

#endif
