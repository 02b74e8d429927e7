#include "common/rpc/messages.h"
#include "skein/compact.h"

#include <msgpack.h>
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

static sk_arena *arena;

static sk_bytes encode(const sk_message *message) {
    sk_buffer buffer = {0};
    sk_message_encode(message, &buffer);
    sk_bytes bytes = {sk_arena_copy(arena, buffer.data, buffer.size), buffer.size};
    sk_buffer_free(&buffer);
    return bytes;
}

static bool decodes(const void *bytes, size_t size) {
    sk_error error = {0};
    bool decoded = sk_message_decode(arena, (sk_bytes){bytes, size}, &error) != NULL;
    assert_string_equal(error.sqlstate, decoded ? "" : SK_STATE_PROTOCOL);
    return decoded;
}

static sk_message sample_task(void) {
    sk_producers producers = {sk_stretches_pack((sk_stretches){&(sk_stretch){3, 1, 2}, 1}, arena)};
    SK_PUSH(arena, producers.slices,
            (sk_slice){.partition = 300, .first_row = 70000, .end_row = SK_ALL_ROWS});
    sk_relation scan = {.kind = SK_RELATION_SCAN, .table = "it's"};
    SK_PUSH(arena, scan.columns, (sk_column){"größe", "DECIMAL(15,2)"});
    SK_PUSH(arena, scan.ranges, (sk_scan_range){"t/part.parquet", 1, UINT64_C(1) << 40, 9});
    SK_PUSH(arena, scan.filters, (sk_scan_filter){0, "<=", ""});
    sk_relation exchange = {.kind = SK_RELATION_EXCHANGE, .ordered = true};
    SK_PUSH(arena, exchange.producers, producers);

    sk_message message = {.kind = SK_MESSAGE_TASK, .query = UINT64_MAX, .id = 7};
    message.task.time_zone = "Europe/Oslo";
    message.task.output =
        (sk_output){.kind = SK_OUTPUT_CTE, .cte = {1, 2, 3}, .formats = {(uint8_t *)"\0\1", 2}};
    SK_PUSH(arena, message.task.parts, memset(sk_arena_allocate(arena, 301), 'x', 300));
    SK_PUSH(arena, message.task.relations, scan);
    SK_PUSH(arena, message.task.relations, exchange);
    return message;
}

static void a_task_arrives_whole(void **state) {
    sk_message sent = sample_task();
    const sk_message *got = sk_message_copy(arena, &sent);
    const sk_relation *scan = &got->task.relations.items[0], *exchange = scan + 1;
    assert_true(got->kind == SK_MESSAGE_TASK && got->query == UINT64_MAX && got->id == 7);
    assert_string_equal(got->task.time_zone, "Europe/Oslo");
    assert_string_equal(got->task.parts.items[0], sent.task.parts.items[0]);
    assert_null(got->task.fallback_sql);
    assert_int_equal(got->task.relations.count, 2);
    assert_string_equal(scan->columns.items[0].name, "größe");
    assert_int_equal(scan->ranges.items[0].length, UINT64_C(1) << 40);
    assert_string_equal(scan->filters.items[0].literal, "");
    assert_true(exchange->ordered && !exchange->table && exchange->kind == SK_RELATION_EXCHANGE);
    const sk_slice *slice = exchange->producers.items[0].slices.items;
    assert_true(slice->partition == 300 && slice->first_row == 70000 && slice->end_row == SK_ALL_ROWS);
    assert_int_equal(got->task.output.cte.source_num, 3);
    assert_memory_equal(got->task.output.formats.data, "\0\1", 2);
}

static void an_error_keeps_its_kind_and_a_field_its_sign(void **state) {
    sk_message failed = {.kind = SK_MESSAGE_TASK_FAILED};
    sk_fail_as(&failed.failure.error, SK_ERROR_LOST, SK_STATE_CONNECTION, "gone");
    const sk_error *error = &sk_message_copy(arena, &failed)->failure.error;
    assert_int_equal(error->kind, SK_ERROR_LOST);
    assert_string_equal(error->sqlstate, SK_STATE_CONNECTION);
    assert_string_equal(error->message, "gone");

    sk_message described = {.kind = SK_MESSAGE_FIELDS};
    SK_PUSH(arena, described.fields, (sk_field){NULL, 25, -1, -1});
    const sk_field *field = sk_message_copy(arena, &described)->fields.items;
    assert_true(field->type_size == -1 && field->type_modifier == -1);
    assert_string_equal(field->name, "");
}

/* Members in order of their offsets, with no room between them but padding: none was left out of the table.
 */
static void check_covered(const sk_shape *shape) {
    if (shape->kind == SK_SHAPE_LIST)
        check_covered(shape->item);
    if (shape->kind != SK_SHAPE_RECORD)
        return;
    size_t end = 0;
    for (const sk_shape_member *member = shape->members; member->shape; member++) {
        assert_in_range(member->offset, end, end + SK_MIN(member->shape->size, sizeof(void *)) - 1);
        end = member->offset + member->shape->size;
        check_covered(member->shape);
    }
    assert_in_range(shape->size, end, end + sizeof(void *) - 1);
}

