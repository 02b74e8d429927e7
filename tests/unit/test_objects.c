/* The parts of reading a store that need no server: the cache, the footer's layout, stand-ins, and waiting.
 */
#include "skein/file.h"
#include "skein/waiting.h"
#include "worker/execution/runner.h"
#include "worker/source/object/footer.h"
#include "worker/source/object/stand_in.h"

#include <fcntl.h>
#include <glob.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

enum {
    MB = 1 << 20,
    SIZE = 9 * MB + 1234
};

static char folder[64];
static char content[SIZE];
static char got[SIZE];
static sk_error error;
static uint64_t seed = 1;

static uint64_t below(uint64_t bound) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (seed >> 33) % bound;
}

static int set_up(void **state) {
    for (size_t i = 0; i < SIZE; i += 97)
        content[i] = (char)below(256);
    strcpy(folder, "/tmp/skein-test-XXXXXX");
    return mkdtemp(folder) == NULL;
}

static int tear_down(void **state) {
    sk_folder_remove(folder);
    return 0;
}

static glob_t cache_files(void) {
    glob_t found = {0};
    char *pattern = sk_format("%s/*.blocks*", folder);
    glob(pattern, 0, NULL, &found);
    free(pattern);
    return found;
}

static uint64_t bytes_on_disk(void) {
    glob_t files = cache_files();
    uint64_t total = 0;
    struct stat status;
    for (size_t i = 0; i < files.gl_pathc; i++)
        total += stat(files.gl_pathv[i], &status) == 0 ? (uint64_t)status.st_blocks * 512 : 0;
    globfree(&files);
    return total;
}

static sk_cache_key put_whole(sk_cache *cache, const char *url) {
    sk_cache_key key = sk_cache_key_of(url, "etag", SIZE);
    sk_cache_put(cache, &key, (sk_extent){0, SIZE}, content);
    return key;
}

/* Whatever the cache gives must be right. */
static size_t read_checked(sk_cache *cache, const sk_cache_key *key, sk_extent extent) {
    size_t size = sk_cache_read(cache, key, extent, got);
    assert_true(memcmp(got, content + extent.first, size) == 0);
    return size;
}

static sk_extent random_extent(void) {
    uint64_t first = below(SIZE);
    uint64_t end = first + 1 + below(below(2) ? 100 : 200000);
    return (sk_extent){first, SK_MIN(SIZE, end)};
}

static void the_cache_gives_exactly_what_was_put(void **state) {
    sk_cache *cache = sk_cache_open(folder, 64 * MB, &error);
    sk_cache_key key = sk_cache_key_of("s3://b/k", "etag", SIZE);
    bool present[SIZE / SK_CACHE_BLOCK + 2] = {0};
    for (int round = 0; round < 2000; round++) {
        if (round % 10 == 0) {
            sk_extent blocks = sk_cache_blocks(&key, random_extent());
            sk_cache_put(cache, &key, blocks, content + blocks.first);
            for (uint64_t at = blocks.first; at < blocks.end; at += SK_CACHE_BLOCK)
                present[at / SK_CACHE_BLOCK] = true;
        }
        sk_extent wanted = random_extent();
        uint64_t hole = wanted.first / SK_CACHE_BLOCK * SK_CACHE_BLOCK;
        while (present[hole / SK_CACHE_BLOCK])
            hole += SK_CACHE_BLOCK;
        assert_int_equal(wanted.first + read_checked(cache, &key, wanted),
                         SK_MAX(wanted.first, SK_MIN(hole, wanted.end)));
        sk_extent gap = sk_cache_first_gap(cache, &key, wanted);
        assert_true(hole < wanted.end ? gap.first == hole && gap.end > hole : gap.end == 0);
    }
    sk_cache_key replaced = sk_cache_key_of("s3://b/k", "other", SIZE);
    assert_int_equal(sk_cache_first_gap(cache, &replaced, (sk_extent){0, SIZE}).end, SIZE);
    sk_cache_close(cache);
}

static void damage(int kind, const glob_t *files) {
    int file = open(files->gl_pathv[1], O_WRONLY);
    int failed = kind == 0   ? pwrite(file, "?!", 2, MB) != 2
                 : kind == 1 ? pwrite(file, "?!", 2, 16) != 2
                 : kind == 2 ? ftruncate(file, MB)
                 : kind == 3 ? ftruncate(file, MB) || ftruncate(file, 5 * MB)
                 : kind == 4 ? rename(files->gl_pathv[0], files->gl_pathv[1])
                             : unlink(files->gl_pathv[1]);
    assert_false(failed);
    close(file);
}

static void damage_is_a_miss(void **state) {
    sk_cache *cache = sk_cache_open(folder, 64 * MB, &error);
    for (int kind = 0; kind < 6; kind++) {
        sk_cache_key key = put_whole(cache, "s3://b/k");
        assert_int_equal(read_checked(cache, &key, (sk_extent){0, SIZE}), SIZE);
        glob_t files = cache_files();
        damage(kind, &files);
        globfree(&files);
        assert_in_range(read_checked(cache, &key, (sk_extent){4 * MB, SIZE}), 0, MB);
        assert_int_equal(sk_cache_first_gap(cache, &key, (sk_extent){4 * MB, SIZE}).first, 4 * MB);
    }
    sk_folder_remove(folder);
    put_whole(cache, "s3://b/k");
    sk_cache_key key = put_whole(cache, "s3://b/k");
    assert_int_equal(read_checked(cache, &key, (sk_extent){0, SIZE}), SIZE);
    sk_cache_close(cache);
}

