/* The two services. Each runs on the calling thread until SIGTERM or SIGINT, and then shuts down cleanly. */
#ifndef SKEIN_SERVICES_H
#define SKEIN_SERVICES_H

#include "skein/error.h"

/* Every path may be NULL. */
typedef struct {
    const char *certificate; /* --tls-cert: for the client and HTTP ports */
    const char *key;         /* --tls-key */
    const char *secret_file; /* --secret-file: authenticates, and turns on TLS for, the cluster ports */
    bool allow_insecure;     /* --allow-insecure-network: listen beyond loopback without the above */
} sk_security_options;

/* --store [SCHEMA=]URL */
typedef struct {
    const char *schema;
    const char *url; /* with no slash at the end */
} sk_store_option;
typedef SK_LIST(sk_store_option) sk_store_options;

typedef struct {
    const char *listen;
    const char *cluster;
    const char *http;  /* NULL for no status page */
    const char *state; /* a folder or a postgresql:// URL; NULL to remember nothing */
    sk_texts placements;
    const char *iceberg_catalog; /* NULL, or the URL of a REST catalog */
    sk_store_options stores;
    const char *warehouse;           /* NULL, or a URL with no slash at the end */
    const char *dialect;             /* duckdb or postgres; NULL for duckdb */
    const char *transactions;        /* on, off, or NULL to follow the state */
    sk_texts export_folders;         /* --export-to */
    uint32_t merge_seconds;          /* 0 for no merging in the background */
    uint32_t max_queries;            /* --max-queries, running at once; 0 for the default */
    uint32_t max_connections;        /* --max-connections; 0 for the default */
    uint64_t query_log_bytes;        /* --query-log-size */
    uint64_t query_log_milliseconds; /* --query-log-age */
    sk_security_options security;
    /* If not NULL, called once all ports listen, with their real HOST:PORT (port 0 picks a free one). */
    void (*listening)(void *context, const char *listen, const char *cluster, const char *http);
    void *context;
    struct sk_state_store *elected; /* the service sets it, while it leads on a state in PostgreSQL */
} sk_coordinator_options;

bool sk_coordinator_run(const sk_coordinator_options *options, sk_error *error) SK_CHECKED;

/* Adds a user to a state, or changes the password; a NULL password removes the user. */
bool sk_users_set(const char *state, const char *user, const char *password, sk_error *error) SK_CHECKED;

/* Copies a state, whose coordinator may be running, to a folder that is new or empty. */
bool sk_state_back_up(const char *state, const char *destination, sk_error *error) SK_CHECKED;
/* Copies a state folder that is not in use into a database that has none. */
bool sk_state_move(const char *folder, const char *url, sk_error *error) SK_CHECKED;

typedef struct {
    const char *name;
    const char *data;
    sk_texts coordinators; /* it joins whichever leads */
    const char *listen;    /* NULL for a free port on the interface that reaches the coordinator */
    const char *advertise; /* NULL for the address that it listens on */
    uint32_t threads;      /* 0 for the machine's cores */
    uint64_t memory;       /* 0 to follow the machine or its cgroup */
    const char *spill;     /* NULL for the temporary folder */
    const char *cache;     /* NULL to keep a store's objects only while the worker runs */
    uint64_t cache_size;   /* 0 for the default */
    bool no_page_cache;
    sk_texts postgres;
    sk_security_options security;
} sk_worker_options;

bool sk_worker_run(const sk_worker_options *options, sk_error *error) SK_CHECKED;

#endif
