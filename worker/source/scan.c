/*
 * The SQL of a scan. It is kept as close to a plain read_parquet as the ranges allow, since DuckDB pushes
 * neither filters nor join filters through a cast, and pays for every branch of a UNION ALL.
 */
#include "worker/source/site/site.h"

#include "skein/write.h"
#include "worker/source/folder/conversion.h"
#include "worker/source/folder/formats.h"
#include "worker/source/object/located.h"
#include "worker/source/parquet/parquet.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The ranges of one part that the scan reads. */
typedef struct {
    const json_t *locator;
    const sk_file_format *format; /* NULL for another kind of source */
    const char *path;
    SK_LIST(sk_scan_range) ranges;
} part_scan;
typedef SK_LIST(const part_scan *) part_group;

typedef struct {
    sk_arena *arena;
    const sk_source_site *site;
    const sk_relation *scan;
    json_t *locators; /* owns them */
    SK_LIST(part_scan) parts;
    sk_texts branches;
} scan_writer;

static bool has_stamp(const json_t *locator, const char *stamp) {
    size_t index;
    const json_t *known;
    json_array_foreach (json_object_get(locator, "stamps"), index, known)
        if (json_is_string(known) && strcmp(json_string_value(known), stamp) == 0)
            return true;
    return false;
}

static bool find_file(scan_writer *writer, part_scan *part, sk_error *error) {
    const sk_folders *folders = &writer->site->folders;
    const char *name = sk_member_text(part->locator, "name");
    const char *fate = "is gone";
    struct stat status;
    part->path = sk_part_path(writer->arena, folders, name);
    if (part->path && stat(part->path, &status) == 0) {
        if (has_stamp(part->locator, sk_file_stamp(writer->arena, &status)))
            return true;
        fate = "changed while the query ran";
    }
    return sk_fail_as(error, SK_ERROR_STALE, SK_STATE_IO, "file \"%s\" of table \"%s\" on worker %s %s", name,
                      writer->scan->table, writer->site->worker, fate);
}

static bool begin_part(scan_writer *writer, const char *text, sk_error *error) {
    json_t *locator = json_loads(text, JSON_DISABLE_EOF_CHECK, NULL); /* the rows of a COPY follow theirs */
    json_array_append_new(writer->locators, locator);
    const char *source = sk_member_text(locator, "source");
    if (!source || !sk_member_text(locator, "name") || !sk_member_text(locator, "shape"))
        return sk_fail(error, SK_STATE_PROTOCOL, "a scan of table \"%s\" has a malformed locator",
                       writer->scan->table);
    part_scan part = {locator, sk_file_format_named(source)};
    if (part.format && !sk_is_object_part(locator) && !find_file(writer, &part, error))
        return false;
    SK_PUSH(writer->arena, writer->parts, part);
    return true;
}

/* Groups the ranges by part, merges those that touch, and checks that each file is as it was reported. */
static bool gather_parts(scan_writer *writer, sk_error *error) {
    const char *current = NULL;
    SK_EACH (range, writer->scan->ranges) {
        if (!current || (current != range->locator && strcmp(current, range->locator) != 0)) {
            if (!begin_part(writer, range->locator, error))
                return false;
            current = range->locator;
        }
        part_scan *part = &writer->parts.items[writer->parts.count - 1];
        sk_scan_range *last = part->ranges.count ? &part->ranges.items[part->ranges.count - 1] : NULL;
        if (last && last->first + last->length == range->first) {
            last->length += range->length;
            last->rows += range->rows;
        } else {
            SK_PUSH(writer->arena, part->ranges, *range);
        }
    }
    return true;
}

/* NULL if the part has the column just as the table does. */
static const json_t *own_column(const part_scan *part, const sk_column *column) {
    return json_object_get(json_object_get(part->locator, "differs"), column->name);
}

static const char *folder_value(const part_scan *part, const char *name) {
    return sk_member_text(json_object_get(part->locator, "values"), name);
}

/* Opens the parts that are objects of a store, and has what the scan will read of them fetched ahead. */
static bool lease_objects(scan_writer *writer, uint64_t query, sk_error *error) {
    sk_lease *lease = NULL;
    SK_EACH (part, writer->parts) {
        if (!part->format || !sk_is_object_part(part->locator))
            continue;
        sk_relation read = {.ranges = {part->ranges.items, part->ranges.count}};
        SK_EACH (column, writer->scan->columns) {
            const json_t *own = own_column(part, column);
            sk_column stored = {own ? sk_member_text(own, "name") : column->name};
            if (stored.name && !sk_member_flag(own, "folder"))
                SK_PUSH(writer->arena, read.columns, stored);
        }
        lease = lease ? lease : sk_lease_of(writer->site->objects, query, writer->scan);
        part->path = sk_lease_part(lease, part->locator, &read, error);
        if (!part->path)
            return false;
    }
    return true;
}

