#include "common/rpc/messages.h"

#define SHAPE(...) (&(const sk_shape){__VA_ARGS__})
#define NUMBER(type, most) SHAPE(SK_SHAPE_NUMBER, sizeof(type), .greatest = (most))
#define LIST(shape) SHAPE(SK_SHAPE_LIST, sizeof(sk_texts), .item = (shape))
#define MEMBERS(...) .members = ((const sk_shape_member[]){__VA_ARGS__, {0}})
#define RECORD(name, type, ...)                                                                              \
    static const sk_shape name = {SK_SHAPE_RECORD, sizeof(type), MEMBERS(__VA_ARGS__)}

static const sk_shape flag = {SK_SHAPE_FLAG, sizeof(bool)};
static const sk_shape number32 = {SK_SHAPE_NUMBER, sizeof(uint32_t), .greatest = UINT32_MAX};
static const sk_shape number64 = {SK_SHAPE_NUMBER, sizeof(uint64_t), .greatest = UINT64_MAX};
static const sk_shape text = {SK_SHAPE_TEXT, sizeof(char *)};
static const sk_shape optional_text = {SK_SHAPE_OPTIONAL_TEXT, sizeof(char *)};
static const sk_shape bytes = {SK_SHAPE_BYTES, sizeof(sk_bytes)};

/* clang-format off */

/* A member of the struct T. The compiler picks a PLAIN one's shape, so the table cannot disagree with its type. */
#define AS(member, shape) {offsetof(T, member), (shape)}
#define CHARACTERS(member) AS(member, SHAPE(SK_SHAPE_CHARACTERS, sizeof(((T *)0)->member)))
#define PLAIN(member) AS(member, _Generic(((T *)0)->member, \
    bool: &flag, int32_t: &number32, uint32_t: &number32, uint64_t: &number64, const char *: &text, \
    sk_bytes: &bytes, sk_texts: LIST(&text), sk_numbers: LIST(&number32), sk_counts: LIST(&number64)))

#define T sk_error
RECORD(error, T, AS(kind, NUMBER(sk_error_kind, SK_ERROR_STALE)), CHARACTERS(sqlstate), PLAIN(position),
       CHARACTERS(message), CHARACTERS(hint));
#undef T

#define T sk_field
RECORD(field, T, PLAIN(name), PLAIN(type_oid), PLAIN(type_size), PLAIN(type_modifier));
#undef T

#define T sk_column
RECORD(column, T, PLAIN(name), PLAIN(type));
#undef T

#define T sk_scan_range
RECORD(scan_range, T, PLAIN(locator), PLAIN(first), PLAIN(length), PLAIN(rows));
#undef T

#define T sk_scan_filter
RECORD(scan_filter, T, PLAIN(column), PLAIN(operation), PLAIN(literal));
#undef T

#define T sk_slice
RECORD(slice, T, PLAIN(partition), PLAIN(first_row), PLAIN(end_row));
#undef T

#define T sk_excerpt
RECORD(excerpt, T, PLAIN(task), PLAIN(worker), PLAIN(address), AS(slices, LIST(&slice)));
#undef T

#define T sk_producers
RECORD(producers, T, PLAIN(stretches), AS(slices, LIST(&slice)), PLAIN(all_partitions));
#undef T

#define T sk_cte_counts
RECORD(cte_counts, T, PLAIN(id), PLAIN(sink_num), PLAIN(source_num));
#undef T

#define T sk_relation
RECORD(relation, T, AS(kind, NUMBER(sk_relation_kind, SK_RELATION_CTE)), AS(columns, LIST(&column)),
       PLAIN(ordered), AS(table, &optional_text), AS(ranges, LIST(&scan_range)),
       AS(filters, LIST(&scan_filter)), AS(detail, &optional_text), AS(producers, LIST(&producers)), AS(cte, &cte_counts));
#undef T

#define T sk_output
RECORD(output, T, AS(kind, NUMBER(sk_output_kind, SK_OUTPUT_FILE)), AS(columns, LIST(&column)),
       PLAIN(ordered), PLAIN(partitions), PLAIN(routes), PLAIN(by_hash), PLAIN(sketch_precision),
       AS(cte, &cte_counts), PLAIN(formats), PLAIN(describe), AS(destination, &optional_text));
#undef T

#define T sk_task
RECORD(task, T, PLAIN(query), PLAIN(id), PLAIN(fragment), AS(time_zone, &optional_text),
       PLAIN(parts), AS(relations, LIST(&relation)), AS(fallback_sql, &optional_text), PLAIN(views),
       AS(output, &output), PLAIN(profiled));
#undef T

#define T sk_manifest_entry
RECORD(manifest_entry, T, PLAIN(id), PLAIN(name), PLAIN(sinks), PLAIN(sources));
#undef T

#define T sk_manifest
RECORD(manifest, T, PLAIN(query), PLAIN(version), AS(entries, LIST(&manifest_entry)));
#undef T

