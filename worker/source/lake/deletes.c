#include "worker/source/lake/deletes.h"

#include "worker/source/lake/vector.h"

#include <inttypes.h>
#include <string.h>

enum {
    PARALLEL_READS = 16
};

static int64_t sequence_of(const json_t *file) {
    return json_integer_value(json_object_get(file, "sequence"));
}

/* ---- Deletion vectors ---- */

typedef struct {
    const char *data;
    sk_lake_pieces files;
} vector_reader;

static roaring_bitmap_t *read_stored_vector(const char *data, const json_t *vector, sk_error *error) {
    sk_arena *arena = sk_arena_create();
    sk_buffer frame = {0};
    const char *url = sk_lake_url(arena, data, sk_member_text(vector, "location") ?: "", error);
    bool read = url && sk_object_read_range(url, NULL, sk_member_count(vector, "offset"),
                                            (uint32_t)sk_member_count(vector, "length") +
                                                (size_t)SK_VECTOR_FRAME_BYTES,
                                            &frame, error);
    roaring_bitmap_t *deleted =
        read ? sk_vector_from_frame((sk_bytes){(const uint8_t *)frame.data, frame.size},
                                    sk_member_count(vector, "rows"), error)
             : NULL;
    sk_buffer_free(&frame);
    sk_arena_destroy(arena);
    return deleted;
}

static bool read_vector(void *context, size_t index, sk_error *error) {
    const vector_reader *reader = context;
    sk_lake_piece *file = reader->files.items[index];
    const json_t *vector = json_object_get(file->json, "vector");
    const char *text = sk_member_text(vector, "inline");
    file->deleted = text ? sk_vector_from_z85(text, sk_member_count(vector, "length"),
                                              sk_member_count(vector, "rows"), error)
                         : read_stored_vector(reader->data, vector, error);
    return file->deleted || sk_fail(error, error->sqlstate, "\"%s\": %s",
                                    sk_member_text(file->json, "location"), error->message);
}

/* ---- Delete files ---- */

typedef struct {
    sk_arena *arena;
    bool equality;
    json_t *seen;
    sk_lake_pieces found;
} delete_finder;

static void add_applicable(delete_finder *finder, const json_t *deletes, const char *partition,
                           int64_t oldest) {
    size_t index;
    const json_t *file;
    json_array_foreach (deletes, index, file) {
        if ((json_object_get(file, "keys") != NULL) != finder->equality ||
            (finder->equality ? sequence_of(file) <= oldest : sequence_of(file) < oldest))
            continue;
        const char *key = sk_arena_format(finder->arena, "%" PRId64 " %s %s", sequence_of(file), partition,
                                          sk_member_text(file, "location") ?: "");
        if (json_object_get(finder->seen, key))
            continue;
        json_object_set_new(finder->seen, key, json_true());
        sk_lake_piece piece = {file, partition};
        SK_PUSH(finder->arena, finder->found, sk_arena_copy(finder->arena, &piece, sizeof piece));
    }
}

static void note_oldest(json_t *oldest, const char *partition, int64_t sequence) {
    const json_t *known = json_object_get(oldest, partition);
    if (!known || sequence < json_integer_value(known))
        json_object_set_new(oldest, partition, json_integer(sequence));
}

static sk_lake_pieces find_delete_files(const sk_lake_reader *reader, sk_lake_pieces files, bool equality) {
    delete_finder finder = {reader->arena, equality, json_object()};
    json_t *oldest = json_object(), *sequence;
    SK_EACH (file, files) {
        if (!(*file)->partition)
            continue;
        add_applicable(&finder, json_object_get((*file)->json, "deletes"), "", sequence_of((*file)->json));
        note_oldest(oldest, (*file)->partition, sequence_of((*file)->json));
        note_oldest(oldest, "", sequence_of((*file)->json));
    }
    const char *partition;
    json_object_foreach (oldest, partition, sequence)
        add_applicable(&finder, json_object_get(json_object_get(reader->detail, "deletes"), partition),
                       sk_arena_text(reader->arena, partition), json_integer_value(sequence));
    json_decref(oldest);
    json_decref(finder.seen);
    return finder.found;
}

sk_lake_pieces sk_lake_equality_deletes(const sk_lake_reader *reader, sk_lake_pieces files) {
    return find_delete_files(reader, files, true);
}

/* ---- Position deletes ---- */