static void add_literal_or_null(sk_buffer *sql, const char *text) {
    if (text)
        sk_buffer_add_literal(sql, text);
    else
        sk_buffer_add_text(sql, "NULL");
}

static void add_folder_column(part_group group, const char *name, const char *type, sk_buffer *sql) {
    const char *first = folder_value(group.items[0], name);
    bool varies = false;
    SK_EACH (part, group) {
        const char *value = folder_value(*part, name);
        varies |= value && first ? strcmp(value, first) != 0 : value != first;
    }
    sk_buffer_add_text(sql, varies ? "CAST([" : "CAST(");
    for (size_t i = 0; i < (varies ? group.count : 1); i++) {
        sk_buffer_add_text(sql, i ? ", " : "");
        add_literal_or_null(sql, folder_value(group.items[i], name));
    }
    sk_buffer_format(sql, varies ? "] AS %s[])[part.file_index::BIGINT + 1]" : " AS %s)", type);
}

static const char *qualified(sk_arena *arena, const char *name) {
    sk_buffer sql = {0};
    sk_buffer_add_text(&sql, "part.");
    sk_buffer_add_identifier(&sql, name);
    return sk_buffer_finish(&sql, arena);
}

/* See SK_COLUMN_FILE. A file with a column that hides DuckDB's own is read alone, and whole if need be. */
static void add_identity(part_group group, const json_t *own, sk_buffer *sql) {
    if (strcmp(sk_member_text(own, "identity"), "row") == 0) {
        sk_buffer_add_text(sql, sk_member_flag(own, "hidden") ? "row_number() OVER () - 1"
                                                              : "part.file_row_number");
        return;
    }
    for (size_t i = 0; i < group.count; i++)
        sk_buffer_format(sql, "%s%" PRId64, i ? ", " : "CAST([",
                         sk_file_key(sk_member_text(group.items[i]->locator, "name")));
    sk_buffer_format(sql, "] AS BIGINT[])[%s]", group.count > 1 ? "part.file_index::BIGINT + 1" : "1");
}

static void add_column(scan_writer *writer, part_group group, const sk_column *column, sk_buffer *sql) {
    const json_t *own = own_column(group.items[0], column);
    if (!own) {
        sk_buffer_add_text(sql, qualified(writer->arena, column->name));
    } else if (sk_member_flag(own, "folder")) {
        add_folder_column(group, sk_member_text(own, "name"), column->type, sql);
    } else if (sk_member_text(own, "identity")) {
        add_identity(group, own, sql);
    } else if (!sk_has_values(own, column)) {
        sk_buffer_add_text(sql, "CAST(");
        add_literal_or_null(sql, sk_member_text(own, "fill"));
        sk_buffer_format(sql, " AS %s)", column->type);
    } else {
        sk_add_conversion(writer->arena, group.items[0]->format, own, column,
                          qualified(writer->arena, sk_member_text(own, "name")), sql);
    }
}

static void add_select(scan_writer *writer, part_group group, sk_buffer *sql) {
    sk_columns columns = writer->scan->columns;
    sk_buffer_add_text(sql, columns.count ? "SELECT " : "SELECT true AS present");
    for (size_t i = 0; i < columns.count; i++) {
        if (group.count)
            add_column(writer, group, &columns.items[i], sql);
        else
            sk_buffer_format(sql, "CAST(NULL AS %s)", columns.items[i].type);
        sk_buffer_format(sql, " AS c%zu%s", i, i + 1 < columns.count ? ", " : "");
    }
}

/* DuckDB skips row groups by this, but also tests it on every row, so an end that is the file's is left out.
 */
static void add_row_filter(const part_scan *part, const sk_scan_range *range, sk_buffer *sql) {
    uint64_t last = range->first + range->length - 1;
    sk_buffer_add_text(sql, " WHERE part.file_row_number ");
    if (range->first == 0)
        sk_buffer_format(sql, "<= %" PRIu64, last);
    else if (last + 1 >= sk_member_count(part->locator, "length"))
        sk_buffer_format(sql, ">= %" PRIu64, range->first);
    else
        sk_buffer_format(sql, "BETWEEN %" PRIu64 " AND %" PRIu64, range->first, last);
}