static void the_cache_is_bounded_and_outlives_its_process(void **state) {
    sk_cache *cache = sk_cache_open(folder, 20 * MB, &error);
    assert_null(sk_cache_open(folder, 20 * MB, &error));
    assert_non_null(strstr(error.message, "in use"));
    sk_cache_key used = put_whole(cache, "s3://b/used");
    sk_cache_key unused = put_whole(cache, "s3://b/unused");
    read_checked(cache, &used, (sk_extent){0, SIZE});
    put_whole(cache, "s3://b/new");
    assert_in_range(bytes_on_disk(), 16 * MB, 20 * MB);
    sk_cache_close(cache);

    cache = sk_cache_open(folder, 20 * MB, &error);
    assert_int_equal(read_checked(cache, &used, (sk_extent){0, SIZE}), SIZE);
    assert_int_equal(read_checked(cache, &unused, (sk_extent){0, SIZE}), 0);
    sk_cache_close(cache);
    sk_cache_close(sk_cache_open(folder, 16 * MB, &error));
    assert_in_range(bytes_on_disk(), 12 * MB, 16 * MB);
}

static void run(duckdb_connection connection, const char *format, duckdb_result *result) {
    char *sql = sk_format(format, folder);
    assert_int_equal(duckdb_query(connection, sql, result), DuckDBSuccess);
    free(sql);
}

static void the_layout_agrees_with_duckdb(void **state) {
    duckdb_database database;
    duckdb_connection connection = NULL;
    duckdb_result chunks;
    assert_true(duckdb_open(NULL, &database) == DuckDBSuccess &&
                duckdb_connect(database, &connection) == DuckDBSuccess);
    assert_true(sk_stand_in_prove(database, folder, &error));
    run(connection,
        "COPY (SELECT i, {a: [i], b: MAP {'k': i %% 3}} AS nested, 'v' || i %% 5 AS \"Text\" FROM "
        "range(5000) r(i)) "
        "TO '%s/t.parquet' (ROW_GROUP_SIZE 2048, FIELD_IDS {i: 7, \"Text\": 9})",
        NULL);
    run(connection,
        "SELECT least(dictionary_page_offset, data_page_offset), total_compressed_size, row_group_id, "
        "[0, 1, 1, 1, 2][column_id + 1], row_group_num_rows FROM parquet_metadata('%s/t.parquet') ORDER BY 1",
        &chunks);

    sk_arena *arena = sk_arena_create();
    sk_buffer file = {0};
    assert_true(sk_file_read(sk_arena_format(arena, "%s/t.parquet", folder), MB, &file, &error));
    const uint8_t *ending = (const uint8_t *)file.data + file.size - 8;
    sk_bytes footer = {ending - sk_footer_size(ending), sk_footer_size(ending)};
    sk_parquet_layout layout;
    assert_true(sk_footer_parse(arena, footer, file.size, &layout));
    assert_int_equal(layout.fields.count, 3);
    assert_string_equal(layout.fields.items[2].name, "Text");
    assert_true(layout.fields.items[1].id == -1 && layout.fields.items[2].id == 9);
    assert_int_equal(layout.chunks.count, 15);
    for (size_t i = 0; i < layout.chunks.count; i++) {
        sk_column_chunk chunk = layout.chunks.items[i];
        uint64_t found[] = {chunk.bytes.first, chunk.bytes.end - chunk.bytes.first, chunk.group, chunk.field,
                            layout.groups.items[chunk.group].count};
        for (size_t column = 0; column < SK_COUNT(found); column++)
            assert_int_equal(found[column], duckdb_value_uint64(&chunks, column, i));
    }
    for (; footer.size-- > 0;)
        assert_false(sk_footer_parse(arena, footer, file.size, &layout));
    sk_buffer_free(&file);
    sk_arena_destroy(arena);
    duckdb_destroy_result(&chunks);
    duckdb_disconnect(&connection);
    duckdb_close(&database);
}

static atomic_int steps_begun;
static atomic_int steps_met;

/* Waits, for a bounded time, until the other job's step has begun too. */
static sk_step meet(void *context) {
    steps_begun++;
    sk_waiting_begin();
    for (int round = 0; steps_begun < 2 && round < 20000; round++)
        usleep(1000);
    sk_waiting_end();
    steps_met += steps_begun == 2;
    return SK_STEP_DONE;
}

static void ignore(void *context) {
}

static void a_step_that_waits_lends_its_core(void **state) {
    sk_loop *loop = sk_loop_create();
    sk_runner *runner = sk_runner_create(loop, 1, NULL);
    sk_time_share one_query = {0};
    sk_job jobs[] = {{meet, ignore, NULL, &one_query}, {meet, ignore, NULL, &one_query}};
    for (size_t i = 0; i < SK_COUNT(jobs); i++)
        sk_runner_submit(runner, &jobs[i]);
    sk_runner_destroy(runner);
    sk_loop_destroy(loop);
    assert_int_equal(steps_met, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_cache_gives_exactly_what_was_put, set_up, tear_down),
        cmocka_unit_test_setup_teardown(damage_is_a_miss, set_up, tear_down),
        cmocka_unit_test_setup_teardown(the_cache_is_bounded_and_outlives_its_process, set_up, tear_down),
        cmocka_unit_test_setup_teardown(the_layout_agrees_with_duckdb, set_up, tear_down),
        cmocka_unit_test(a_step_that_waits_lends_its_core),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
