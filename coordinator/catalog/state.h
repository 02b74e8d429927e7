/*
 * What the catalog keeps in the state folder. Each file is JSON with a `version`, and is replaced whole.
 *
 * catalog/workers/NAME.json: name, address, draining, report (see skein/report.h)
 * catalog/saved.json:
 *   owner     names this catalog's folder on the workers
 *   tables{}  by folded name: name, id, columns, and files: parts with their `columns` and their `worker`
 *   views{}   by folded name: name, sql, and reads{}: as keys, the folded names that it reads
 *
 * All of these block. A NULL state stands for no state folder: it loads as empty and stores nothing.
 */
#ifndef SKEIN_COORDINATOR_CATALOG_STATE_H
#define SKEIN_COORDINATOR_CATALOG_STATE_H

#include "skein/error.h"

#include <jansson.h>

typedef struct sk_state sk_state;

/* Locks the folder against other coordinators. */
sk_state *sk_state_open(const char *folder, sk_error *error);
void sk_state_close(sk_state *state);

/* New references: the saved work, made and stored if there is none yet; and a list of the workers' records.
 */
json_t *sk_state_load_saved(sk_state *state, sk_error *error);
json_t *sk_state_load_workers(sk_state *state, sk_error *error);

bool sk_state_store_saved(sk_state *state, const json_t *saved, sk_error *error) SK_CHECKED;
/* With a NULL record, forgets the worker. */
bool sk_state_store_worker(sk_state *state, const char *name, const json_t *record,
                           sk_error *error) SK_CHECKED;

/* Whether a file of a written table has all that taking a census relies on. */
bool sk_written_file_is_valid(const json_t *file);
/* Sixteen random hexadecimal digits. */
const char *sk_random_key(sk_arena *arena);

#endif