/* Reads Parquet files of one shape: all of each, or one range of the only one. */
static void add_parquet_branch(scan_writer *writer, part_group group, const sk_scan_range *range) {
    sk_buffer files = {0};
    for (size_t i = 0; i < group.count; i++) {
        sk_buffer_add_text(&files, i ? ", " : "[");
        sk_add_path(&files, group.items[i]->path);
    }
    sk_buffer_add_text(&files, "]");

    sk_buffer sql = {0};
    add_select(writer, group, &sql);
    sk_buffer_add_text(&sql, " FROM ");
    sk_parquet_begin_read(sk_buffer_text(&files), &sql);
    sk_buffer_add_text(&sql, ") AS part");
    if (range)
        add_row_filter(group.items[0], range, &sql);
    SK_PUSH(writer->arena, writer->branches, sk_buffer_finish(&sql, writer->arena));
    sk_buffer_free(&files);
}

static json_t *text_columns(scan_writer *writer, const part_scan *part) {
    json_t *columns = json_array();
    json_t *taken = json_object();
    SK_EACH (column, writer->scan->columns) {
        const json_t *own = own_column(part, column);
        if (sk_member_flag(own, "folder") || !sk_has_values(own, column) ||
            json_object_get(taken, column->name))
            continue;
        json_object_set_new(taken, column->name, json_true());
        json_array_append_new(columns, sk_text_column(writer->arena, part->format, own, column));
    }
    json_decref(taken);
    return columns;
}

/* Reads text files of one shape, through the function that worker/source/text/function.h describes. */
static void add_text_branch(scan_writer *writer, part_group group) {
    json_t *files = json_array();
    json_t *pieces = json_array();
    uint64_t rows = 0;
    for (size_t i = 0; i < group.count; i++) {
        const part_scan *part = group.items[i];
        json_array_append_new(files, json_pack("{ss ss sO}", "path", part->path, "name",
                                               sk_member_text(part->locator, "name"), "detail",
                                               json_object_get(part->locator, "detail")));
        SK_EACH (range, part->ranges) {
            for (uint64_t piece = range->first; piece < range->first + range->length; piece++)
                json_array_append_new(pieces, json_pack("[II]", (json_int_t)i, (json_int_t)piece));
            rows += range->rows;
        }
    }
    bool alone = sk_member_flag(json_object_get(group.items[0]->locator, "detail"), "alone");
    json_t *columns = text_columns(writer, group.items[0]);
    json_t *request = json_pack("{so so so sI}", "columns", columns, "files", files, "pieces", pieces, "rows",
                                (json_int_t)rows);
    char *text = json_dumps(request, JSON_COMPACT);
    sk_buffer sql = {0};
    add_select(writer, group, &sql);
    sk_buffer_add_text(&sql, " FROM skein_text(");
    sk_buffer_add_literal(&sql, text);
    sk_buffer_add_text(&sql, ", NULL::STRUCT(");
    for (size_t i = 0; i < json_array_size(columns); i++) {
        sk_buffer_add_identifier(&sql, sk_member_text(json_array_get(columns, i), "name"));
        sk_buffer_format(&sql, " %s, ", sk_member_text(json_array_get(columns, i), "type"));
    }
    sk_buffer_format(&sql, "\"%sfile_index\" INTEGER)) AS part", alone ? " " : "");
    SK_PUSH(writer->arena, writer->branches, sk_buffer_finish(&sql, writer->arena));
    free(text);
    json_decref(request);
}

/* The scan as one part sees it: only the columns that it has, with its own names and types. */
static sk_relation narrow(scan_writer *writer, const part_scan *part) {
    sk_relation narrowed = {.kind = SK_RELATION_SCAN, .table = writer->scan->table};
    SK_EACH (range, part->ranges)
        SK_PUSH(writer->arena, narrowed.ranges, *range);
    for (size_t i = 0; i < writer->scan->columns.count; i++) {
        sk_column column = writer->scan->columns.items[i];
        const json_t *own = own_column(part, &column);
        if (json_is_null(own))
            continue;
        SK_EACH (filter, writer->scan->filters)
            if (filter->column == i && !own)
                SK_PUSH(
                    writer->arena, narrowed.filters,
                    (sk_scan_filter){(uint32_t)narrowed.columns.count, filter->operation, filter->literal});
        if (own)
            column = (sk_column){sk_member_text(own, "name"), sk_member_text(own, "type")};
        SK_PUSH(writer->arena, narrowed.columns, column);
    }
    return narrowed;
}

static bool scan_kind(const sk_source_site *site, const char *source, uint64_t query, const json_t *detail,
                      const sk_relation *scan, sk_buffer *sql, sk_error *error) {
    for (size_t kind = 0; source && sk_source_kinds[kind]; kind++)
        if (strcmp(sk_source_kinds[kind]->name, source) == 0)
            return sk_source_kinds[kind]->scan(site->kind_states[kind], query, detail, scan, sql, error);
    return sk_fail(error, SK_STATE_PROTOCOL, "this worker has no source of the kind \"%s\"",
                   source ? source : "");
}

