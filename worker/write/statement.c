#include "worker/write/statement.h"

#include "worker/source/file/format.h"

#include <stdlib.h>

enum {
    /* About a million rows, which bounds what changing one row has to write again. */
    ROW_GROUPS_PER_FILE = 8,
    MOST_FILES_PER_TASK = 10000,
};

/*
 * Parquet would lose something of these kinds: HUGEINT becomes DOUBLE, INTERVAL loses its microseconds,
 * TIMETZ its offset and TIMESTAMP_S its infinities. They are stored as text, at whatever depth, and a scan
 * casts them back.
 */
static const sk_type *stored_type(const sk_type *type) {
    static const sk_type_kind AS_TEXT[] = {SK_KIND_HUGEINT, SK_KIND_UHUGEINT, SK_KIND_BIGNUM,     SK_KIND_BIT,
                                           SK_KIND_TIME_TZ, SK_KIND_INTERVAL, SK_KIND_TIMESTAMP_S};
    for (size_t i = 0; i < SK_COUNT(AS_TEXT); i++)
        type = sk_type_replace(type, AS_TEXT[i], sk_type_plain(SK_KIND_VARCHAR));
    return type;
}

/* Other programs expect a sum of integers to be a number. One of 39 digits fails the cast. */
static const sk_type *exported_type(const sk_type *type) {
    const sk_type *widest = sk_type_decimal(SK_DECIMAL_DIGITS, 0);
    type = sk_type_replace(sk_type_replace(type, SK_KIND_HUGEINT, widest), SK_KIND_UHUGEINT, widest);
    type = sk_type_replace(type, SK_KIND_TIMESTAMP_S, sk_type_plain(SK_KIND_TIMESTAMP));
    type = sk_type_replace(type, SK_KIND_VARIANT, sk_type_plain(SK_KIND_JSON));
    return stored_type(sk_type_replace(type, SK_KIND_UNION, sk_type_plain(SK_KIND_VARCHAR)));
}

static void add_bucket(sk_buffer *sql, const sk_destination *destination) {
    sk_buffer_format(sql, "skein_bucket(%u", destination->buckets);
    SK_EACH (key, destination->bucket)
        sk_buffer_format(sql, ", CAST(v%u AS VARCHAR)", *key + 1);
    sk_buffer_add_text(sql, ")");
}

static bool is_divided(const sk_destination *destination) {
    return destination->partition.count > 0 || destination->buckets > 0;
}

/* Numbers the files. The limit stops a key such as an id from filling the disk with files of one row. */
static void add_file_number(sk_buffer *sql, const sk_destination *destination, sk_texts keys) {
    if (destination->partition.count == 0) {
        add_bucket(sql, destination);
        return;
    }
    sk_buffer_add_text(sql, "dense_rank() OVER (ORDER BY ");
    for (size_t i = 0; i < destination->partition.count; i++) {
        sk_buffer_add_text(sql, i > 0 ? ", " : "");
        if (i < keys.count)
            sk_buffer_add_text(sql, keys.items[i]);
        else
            sk_buffer_format(sql, "v%u", destination->partition.items[i] + 1);
    }
    if (destination->buckets > 0) {
        sk_buffer_add_text(sql, ", ");
        add_bucket(sql, destination);
    }
    sk_buffer_add_text(sql, ")");
}

/* As in PostgreSQL, spaces beyond the length are cut off, and anything else there is an error. */
static void add_limited(sk_buffer *sql, const char *value, const sk_type *type,
                        const sk_length_limit *limit) {
    if (type != NULL && type->kind == SK_KIND_LIST) {
        sk_buffer_format(sql, "list_transform(%s, lambda element: ", value);
        add_limited(sql, "element", type->children.items[0].type, limit);
        sk_buffer_add_text(sql, ")");
        return;
    }
    sk_error too_long;
    sk_fail(&too_long, "22001", "%s", limit->message);
    char *carried = sk_error_for_engine(&too_long);
    sk_buffer_format(sql, "CASE WHEN strlen(%s) <= %u AND NOT suffix(%s, ' ') THEN %s", value, limit->length,
                     value, value);
    sk_buffer_format(sql, " WHEN length(rtrim(%s, ' ')) > %u THEN error(", value, limit->length);
    sk_buffer_add_literal(sql, carried);
    if (limit->padded)
        sk_buffer_format(sql, ") ELSE rtrim(%s, ' ') END", value);
    else
        sk_buffer_format(sql, ") ELSE left(%s, %u) END", value, limit->length);
    free(carried);
}

static void add_typed_value(sk_buffer *sql, const sk_destination *destination, sk_columns columns,
                            size_t column) {
    char *value = sk_format("CAST(#%zu AS %s)", column + 1, columns.items[column].type);
    const sk_length_limit *found = NULL;
    SK_EACH (limit, destination->limits)
        found = limit->column == column ? limit : found;
    if (found != NULL)
        add_limited(sql, value, sk_type_parse(columns.items[column].type, &(sk_error){0}), found);
    else
        sk_buffer_add_text(sql, value);
    free(value);
}

