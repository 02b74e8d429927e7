/*
 * Files of one shape are read by one call, and their deleted positions are dropped by a function. Equality
 * deletes are an anti join for each set of keys, on which every row carries its file's sequence number and
 * partition:
 *
 *   SELECT c0 FROM (SELECT ... AS c0, ... AS k7, ... AS sequence, ... AS partition FROM ...) AS live
 *   ANTI JOIN (...) AS gone0 ON gone0.sequence > live.sequence AND gone0.k7 IS NOT DISTINCT FROM live.k7
 */
#include "worker/source/lake/scan.h"

#include "worker/source/lake/deletes.h"
#include "worker/source/lake/projection.h"
#include "worker/source/parquet/parquet.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *alias;
    const json_t *field;
    bool key; /* of equality deletes: the field is the innermost of a chain of structs */
} output;

typedef struct {
    SK_LIST(output) outputs;
    bool deletes; /* the files are equality deletes */
    bool joined;  /* add `sequence` and `partition` */
} selection;

typedef SK_LIST(sk_lake_pieces) piece_groups;

typedef struct {
    sk_lake_reader reader;
    const sk_lake_site *site;
    json_t *locators; /* owns them */
    sk_lake_pieces files;
} scan_writer;

/* ---- Files ---- */

static bool gather_files(scan_writer *writer, const sk_relation *scan, sk_error *error) {
    sk_arena *arena = writer->reader.arena;
    const char *current = NULL;
    sk_lake_piece *last = NULL;
    SK_EACH (range, scan->ranges) {
        if (!last || last->end != range->first || strcmp(current, range->locator) != 0) {
            json_t *locator = json_loads(current = range->locator, 0, NULL);
            json_array_append_new(writer->locators, locator);
            if (!sk_member_text(locator, "location"))
                return sk_fail(error, SK_STATE_PROTOCOL, "a locator is malformed");
            last = SK_NEW(arena, sk_lake_piece);
            *last = (sk_lake_piece){locator, sk_member_text(locator, "partition"), range->first};
            SK_PUSH(arena, writer->files, last);
        }
        last->end = range->first + range->length;
    }
    /* The last range is open, so that a wrong count in the table's metadata loses no rows. */
    SK_EACH (file, writer->files)
        if ((*file)->end >= sk_member_count((*file)->json, "rows"))
            (*file)->end = 0;
    return true;
}

static bool open_files(const sk_lake_reader *reader, sk_lake_pieces files, const selection *selected,
                       sk_error *error) {
    sk_needs needs = {0};
    bool by_id = strcmp(sk_member_text(reader->detail, "match") ?: "", "name") != 0;
    SK_EACH (wanted, selected->outputs) {
        size_t index;
        const json_t *name;
        json_array_foreach (json_object_get(wanted->field, "names"), index, name)
            SK_PUSH(reader->arena, needs.columns, json_string_value(name) ?: "");
        if (by_id)
            SK_PUSH(reader->arena, needs.field_ids, (uint32_t)sk_member_count(wanted->field, "id"));
    }
    return sk_lake_open_pieces(reader, files, needs, error);
}

static piece_groups group_by(sk_arena *arena, sk_lake_pieces pieces,
                             const char *(*key_of)(sk_arena *arena, const sk_lake_piece *piece)) {
    piece_groups groups = {0};
    json_t *positions = json_object();
    SK_EACH (piece, pieces) {
        const char *key = key_of(arena, *piece);
        if (!json_object_get(positions, key)) {
            json_object_set_new(positions, key, json_integer((json_int_t)groups.count));
            SK_PUSH(arena, groups, (sk_lake_pieces){0});
        }
        sk_lake_pieces *group = &groups.items[sk_member_count(positions, key)];
        SK_PUSH(arena, *group, *piece);
    }
    json_decref(positions);
    return groups;
}

/* ---- SQL ---- */

static const char *branch_key(sk_arena *arena, const sk_lake_piece *piece) {
    return sk_arena_format(arena, "%s %d %" PRIu64 " %" PRIu64, piece->shape, piece->deleted != NULL,
                           piece->first, piece->end);
}