static bool add_kind_branch(scan_writer *writer, uint64_t query, const part_scan *part, sk_error *error) {
    sk_relation narrowed = narrow(writer, part);
    sk_buffer sql = {0};
    add_select(writer, (part_group){&part, 1}, &sql);
    sk_buffer_add_text(&sql, " FROM ");
    bool ok = scan_kind(writer->site, sk_member_text(part->locator, "source"), query,
                        json_object_get(part->locator, "detail"), &narrowed, &sql, error);
    sk_buffer_add_text(&sql, " AS part");
    for (size_t i = 0; i < narrowed.columns.count; i++) {
        sk_buffer_add_text(&sql, i ? ", " : "(");
        sk_buffer_add_identifier(&sql, narrowed.columns.items[i].name);
    }
    sk_buffer_add_text(&sql, narrowed.columns.count ? ")" : "");
    SK_PUSH(writer->arena, writer->branches, sk_buffer_finish(&sql, writer->arena));
    return ok;
}

/* Files with equal keys can be read by one call. A real column named file_index hides DuckDB's own. */
static const char *group_key(sk_arena *arena, const part_scan *part) {
    char *differs = json_dumps(json_object_get(part->locator, "differs"), JSON_COMPACT);
    const json_t *detail = json_object_get(part->locator, "detail");
    const char *typeless = sk_member_text(detail, "typeless");
    bool alone = sk_member_flag(detail, "alone") ||
                 sk_member_flag(own_column(part, &(sk_column){SK_COLUMN_FILE}), "hidden") ||
                 sk_member_flag(own_column(part, &(sk_column){SK_COLUMN_ROW}), "hidden");
    const char *key = sk_arena_format(arena, "%s %s %s %s", part->format->name, differs ? differs : "",
                                      typeless ? typeless : "", alone ? part->path : "");
    free(differs);
    return key;
}

static bool is_whole(const part_scan *part) {
    const sk_scan_range *range = &part->ranges.items[0];
    return range->first == 0 && range->length >= sk_member_count(part->locator, "length");
}

static bool add_branches(scan_writer *writer, uint64_t query, sk_error *error) {
    part_group *groups = SK_NEW_ARRAY(writer->arena, part_group, writer->parts.count);
    json_t *positions = json_object();
    bool ok = true;
    for (size_t i = 0; ok && i < writer->parts.count; i++) {
        const part_scan *part = &writer->parts.items[i];
        if (!part->format) {
            ok = add_kind_branch(writer, query, part, error);
        } else if (part->format != &sk_parquet_format || is_whole(part)) {
            const char *key = group_key(writer->arena, part);
            if (!json_object_get(positions, key))
                json_object_set_new_nocheck(positions, key,
                                            json_integer((json_int_t)json_object_size(positions)));
            part_group *group = &groups[sk_member_count(positions, key)];
            SK_PUSH(writer->arena, *group, part);
        } else {
            SK_EACH (range, part->ranges)
                add_parquet_branch(writer, (part_group){&part, 1}, range);
        }
    }
    for (size_t i = 0; i < json_object_size(positions); i++) {
        if (groups[i].items[0]->format == &sk_parquet_format)
            add_parquet_branch(writer, groups[i], NULL);
        else
            add_text_branch(writer, groups[i]);
    }
    json_decref(positions);
    return ok;
}

static scan_writer begin_writer(sk_sources *sources, const sk_relation *scan) {
    return (scan_writer){sk_arena_create(), sk_sources_site(sources), scan, json_array()};
}

static void end_writer(scan_writer *writer) {
    json_decref(writer->locators);
    sk_arena_destroy(writer->arena);
}

bool sk_sources_scan(sk_sources *sources, uint64_t query, const sk_relation *scan, sk_buffer *sql,
                     sk_error *error) {
    if (scan->detail && scan->ranges.count > 0) {
        json_t *detail = json_loads(scan->detail, 0, NULL);
        bool ok = scan_kind(sk_sources_site(sources), sk_member_text(detail, "source"), query, detail, scan,
                            sql, error);
        json_decref(detail);
        return ok;
    }
    scan_writer writer = begin_writer(sources, scan);
    bool ok = gather_parts(&writer, error) && lease_objects(&writer, query, error) &&
              add_branches(&writer, query, error);
    if (ok && writer.branches.count) {
        sk_add_union(writer.branches.items, writer.branches.count, sql);
    } else if (ok) {
        sk_buffer_add_text(sql, "(");
        add_select(&writer, (part_group){0}, sql);
        sk_buffer_add_text(sql, " WHERE false)");
    }
    end_writer(&writer);
    return ok;
}

bool sk_sources_verify(sk_sources *sources, const sk_relation *scan, sk_error *error) {
    scan_writer writer = begin_writer(sources, scan);
    bool ok = scan->detail || gather_parts(&writer, error);
    end_writer(&writer);
    return ok;
}
