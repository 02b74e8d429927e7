/*
 * A file of a table: one relative path, with each copy of it that workers hold. A table of a database, and an
 * object in a store, are files in this sense too.
 */
#ifndef SKEIN_CATALOG_MODEL_FILE_H
#define SKEIN_CATALOG_MODEL_FILE_H

#include "coordinator/catalog/model/description.h"

/* Stands for every worker, as the holder of a file that any can read. */
#define SK_ANY_WORKER 0
/* What the name of a table of a database begins with, as no relative path does. */
#define SK_DATABASE_PREFIX "/"

typedef enum {
    SK_HOLDER_PRESENT,
    SK_HOLDER_MISSING, /* the worker should have the file and does not, and nobody has said that it is gone */
    SK_HOLDER_ACCEPTED, /* of an unreachable path: ACCEPT WORKER has said that nothing is expected there */
} sk_holder_state;

typedef struct {
    uint32_t worker; /* sk_worker_record.id */
    sk_holder_state state;
} sk_holder;

/* Workers hold one copy if they see the very same file, as on a shared folder, and read it in the same way.
 */
typedef struct {
    const char *stamp; /* changes when the content does; for a database, names the server */
    const char
        *identity; /* NULL, or what else must be equal, where the stamp is too weak to tell files apart */
    const char *reading; /* NULL, or stands for what else the description depends on: options, or a role */
    const char *digest;  /* NULL until the copies have had to be compared */
    uint64_t size;
    const sk_description *description; /* NULL until a worker has described it */
    SK_LIST(sk_holder) holders;        /* by id; none only for a written file whose holders were given up */
} sk_copy;

typedef enum {
    SK_FILE_PLAIN,
    SK_FILE_WRITTEN,     /* by Skein, so its copies are equal and share one description */
    SK_FILE_DATABASE,    /* its name is the table's identity, and it has a copy for each server */
    SK_FILE_UNREACHABLE, /* a link to nothing, or a folder that cannot be listed: rows may lie behind it */
} sk_file_kind;

/* As reports and the store spell them. */
extern const char *const sk_file_kind_names[];
bool sk_file_kind_parse(const char *name, sk_file_kind *kind) SK_CHECKED;

typedef struct {
    sk_item item; /* the key is its name */
    sk_file_kind kind;
    SK_LIST(sk_copy) copies;
} sk_file;

/* To change a file, change a draft of it and make a new file from that. A draft points into its original. */
sk_file sk_file_draft(sk_arena *arena, const sk_file *original);
sk_file sk_file_draft_new(const char *name, sk_file_kind kind);
/* NULL if no copy is left. */
const sk_file *sk_file_create(const sk_file *draft);

/* Makes the worker a holder of the copy equal to `model`, which is added if there is none. Returns that copy.
 */
sk_copy *sk_file_add_holder(sk_arena *arena, sk_file *draft, const sk_copy *model, sk_holder holder);
/* From every copy. A copy that is left without holders goes too, unless it is a written file's last. */
void sk_file_remove_holder(sk_file *draft, uint32_t worker);
void sk_file_set_holder_state(sk_file *draft, uint32_t worker, sk_holder_state state);

/* Whether they are the very same file; and are also read in the same way. */
bool sk_copies_have_one_content(const sk_copy *a, const sk_copy *b);
bool sk_copies_are_one(const sk_copy *a, const sk_copy *b);
/* The worker's entry, or NULL. The second takes a NULL file, and also gives the copy if `copy` is not NULL.
 */
const sk_holder *sk_copy_holder(const sk_copy *copy, uint32_t worker);
const sk_holder *sk_file_holder(const sk_file *file, uint32_t worker, const sk_copy **copy);
/* The first holder in that state, or NULL. */
const sk_holder *sk_copy_first_holder(const sk_copy *copy, sk_holder_state state);
const sk_holder *sk_file_first_holder(const sk_file *file, sk_holder_state state);

#endif
