/*
 * A transaction: changes to written tables and objects, stacked on a snapshot, that commit together or not at
 * all. Use it on the loop. It ends with exactly one commit or abort, which frees it.
 *
 * A commit fails with 40001 if, since the transaction's snapshot, another has
 * - dropped or redefined a table that it changes, or removed a file that it removes;
 * - changed a table that it has read and then drops or replaces;
 * - changed an object that it changes, or taken a name that it takes.
 * Appends therefore never conflict with one another.
 */
#ifndef SKEIN_CATALOG_TRANSACTION_H
#define SKEIN_CATALOG_TRANSACTION_H

#include "coordinator/catalog/catalog.h"

typedef struct sk_transaction sk_transaction;

/* On a snapshot that is not private, which it retains. */
sk_transaction *sk_transaction_begin(sk_catalog *catalog, const sk_cluster *snapshot);
void sk_transaction_commit(sk_transaction *transaction, sk_change_done done, void *context);
void sk_transaction_abort(sk_transaction *transaction);

/*
 * The state with the transaction's changes, to read and to change: put edited versions, remove tables, put
 * and remove objects. Only tables of SK_SOURCE_WRITTEN may be changed.
 */
sk_catalog_state *sk_transaction_state(sk_transaction *transaction);
bool sk_transaction_has_changes(const sk_transaction *transaction);
/* A new reference to a snapshot of that state. */
const sk_cluster *sk_transaction_snapshot(sk_transaction *transaction);
/* The state that its changes are stacked on. */
const sk_catalog_state *sk_transaction_base(const sk_transaction *transaction);
/* Says that what it writes depends on the table's rows as they are now. If `strict`, any change to them
 * conflicts. */
void sk_transaction_note_read(sk_transaction *transaction, uint64_t table, bool strict);
/* The snapshots of its statements that first read a lake table, for later ones to read the same version. */
typedef SK_LIST(const sk_cluster *) sk_snapshots;
sk_snapshots sk_transaction_kept(const sk_transaction *transaction);
void sk_transaction_keep(sk_transaction *transaction, const sk_cluster *snapshot);
/* Moves the changes onto the newest snapshot. Fails as a commit would, and then changes nothing. */
bool sk_transaction_rebase(sk_transaction *transaction, sk_error *error) SK_CHECKED;

/* Savepoints nest: rolling back to one drops the later ones, and keeps it. */
size_t sk_transaction_savepoint(sk_transaction *transaction);
bool sk_transaction_roll_back_to(sk_transaction *transaction, size_t savepoint, sk_error *error) SK_CHECKED;

/*
 * The folder, relative to a worker's, for the files that the transaction writes. They are safe there until it
 * ends. Then those that no table lists are removed.
 */
const char *sk_transaction_destination(sk_transaction *transaction);
/* The same, or NULL if that has never been asked for. */
const char *sk_transaction_folder(const sk_transaction *transaction);
/* Adds to a version being edited the files that a worker's task reported as sk_task_report.written. */
bool sk_transaction_add_files(sk_transaction *transaction, sk_table_version *version, const char *worker,
                              const char *written, sk_error *error) SK_CHECKED;

#endif