typedef struct {
    sk_lake_pieces files;
    sk_lake_pieces deletes;
    json_t *by_path; /* lists of indexes of `files` */
} position_reader;

static bool apply_positions(const position_reader *reader, duckdb_data_chunk chunk, sk_error *error) {
    const uint64_t *sources = duckdb_vector_get_data(duckdb_data_chunk_get_vector(chunk, 0));
    duckdb_string_t *paths = duckdb_vector_get_data(duckdb_data_chunk_get_vector(chunk, 1));
    const int64_t *positions = duckdb_vector_get_data(duckdb_data_chunk_get_vector(chunk, 2));
    for (idx_t row = 0; row < duckdb_data_chunk_get_size(chunk); row++) {
        const json_t *source = reader->deletes.items[sources[row]]->json, *number;
        size_t index;
        const json_t *targets = json_object_getn(reader->by_path, duckdb_string_t_data(&paths[row]),
                                                 duckdb_string_t_length(paths[row]));
        json_array_foreach (targets, index, number) {
            sk_lake_piece *file = reader->files.items[json_integer_value(number)];
            if (sequence_of(source) < sequence_of(file->json))
                continue;
            if (positions[row] < 0 || positions[row] > UINT32_MAX)
                return sk_fail(error, SK_STATE_LIMIT, "\"%s\" deletes a row whose position is out of range",
                               sk_member_text(source, "location"));
            file->deleted = file->deleted ?: roaring_bitmap_create();
            roaring_bitmap_add(file->deleted, (uint32_t)positions[row]);
        }
    }
    return true;
}

static bool query_positions(const sk_lake_reader *lake, const position_reader *reader, sk_error *error) {
    sk_buffer sql = {0};
    sk_buffer_add_text(&sql,
                       "SELECT file_index, file_path::VARCHAR, coalesce(pos::BIGINT, -1) FROM read_parquet(");
    sk_buffer_add_text(&sql, sk_lake_paths(lake->arena, reader->deletes));
    sk_buffer_add_text(&sql, ", hive_partitioning = false) WHERE file_path IN (");
    const char *path, *separator = "";
    json_t *ignored;
    json_object_foreach (reader->by_path, path, ignored) {
        sk_buffer_add_text(&sql, separator);
        sk_buffer_add_literal(&sql, path);
        separator = ", ";
    }
    sk_buffer_add_text(&sql, ")");
    duckdb_result result;
    bool ok = duckdb_query(lake->connection, sk_buffer_text(&sql), &result) == DuckDBSuccess ||
              sk_fail_engine(error, duckdb_result_error(&result));
    for (duckdb_data_chunk chunk; ok && (chunk = duckdb_fetch_chunk(result));) {
        ok = apply_positions(reader, chunk, error);
        duckdb_destroy_data_chunk(&chunk);
    }
    duckdb_destroy_result(&result);
    sk_buffer_free(&sql);
    return ok;
}

static bool read_position_deletes(const sk_lake_reader *lake, sk_lake_pieces files, sk_error *error) {
    position_reader reader = {files, find_delete_files(lake, files, false)};
    if (reader.deletes.count == 0)
        return true;
    reader.by_path = json_object();
    for (size_t i = 0; i < files.count; i++) {
        const char *path = sk_member_text(files.items[i]->json, "path") ?: "";
        if (!json_object_get(reader.by_path, path))
            json_object_set_new(reader.by_path, path, json_array());
        json_array_append_new(json_object_get(reader.by_path, path), json_integer((json_int_t)i));
    }
    sk_needs needs = {.columns = {(const char *[]){"file_path", "pos"}, 2}};
    bool ok =
        sk_lake_open_pieces(lake, reader.deletes, needs, error) && query_positions(lake, &reader, error);
    json_decref(reader.by_path);
    return ok;
}

bool sk_lake_read_positions(const sk_lake_reader *reader, sk_lake_pieces files, sk_error *error) {
    vector_reader vectors = {reader->data};
    sk_lake_pieces others = {0};
    SK_EACH (file, files) {
        if (json_object_get((*file)->json, "vector"))
            SK_PUSH(reader->arena, vectors.files, *file);
        else if ((*file)->partition)
            SK_PUSH(reader->arena, others, *file);
    }
    return sk_in_parallel(vectors.files.count, PARALLEL_READS, read_vector, &vectors, error) &&
           read_position_deletes(reader, others, error);
}
