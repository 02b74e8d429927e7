#include "coordinator/catalog/model/merge.h"

#include <string.h>

typedef struct {
    sk_catalog_state *target;
    const sk_catalog_state *base;
    sk_table_reads reads;
    sk_error *error;
    bool failed;

    sk_table_version *table; /* whose files are being merged */
} merger;

static void conflict(merger *self, const char *kind, const char *name, const char *what) {
    if (self->failed)
        return;
    self->failed = true;
    sk_fail(self->error, SK_STATE_SERIALIZATION, "%s \"%s\" was %s by a concurrent transaction", kind, name,
            what);
    sk_hint(self->error, "Nothing was changed. Run the statement or the transaction again.");
}

/* Only its name counts: who holds a file changes outside of transactions. */
static void merge_file(void *context, const void *before, const void *after) {
    merger *self = context;
    const char *name = ((const sk_item *)(after ? after : before))->key;
    if (before && !sk_map_get(self->table->files, name))
        conflict(self, "table", self->table->definition->name, "changed");
    sk_version_set_file(self->table, name, sk_item_retain(after));
}

static void merge_removal(merger *self, const sk_table_version *before, const sk_table_version *now) {
    SK_EACH (read, self->reads)
        if (read->table == before->id && read->revision != now->revision)
            conflict(self, "table", before->definition->name, "changed");
    sk_state_remove_table(self->target, before->id);
}

static void merge_table(void *context, const void *old, const void *new) {
    static _Atomic uint64_t last_revision;
    merger *self = context;
    const sk_table_version *before = old;
    const sk_table_version *after = new;
    const sk_table_version *now = before ? sk_state_table_by_id(self->target, before->id) : NULL;
    if (before && (!now || now->definition != before->definition)) {
        conflict(self, "table", before->definition->name, now ? "altered" : "dropped or replaced");
    } else if (!after) {
        merge_removal(self, before, now);
    } else {
        self->table = sk_version_edit(before == now ? after : now);
        self->table->revision = ++last_revision;
        sk_version_define(self->table, after->definition);
        if (before != now)
            sk_map_compare(before->files, after->files, merge_file, self);
        sk_state_put_table(self->target, self->table);
    }
}

static void merge_object(void *context, const void *before, const void *after) {
    merger *self = context;
    const sk_catalog_object *object = after ? after : before;
    /* Statistics never conflict. The last ones stay, unless their table has gone meanwhile. */
    if (strcmp(object->kind, SK_OBJECT_STATISTICS) == 0)
        after = sk_map_get(self->target->tables, object->name) ? after : NULL;
    else if (sk_map_get(self->target->objects, object->item.key) != before)
        conflict(self, object->kind, object->name, before ? "changed" : "created");
    if (after)
        sk_map_put(&self->target->objects, sk_item_retain(after));
    else
        sk_map_remove(&self->target->objects, object->item.key);
}

/* The table that has a name in the target must be the one that had it in the base, if any did. */
static void check_name(merger *self, const char *schema, const char *name) {
    const sk_table_version *was = sk_state_table(self->base, SK_SOURCE_WRITTEN, schema, name);
    const sk_table_version *is = sk_state_table(self->target, SK_SOURCE_WRITTEN, schema, name);
    if (is && (!was || was->id != is->id))
        conflict(self, "table", name, was ? "dropped or replaced" : "created");
    if (sk_state_object(self->target, SK_OBJECT_VIEW, schema, name) &&
        !sk_state_object(self->base, SK_OBJECT_VIEW, schema, name))
        conflict(self, SK_OBJECT_VIEW, name, "created");
}

static void check_table_name(void *context, const void *old, const void *new) {
    const sk_table_version *before = old;
    const sk_table_version *after = new;
    if (after && (!before || before->definition != after->definition))
        check_name(context, after->definition->schema, after->definition->name);
}

static void check_object_name(void *context, const void *before, const void *after) {
    const sk_catalog_object *object = after;
    if (!before && strcmp(object->kind, SK_OBJECT_VIEW) == 0)
        check_name(context, object->schema, object->name);
}

static void check_reads(merger *self) {
    SK_EACH (read, self->reads) {
        const sk_table_version *was = sk_state_table_by_id(self->base, read->table);
        const sk_table_version *is = sk_state_table_by_id(self->target, read->table);
        if (read->strict && was && (!is || is->revision != read->revision))
            conflict(self, "table", was->definition->name, "changed");
    }
}

bool sk_state_merge(sk_catalog_state *target, const sk_catalog_state *base, const sk_catalog_state *changed,
                    sk_table_reads reads, sk_error *error) {
    merger self = {target, base, reads, error};
    check_reads(&self);
    sk_map_compare(base->tables, changed->tables, check_table_name, &self);
    sk_map_compare(base->objects, changed->objects, check_object_name, &self);
    sk_map_compare(base->tables, changed->tables, merge_table, &self);
    sk_map_compare(base->objects, changed->objects, merge_object, &self);
    return !self.failed;
}
