#include "coordinator/catalog/model/splits.h"

#include "coordinator/catalog/model/columns.h"
#include "skein/buffer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    SECONDS_A_DAY = 86400
};

typedef struct {
    sk_arena *arena;
    const sk_cluster *cluster;
    const sk_table_version *version;
    const sk_split_filter *filter;
    sk_split_list splits;

    uint32_t *index_of; /* by a worker's id: one more than its index in the cluster, or 0 */
    uint32_t id_limit;
    sk_numbers everyone;
    sk_numbers holders;      /* of the file at hand */
    sk_numbers last_holders; /* neighbours mostly have the same, and then share the list */
    const char **constants;  /* scratch, like `bounds`: one for each column */
    sk_bounds *bounds;
    sk_buffer locator;
} lister;

static void index_workers(lister *self) {
    SK_EACH (member, self->cluster->workers)
        self->id_limit = SK_MAX(self->id_limit, member->id + 1);
    self->index_of = SK_NEW_ARRAY(self->arena, uint32_t, self->id_limit);
    for (uint32_t i = 0; i < self->cluster->workers.count; i++) {
        self->index_of[self->cluster->workers.items[i].id] = i + 1;
        SK_PUSH(self->arena, self->everyone, i);
    }
}

static int compare_numbers(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

static sk_numbers list_holders(lister *self, sk_shard shard) {
    self->holders.count = 0;
    for (const sk_copy *copy = shard.copies; copy != shard.copies + shard.count; copy++) {
        SK_EACH (holder, copy->holders) {
            if (holder->state != SK_HOLDER_PRESENT || (shard.only && holder != shard.only))
                continue;
            if (holder->worker < self->id_limit && self->index_of[holder->worker])
                SK_PUSH(self->arena, self->holders, self->index_of[holder->worker] - 1);
        }
    }
    sk_numbers holders = self->holders;
    if (holders.count == 0)
        return holders;
    qsort(holders.items, holders.count, sizeof *holders.items, compare_numbers);
    if (holders.count != self->last_holders.count ||
        memcmp(holders.items, self->last_holders.items, holders.count * sizeof *holders.items) != 0)
        self->last_holders = SK_CLONE(self->arena, holders);
    return self->last_holders;
}

static const char *name_of(const sk_file *file, const sk_description *description) {
    return description->label ? description->label : file->item.key;
}

/* See skein/report.h. It is written as text, since a scan may need hundreds of thousands. */
static const char *make_locator(lister *self, const sk_file *file, sk_shard shard,
                                const sk_shape_mapping *mapping) {
    const sk_description *description = shard.copies->description;
    const sk_file_range *last = &description->ranges[description->range_count - 1];
    sk_buffer *text = &self->locator;
    text->size = 0;
    sk_buffer_add(text, description->opaque, strlen(description->opaque) - 1);
    sk_buffer_add_text(text, ",\"name\":");
    sk_json_add(text, json_string(name_of(file, description)));
    sk_buffer_format(text, ",\"shape\":\"%s\",\"length\":%" PRIu64 ",\"size\":%" PRIu64 ",\"differs\":%s",
                     description->shape->item.key, last->first + last->length, shard.copies->size,
                     mapping->differs);
    for (size_t i = 0; file->kind != SK_FILE_DATABASE && i < shard.count; i++) {
        sk_buffer_add_text(text, i ? "," : ",\"stamps\":[");
        sk_json_add(text, json_string(shard.copies[i].stamp));
        sk_buffer_add_text(text, i + 1 == shard.count ? "]" : "");
    }
    sk_buffer_add_text(text, "}");
    return sk_arena_text_n(self->arena, text->data, text->size);
}

static const char *const *find_constants(lister *self, const sk_description *description,
                                         const sk_shape_mapping *mapping) {
    for (size_t i = 0; i < self->version->columns->spelled.count; i++) {
        const char *key =
            mapping->sources[i].folder ? mapping->sources[i].folder : mapping->sources[i].partition;
        self->constants[i] = NULL;
        for (size_t value = 0; key && value < description->value_count; value++)
            if (strcmp(description->values[value].column, key) == 0)
                self->constants[i] = description->values[value].text;
    }
    return description->value_count ? self->constants : NULL;
}

static sk_bounds bound_constant(const char *text, const sk_type *type) {
    struct tm date = {0};
    bool is_date = type->kind == SK_KIND_DATE;
    if (!text || (is_date && !strptime(text, "%Y-%m-%d", &date)))
        return (sk_bounds){.has_nulls = true};
    int64_t value = is_date ? timegm(&date) / SECONDS_A_DAY : strtoll(text, NULL, 10);
    return (sk_bounds){true, false, value, value};
}

static int compare_columns(const void *position, const void *bounds) {
    return compare_numbers(position, &((const sk_column_bounds *)bounds)->column);
}

static sk_bounds bound_stored(const sk_file_range *range, const sk_column_source *source) {
    uint32_t position = (uint32_t)source->position;
    bool bounded = source->bounded;
    const sk_column_bounds *found =
        bsearch(&position, range->bounds, range->bound_count, sizeof *found, compare_columns);
    return found ? (sk_bounds){found->known && bounded,
                               found->has_nulls || !bounded,
                               found->least,
                               found->greatest,
                               found->distinct,
                               source->spanned ? found->span : NULL}
                 : (sk_bounds){.has_nulls = true};
}

/* Its constants and bounds are the lister's scratch. */
static sk_split sketch_split(lister *self, sk_split split, const sk_file_range *range,
                             const sk_shape_mapping *mapping) {
    sk_schema_columns columns = self->version->columns->schema.columns;
    split.first = range->first;
    split.length = range->length;
    split.rows = range->rows;
    split.bytes = range->bytes;
    split.bounds = range->bound_count || split.constants ? self->bounds : NULL;
    for (size_t i = 0; split.bounds && i < columns.count; i++) {
        const sk_column_source *source = &mapping->sources[i];
        if (source->position < 0 || (source->folder && !source->bounded))
            self->bounds[i] = (sk_bounds){.has_nulls = true};
        else if (source->folder)
            self->bounds[i] = bound_constant(self->constants[i], columns.items[i].type);
        else
            self->bounds[i] = bound_stored(range, source);
    }
    return split;
}

static bool may_match(lister *self, sk_split common, const sk_description *description,
                      const sk_shape_mapping *mapping) {
    for (size_t i = 0; i < description->range_count; i++) {
        if (!self->filter)
            return true;
        sk_split split = sketch_split(self, common, &description->ranges[i], mapping);
        if (self->filter->may_match(self->filter->context, &split))
            return true;
    }
    return false;
}

static void list_shard(lister *self, const sk_file *file, sk_shard shard) {
    const sk_description *description = shard.copies->description;
    if (description->range_count == 0)
        return;
    const sk_shape_mapping *mapping = sk_columns_mapping(self->version->columns, description->shape);
    size_t width = self->version->columns->spelled.count;
    sk_split common = {.name = name_of(file, description),
                       .constants = find_constants(self, description, mapping)};
    if (!may_match(self, common, description, mapping))
        return;
    common.bucketed = description->bucketed;
    common.bucket = description->bucket;
    common.locator = make_locator(self, file, shard, mapping);
    common.anywhere = sk_copy_holder(shard.copies, SK_ANY_WORKER) != NULL;
    common.workers = common.anywhere ? self->everyone : list_holders(self, shard);
    if (common.constants)
        common.constants = sk_arena_copy(self->arena, common.constants, width * sizeof *common.constants);
    for (size_t i = 0; i < description->range_count; i++) {
        sk_split split = sketch_split(self, common, &description->ranges[i], mapping);
        if (split.bounds)
            split.bounds = sk_arena_copy(self->arena, split.bounds, width * sizeof *split.bounds);
        SK_PUSH(self->arena, self->splits, split);
    }
}

static void list_file(void *context, const void *item) {
    lister *self = context;
    sk_placement placement = self->version->definition->placement;
    if (sk_file_judge(item, placement).kind != SK_VERDICT_READY)
        return;
    for (sk_shard shard = {0}; sk_file_next_shard(item, placement, &shard);)
        list_shard(self, item, shard);
}

static sk_split_list list_splits(const sk_cluster *cluster, const sk_table *table,
                                 const sk_split_filter *filter, sk_arena *arena) {
    const sk_table_version *version = table->version;
    size_t width = version->columns->spelled.count;
    lister self = {arena,
                   cluster,
                   version,
                   filter,
                   .constants = SK_NEW_ARRAY(arena, const char *, width),
                   .bounds = SK_NEW_ARRAY(arena, sk_bounds, width)};
    if (table->problem)
        return self.splits;
    index_workers(&self);
    sk_map_visit(version->files, list_file, &self);
    sk_buffer_free(&self.locator);
    return self.splits;
}

static bool is_lake(const sk_table_version *version) {
    const sk_file *only = version->files.count == 1 ? sk_map_after(version->files, NULL) : NULL;
    return only && only->copies.items->description && only->copies.items->description->lake;
}

sk_table sk_version_table(const sk_table_version *version) {
    return (sk_table){.schema = version->definition->schema,
                      .name = version->definition->name,
                      .id = version->id,
                      .columns = version->columns->spelled,
                      .notices = version->columns->notices,
                      .buckets = version->columns->buckets,
                      .bucket_columns = version->columns->bucket_columns,
                      .rows = version->rows,
                      .bytes = version->bytes,
                      .split_count = version->splits,
                      .replica_files = (uint32_t)version->replicated_files,
                      .list_splits = list_splits,
                      .lake = is_lake(version),
                      .version = version};
}

const sk_table_version *sk_table_version_of(const sk_table *table) {
    return table->list_splits == list_splits ? table->version : NULL;
}
