/*
 * Keeps a listing of a worker's folders up to date at the cost of what changes: by the kernel's notices where
 * there are any, and otherwise by polling. It reads no file. One thread uses it at a time, and all of it
 * blocks.
 */
#ifndef SKEIN_WORKER_SOURCE_FOLDER_LISTER_H
#define SKEIN_WORKER_SOURCE_FOLDER_LISTER_H

#include "worker/source/folder/entries.h"

typedef struct sk_lister sk_lister;

/* `notices` is a non-blocking inotify descriptor, or -1. It and the folders must outlive the lister. */
sk_lister *sk_lister_create(const sk_folders *folders, int notices);
void sk_lister_destroy(sk_lister *lister);

/* Takes in the kernel's notices. The first call lists everything. */
void sk_lister_catch_up(sk_lister *lister);
/* Looks at the folders that the kernel is silent on, and at a few more paths in turn. */
void sk_lister_poll(sk_lister *lister);
/* Does what a `look` of skein/report.h asks. */
void sk_lister_look(sk_lister *lister, const json_t *look);

/*
 * Moves what has changed into `entries`, and sets the members `complete` and `folder` of `listing` where they
 * are needed. The listing is complete if that is asked for, or if the changes alone would mislead.
 */
void sk_lister_report(sk_lister *lister, bool complete, sk_entries *entries, json_t *listing);

#endif