static void add_join_columns(sk_arena *arena, sk_lake_pieces group, sk_buffer *sql) {
    const char **sequences = SK_NEW_ARRAY(arena, const char *, group.count);
    const char **partitions = SK_NEW_ARRAY(arena, const char *, group.count);
    for (size_t i = 0; i < group.count; i++) {
        const json_t *sequence = json_object_get(group.items[i]->json, "sequence");
        sequences[i] = sequence ? sk_arena_format(arena, "%lld", json_integer_value(sequence)) : NULL;
        partitions[i] = group.items[i]->partition;
    }
    sk_buffer_format(sql, ", %s AS sequence, %s AS partition",
                     sk_lake_per_file(arena, group, sequences, "BIGINT"),
                     sk_lake_per_file(arena, group, partitions, "VARCHAR"));
}

static bool add_outputs(const sk_lake_reader *reader, sk_lake_pieces group, const selection *selected,
                        sk_buffer *sql, sk_error *error) {
    sk_buffer_add_text(sql, selected->outputs.count ? "SELECT " : "SELECT true AS present");
    SK_EACH (wanted, selected->outputs) {
        const char *value = sk_lake_project(reader, group, wanted->field, selected->deletes, error);
        if (!value)
            return false;
        const json_t *field = wanted->field;
        while (wanted->key && (field = json_array_get(json_object_get(field, "children"), 0)))
            value = sk_arena_format(reader->arena, "struct_extract_at(%s, 1)", value);
        sk_buffer_format(sql, "%s%s AS %s", wanted == selected->outputs.items ? "" : ", ", value,
                         wanted->alias);
    }
    if (selected->joined)
        add_join_columns(reader->arena, group, sql);
    return true;
}

static void add_row_filters(const scan_writer *writer, sk_lake_pieces group, sk_buffer *sql) {
    const sk_lake_piece *model = group.items[0];
    sk_buffer_add_text(sql, " WHERE true");
    if (model->first > 0)
        sk_buffer_format(sql, " AND part.file_row_number >= %" PRIu64, model->first);
    if (model->end > 0)
        sk_buffer_format(sql, " AND part.file_row_number < %" PRIu64, model->end);
    if (!model->deleted)
        return;
    roaring_bitmap_t **deleted = SK_NEW_ARRAY(writer->reader.arena, roaring_bitmap_t *, group.count);
    for (size_t i = 0; i < group.count; i++) {
        deleted[i] = group.items[i]->deleted;
        group.items[i]->deleted = NULL;
    }
    sk_buffer_format(sql, " AND skein_keeps(%" PRIu64 "::UBIGINT, part.file_index, part.file_row_number)",
                     sk_masks_add(writer->site->masks, writer->site->query, deleted, group.count));
}

/* Naming the files' columns by position also uncovers file_index and file_row_number if a column is so named.
 */
static bool add_branch(const scan_writer *writer, sk_lake_pieces group, const selection *selected,
                       sk_buffer *sql, sk_error *error) {
    if (!add_outputs(&writer->reader, group, selected, sql, error))
        return false;
    sk_buffer_add_text(sql, " FROM ");
    sk_parquet_begin_read(sk_lake_paths(writer->reader.arena, group), sql);
    sk_buffer_add_text(sql, ") AS part(p0");
    for (size_t i = 1; i < group.items[0]->row->children.count; i++)
        sk_buffer_format(sql, ", p%zu", i);
    sk_buffer_add_text(sql, ")");
    add_row_filters(writer, group, sql);
    return true;
}

static bool add_rows(const scan_writer *writer, sk_lake_pieces files, const selection *selected,
                     sk_buffer *sql, sk_error *error) {
    sk_arena *arena = writer->reader.arena;
    if (!sk_lake_read_schemas(&writer->reader, files, error))
        return false;
    piece_groups groups = group_by(arena, files, branch_key);
    sk_texts branches = {0};
    SK_EACH (group, groups) {
        sk_buffer branch = {0};
        bool ok = add_branch(writer, *group, selected, &branch, error);
        SK_PUSH(arena, branches, sk_buffer_finish(&branch, arena));
        if (!ok)
            return false;
    }
    sk_add_union(branches.items, branches.count, sql);
    return true;
}

/* ---- Equality deletes ---- */

static const char *join_key(sk_arena *arena, const sk_lake_piece *deletes) {
    char *keys = json_dumps(json_object_get(deletes->json, "keys"), JSON_COMPACT);
    const char *key = sk_arena_format(arena, "%s %d", keys ?: "", *deletes->partition != 0);
    free(keys);
    return key;
}