static void every_kind_is_in_the_table_and_is_msgpack(void **state) {
    for (sk_message_kind kind = 0; kind < SK_MESSAGE_KINDS; kind++) {
        assert_non_null(sk_message_shapes[kind]);
        for (const sk_shape_member *member = sk_message_shapes[kind]->members; member->shape; member++)
            check_covered(member->shape);
        sk_message message = kind == SK_MESSAGE_TASK ? sample_task() : (sk_message){.kind = kind};
        sk_bytes bytes = encode(&message);
        assert_true(decodes(bytes.data, bytes.size));

        msgpack_unpacked unpacked;
        msgpack_unpacked_init(&unpacked);
        assert_int_equal(msgpack_unpack_next(&unpacked, (const char *)bytes.data, bytes.size, NULL),
                         MSGPACK_UNPACK_SUCCESS);
        assert_int_equal(unpacked.data.via.array.ptr[0].via.u64, kind);
        msgpack_unpacked_destroy(&unpacked);
    }
}

static void a_message_that_is_cut_short_is_refused(void **state) {
    sk_message message = sample_task();
    sk_bytes bytes = encode(&message);
    for (size_t size = 0; size < bytes.size; size++)
        assert_false(decodes(bytes.data, size));
}

#define DECODES(...) decodes((const uint8_t[]){0x92, __VA_ARGS__}, 1 + sizeof((const uint8_t[]){__VA_ARGS__}))

static void stretches_come_back_as_they_were_packed(void **state) {
    sk_stretch sent[] = {
        {5000, 0, 1000}, {6001, 1, 999}, {3, 900, 1}, {UINT32_MAX, UINT32_MAX, 1}, {0, 0, 0}};
    sk_bytes packed = sk_stretches_pack((sk_stretches){sent, SK_COUNT(sent)}, arena);
    sk_stretches got;
    assert_true(sk_stretches_unpack(packed, arena, &got) && got.count == SK_COUNT(sent));
    assert_memory_equal(got.items, sent, sizeof sent);
    packed.size--;
    assert_false(sk_stretches_unpack(packed, arena, &got));
}

static void a_condensed_report_keeps_its_skew_and_never_hides_a_row(void **state) {
    enum {
        PARTITIONS = 1000
    };
    for (uint64_t stray = 0; stray < 2; stray++) {
        uint64_t rows[PARTITIONS] = {[7] = 50000, [900] = stray};
        uint64_t totals[PARTITIONS] = {0};
        sk_task_report report = {.rows_out = 50000 + stray,
                                 .bytes_out = 50000 + stray,
                                 .partition_rows = {rows, PARTITIONS},
                                 .partition_bytes = {rows, PARTITIONS}};
        sk_report_condense(&report, arena);
        assert_true(report.partition_rows.count == 1 && sk_report_fits(&report, PARTITIONS) &&
                    !sk_report_fits(&report, 7));
        assert_int_equal(sk_report_partition_rows(&report, 7, PARTITIONS), 50000);
        assert_int_equal(sk_report_partition_rows(&report, 900, PARTITIONS), stray);
        uint64_t alike = sk_report_add_bytes(&report, PARTITIONS, totals);
        assert_int_equal(alike + totals[7], 50000);
    }
}

static void malformed_messages_are_refused(void **state) {
    assert_true(DECODES(SK_MESSAGE_RELEASE, 0x95, 1, 2, 0x91, 5, 0x90, 0x90));
    assert_false(DECODES(SK_MESSAGE_RELEASE, 0x95, 1, 2, 0x91, 5, 0x90, 0x90, 0)); /* a byte too many */
    assert_false(
        DECODES(SK_MESSAGE_RELEASE, 0x95, 1, 2, 0xdd, 0xff, 0xff, 0xff, 0xff, 0x90, 0x90)); /* a vast list */
    assert_false(DECODES(SK_MESSAGE_RELEASE, 0x95, 1, 2, 0x91, 0xa0, 0x90, 0x90)); /* text as a number */
    assert_false(DECODES(SK_MESSAGE_KINDS, 0x92, 1, 2));
    assert_false(DECODES(SK_MESSAGE_WELCOME, 0x92, 1, 0xcf, 0, 0, 0, 1, 0, 0, 0, 0)); /* an id of 33 bits */

    assert_true(DECODES(SK_MESSAGE_FIELDS, 0x93, 1, 2, 0x91, 0x94, 0xa1, 'a', 0, 0, 0));
    assert_false(DECODES(SK_MESSAGE_FIELDS, 0x93, 1, 2, 0x91, 0x94, 0xa1, '\0', 0, 0, 0));
    assert_false(DECODES(SK_MESSAGE_FIELDS, 0x93, 1, 2, 0x91, 0x94, 0xc0, 0, 0, 0));

    assert_true(DECODES(SK_MESSAGE_REFUSED, 0x94, 1, 2, 0x95, 1, 0xa5, 1, 2, 3, 4, 5, 0, 0xa0, 0xa0, 0xc0));
    assert_false(
        DECODES(SK_MESSAGE_REFUSED, 0x94, 1, 2, 0x95, 1, 0xa6, 1, 2, 3, 4, 5, 6, 0, 0xa0, 0xa0, 0xc0));
    assert_false(DECODES(SK_MESSAGE_REFUSED, 0x94, 1, 2, 0x95, 99, 0xa0, 0, 0xa0, 0xa0, 0xc0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_task_arrives_whole),
        cmocka_unit_test(an_error_keeps_its_kind_and_a_field_its_sign),
        cmocka_unit_test(every_kind_is_in_the_table_and_is_msgpack),
        cmocka_unit_test(a_message_that_is_cut_short_is_refused),
        cmocka_unit_test(stretches_come_back_as_they_were_packed),
        cmocka_unit_test(a_condensed_report_keeps_its_skew_and_never_hides_a_row),
        cmocka_unit_test(malformed_messages_are_refused),
    };
    arena = sk_arena_create();
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    sk_arena_destroy(arena);
    return failures;
}