#define T sk_task_report
RECORD(report, T, PLAIN(rows_in), PLAIN(rows_out), PLAIN(bytes_out), PLAIN(bytes_fetched),
       PLAIN(bytes_spilled), PLAIN(wait_microseconds), PLAIN(run_microseconds), PLAIN(condensed),
       PLAIN(listed_partitions), PLAIN(partition_rows),
       PLAIN(partition_bytes), PLAIN(nulls), AS(sketches, LIST(&bytes)), AS(written, &optional_text),
       AS(profile, &optional_text));
#undef T

#define T sk_grant
RECORD(grant, T, PLAIN(prefix), AS(access_key, &optional_text), AS(secret_key, &optional_text),
       AS(session_token, &optional_text), AS(endpoint, &optional_text), AS(region, &optional_text),
       AS(addressing, &optional_text));
#undef T

#define T sk_usage
RECORD(usage, T, PLAIN(tasks), PLAIN(cte_entries), PLAIN(exchange_bytes), PLAIN(spill_bytes),
       PLAIN(resident_bytes));
#undef T

#define T sk_file_request
RECORD(file_request, T, AS(action, NUMBER(sk_file_action, SK_FILE_CHECK_EMPTY)), PLAIN(name),
       AS(address, &optional_text), AS(checksum, &optional_text), AS(url, &optional_text), PLAIN(size),
       PLAIN(offset));
#undef T

#define T sk_file_reply
RECORD(file_reply, T, AS(error, &error), AS(stamp, &optional_text), PLAIN(source_failed));
#undef T

#define T sk_message
#define MESSAGE(...) SHAPE(SK_SHAPE_RECORD, sizeof(T), MEMBERS(PLAIN(query), PLAIN(id), __VA_ARGS__))
#define BARE_MESSAGE SHAPE(SK_SHAPE_RECORD, sizeof(T), MEMBERS(PLAIN(query), PLAIN(id)))
#define FAILURE_MESSAGE MESSAGE(AS(failure.error, &error), AS(failure.worker, &optional_text))

const sk_shape *const sk_message_shapes[SK_MESSAGE_KINDS] = {
    [SK_MESSAGE_REGISTER]     = MESSAGE(PLAIN(registration.name), PLAIN(registration.address),
                                        PLAIN(registration.engine_version), PLAIN(registration.instance),
                                        PLAIN(registration.threads), PLAIN(registration.memory)),
    [SK_MESSAGE_HEARTBEAT]    = MESSAGE(AS(usage, &usage)),
    [SK_MESSAGE_TASK_DONE]    = MESSAGE(AS(report, &report), PLAIN(cpu_microseconds)),
    [SK_MESSAGE_TASK_FAILED]  = MESSAGE(AS(failure.error, &error), AS(failure.worker, &optional_text),
                                        PLAIN(cpu_microseconds)),
    [SK_MESSAGE_TASK_PROGRESS] = MESSAGE(PLAIN(progress.rows_in), PLAIN(progress.rows_out), PLAIN(cpu_microseconds)),
    [SK_MESSAGE_FIELDS]       = MESSAGE(AS(fields, LIST(&field))),
    [SK_MESSAGE_ROWS]         = MESSAGE(PLAIN(row_count)),
    [SK_MESSAGE_WELCOME]      = BARE_MESSAGE,
    [SK_MESSAGE_REFUSED]      = FAILURE_MESSAGE,
    [SK_MESSAGE_ROSTER]       = MESSAGE(PLAIN(roster.names), PLAIN(roster.addresses)),
    [SK_MESSAGE_MANIFEST]     = MESSAGE(AS(manifest, &manifest)),
    [SK_MESSAGE_TASK]         = MESSAGE(AS(task, &task), AS(group, &optional_text), PLAIN(weight)),
    [SK_MESSAGE_PREFETCH]     = MESSAGE(AS(producers, LIST(&producers))),
    [SK_MESSAGE_CREDIT]       = MESSAGE(PLAIN(credit)),
    [SK_MESSAGE_RELEASE]      = MESSAGE(PLAIN(release.tasks), PLAIN(release.ctes), PLAIN(release.exchanges)),
    [SK_MESSAGE_END_QUERY]    = BARE_MESSAGE,
    [SK_MESSAGE_NOTE]         = BARE_MESSAGE,
    [SK_MESSAGE_FETCH]        = MESSAGE(AS(fetch.excerpt, &excerpt), PLAIN(fetch.compress)),
    [SK_MESSAGE_BLOCKS]       = MESSAGE(PLAIN(last)),
    [SK_MESSAGE_FETCH_FAILED] = FAILURE_MESSAGE,
    [SK_MESSAGE_GRANTS]       = MESSAGE(AS(grants, LIST(&grant))),
    [SK_MESSAGE_READ]         = MESSAGE(PLAIN(read.path), AS(read.after, &optional_text), PLAIN(read.list),
                                        PLAIN(read.offset)),
    [SK_MESSAGE_CONTENT]      = BARE_MESSAGE,
    [SK_MESSAGE_READ_FAILED]  = FAILURE_MESSAGE,
    [SK_MESSAGE_FILE_REQUEST] = MESSAGE(AS(file_request, &file_request)),
    [SK_MESSAGE_FILE_REPLY]   = MESSAGE(AS(file_reply, &file_reply)),
};

/* clang-format on */