static void select_keys(const sk_lake_reader *reader, const sk_lake_piece *deletes, selection *selected) {
    size_t index;
    const json_t *id;
    json_array_foreach (json_object_get(deletes->json, "keys"), index, id) {
        const char *alias =
            sk_arena_format(reader->arena, "k%llu", (unsigned long long)json_integer_value(id));
        bool known = false;
        SK_EACH (other, selected->outputs)
            known |= strcmp(other->alias, alias) == 0;
        const json_t *field = json_object_get(json_object_get(reader->detail, "keys"), alias + 1);
        if (!known)
            SK_PUSH(reader->arena, selected->outputs, (output){alias, field, true});
    }
    selected->joined = true;
}

static bool add_anti_join(const scan_writer *writer, sk_lake_pieces deletes, size_t number, sk_buffer *sql,
                          sk_error *error) {
    selection keys = {.deletes = true};
    select_keys(&writer->reader, deletes.items[0], &keys);
    sk_buffer_add_text(sql, " ANTI JOIN ");
    if (!open_files(&writer->reader, deletes, &keys, error) || !add_rows(writer, deletes, &keys, sql, error))
        return false;
    const char *gone = sk_arena_format(writer->reader.arena, "gone%zu", number);
    sk_buffer_format(sql, " AS %s ON %s.sequence > live.sequence", gone, gone);
    if (*deletes.items[0]->partition)
        sk_buffer_format(sql, " AND %s.partition = live.partition", gone);
    SK_EACH (key, keys.outputs)
        sk_buffer_format(sql, " AND %s.%s IS NOT DISTINCT FROM live.%s", gone, key->alias, key->alias);
    return true;
}

static bool add_scan(scan_writer *writer, const sk_relation *scan, sk_buffer *sql, sk_error *error) {
    const sk_lake_reader *reader = &writer->reader;
    selection selected = {0};
    for (size_t i = 0; i < scan->columns.count; i++) {
        const json_t *field =
            json_object_get(json_object_get(reader->detail, "columns"), scan->columns.items[i].name);
        if (!field)
            return sk_fail(error, SK_STATE_PROTOCOL, "the scan has no column \"%s\"",
                           scan->columns.items[i].name);
        SK_PUSH(reader->arena, selected.outputs, (output){sk_arena_format(reader->arena, "c%zu", i), field});
    }
    piece_groups joins = group_by(reader->arena, sk_lake_equality_deletes(reader, writer->files), join_key);
    SK_EACH (join, joins)
        select_keys(reader, join->items[0], &selected);
    if (!open_files(reader, writer->files, &selected, error) ||
        !sk_lake_read_positions(reader, writer->files, error))
        return false;
    if (joins.count == 0)
        return add_rows(writer, writer->files, &selected, sql, error);

    sk_buffer_add_text(sql, scan->columns.count ? "(SELECT live.c0" : "(SELECT true AS present");
    for (size_t i = 1; i < scan->columns.count; i++)
        sk_buffer_format(sql, ", live.c%zu", i);
    sk_buffer_add_text(sql, " FROM ");
    bool ok = add_rows(writer, writer->files, &selected, sql, error);
    sk_buffer_add_text(sql, " AS live");
    for (size_t i = 0; ok && i < joins.count; i++)
        ok = add_anti_join(writer, joins.items[i], i, sql, error);
    sk_buffer_add_text(sql, ")");
    return ok;
}

bool sk_lake_add_scan(const sk_lake_site *site, const json_t *detail, const sk_relation *scan, sk_buffer *sql,
                      sk_error *error) {
    scan_writer writer = {{sk_arena_create(), NULL, site->lease, site->data, detail}, site, json_array()};
    bool ok = (duckdb_connect(site->database, &writer.reader.connection) == DuckDBSuccess ||
               sk_fail(error, SK_STATE_INTERNAL, "cannot connect to the engine")) &&
              gather_files(&writer, scan, error) && add_scan(&writer, scan, sql, error);
    if (!ok)
        sk_fail_as(error, error->kind, error->sqlstate, "table \"%s\" cannot be read: %s", scan->table,
                   error->message);
    SK_EACH (file, writer.files)
        if ((*file)->deleted)
            roaring_bitmap_free((*file)->deleted);
    duckdb_disconnect(&writer.reader.connection);
    json_decref(writer.locators);
    sk_arena_destroy(writer.reader.arena);
    return ok;
}