/* The rows in the table's types, as v1, v2 and so on; and `file` if they are divided. */
static void add_typed_rows(sk_buffer *sql, const sk_destination *destination, sk_texts keys,
                           sk_columns columns, const char *select) {
    if (is_divided(destination)) {
        sk_buffer_add_text(sql, "(SELECT *, ");
        add_file_number(sql, destination, keys);
        sk_buffer_add_text(sql, " AS file FROM ");
    }
    for (size_t i = 0; i < columns.count; i++) {
        sk_buffer_add_text(sql, i > 0 ? ", " : "(SELECT ");
        add_typed_value(sql, destination, columns, i);
        sk_buffer_format(sql, " AS v%zu", i + 1);
    }
    sk_buffer_format(sql, " FROM (%s\n))%s AS typed", select, is_divided(destination) ? ")" : "");
    if (destination->partition.count > 0)
        sk_buffer_format(
            sql,
            " WHERE CASE WHEN typed.file > %d THEN error('a task can write at most %d partitions: "
            "partition by columns with fewer values') ELSE true END",
            MOST_FILES_PER_TASK, MOST_FILES_PER_TASK);
}

/* DuckDB keeps only 100 files open, so the rows of each file have to come together. */
static void add_order(sk_buffer *sql, const sk_destination *destination) {
    const char *separator = " ORDER BY ";
    if (destination->buckets > 100 || (is_divided(destination) && destination->sort.count > 0)) {
        sk_buffer_add_text(sql, " ORDER BY typed.file");
        separator = ", ";
    }
    SK_EACH (key, destination->sort) {
        sk_buffer_format(sql, "%styped.v%u", separator, *key + 1);
        separator = ", ";
    }
}

static void add_options(sk_buffer *sql, const sk_destination *destination, const char *field_ids,
                        sk_columns columns) {
    sk_buffer_add_text(sql, " (FORMAT parquet, OVERWRITE_OR_IGNORE");
    if (field_ids != NULL)
        sk_buffer_format(sql, ", FIELD_IDS {%s}", field_ids);
    if (destination->compression != NULL) {
        sk_buffer_add_text(sql, ", COMPRESSION ");
        sk_buffer_add_literal(sql, destination->compression);
    }
    if (!is_divided(destination)) {
        sk_buffer_format(sql, ", ROW_GROUPS_PER_FILE %d)", ROW_GROUPS_PER_FILE);
    } else if (destination->purpose != SK_FILES_EXPORTED) {
        sk_buffer_add_text(sql, ", PARTITION_BY (" SK_COLUMN_FILE "))");
    } else {
        SK_EACH (key, destination->partition) {
            sk_buffer_add_text(sql, key == destination->partition.items ? ", PARTITION_BY (" : ", ");
            sk_buffer_add_identifier(sql, columns.items[*key].name);
        }
        sk_buffer_add_text(sql, "))");
    }
}

bool sk_add_copy_statement(sk_buffer *sql, const sk_destination *destination, const sk_file_layout *layout,
                           sk_columns columns, const char *select, const char *folder, sk_error *error) {
    bool exported = destination->purpose == SK_FILES_EXPORTED;
    for (size_t i = 0; i < columns.count; i++) {
        const sk_type *type = sk_type_parse(columns.items[i].type, error);
        if (type == NULL)
            return false;
        sk_buffer_format(sql, "%sCAST(typed.v%zu AS %s) AS ", i > 0 ? ", " : "COPY (SELECT ", i + 1,
                         (exported ? exported_type(type) : stored_type(type))->sql);
        sk_buffer_add_identifier(sql, columns.items[i].name);
    }
    sk_buffer_add_text(sql, is_divided(destination) && !exported ? ", typed.file AS " SK_COLUMN_FILE " FROM "
                                                                 : " FROM ");
    add_typed_rows(sql, destination, layout->keys, columns, select);
    add_order(sql, destination);
    sk_buffer_add_text(sql, ") TO ");
    sk_buffer_add_literal(sql, folder);
    add_options(sql, destination, layout->field_ids, columns);
    return true;
}

void sk_add_written_file(sk_buffer *sql, size_t columns, const char *path) {
    sk_buffer_add_text(sql, " FROM read_parquet(");
    sk_add_path(sql, path);
    sk_buffer_add_text(sql, ", hive_partitioning = false) AS written");
    for (size_t i = 0; i < columns; i++)
        sk_buffer_format(sql, "%sv%zu", i > 0 ? ", " : "(", i + 1);
    sk_buffer_add_text(sql, ")");
}

void sk_add_division_query(sk_buffer *sql, const sk_destination *destination, sk_columns columns,
                           const char *path) {
    sk_buffer_add_text(sql, "SELECT ");
    SK_EACH (key, destination->partition)
        sk_buffer_format(sql, "CAST(v%u AS VARCHAR), ", *key + 1);
    if (destination->buckets > 0) {
        add_bucket(sql, destination);
        sk_buffer_add_text(sql, "::VARCHAR");
    }
    sk_add_written_file(sql, columns.count, path);
    sk_buffer_add_text(sql, " LIMIT 1");
}

/* A file's statistics show that it has no NULLs, so this reads no rows. */
void sk_add_null_query(sk_buffer *sql, const sk_destination *destination, sk_columns columns,
                       const char *path) {
    sk_buffer_add_text(sql, "SELECT CASE");
    for (size_t i = 0; i < destination->required.count; i++)
        sk_buffer_format(sql, " WHEN v%u IS NULL THEN '%zu'", destination->required.items[i] + 1, i);
    sk_buffer_add_text(sql, " END");
    sk_add_written_file(sql, columns.count, path);
    SK_EACH (column, destination->required)
        sk_buffer_format(sql, " %s v%u IS NULL", column == destination->required.items ? "WHERE" : "OR",
                         *column + 1);
    sk_buffer_add_text(sql, " LIMIT 1");
}
