#include "coordinator/session/message.h"

#include "skein/lexer.h"

#include <event2/buffer.h>
#include <string.h>

sk_bytes sk_read_bytes(sk_reader *reader, size_t size) {
    if (reader->broken || size > reader->left) {
        reader->broken = true;
        return (sk_bytes){(const uint8_t *)"", 0};
    }
    sk_bytes bytes = {reader->next, size};
    reader->next += size;
    reader->left -= size;
    return bytes;
}

int64_t sk_read_integer(sk_reader *reader, size_t size) {
    sk_bytes bytes = sk_read_bytes(reader, size);
    return reader->broken ? 0 : sk_wire_load(bytes.data, size);
}

size_t sk_read_count(sk_reader *reader) {
    return (uint16_t)sk_read_integer(reader, 2);
}

const char *sk_read_text(sk_reader *reader) {
    sk_bytes text = sk_read_bytes(reader, strnlen((const char *)reader->next, reader->left) + 1);
    reader->broken |= !sk_is_utf8((const char *)text.data, text.size);
    return reader->broken ? "" : (const char *)text.data;
}

bool sk_read_end(const sk_reader *reader, sk_error *error) {
    return (!reader->broken && reader->left == 0) ||
           sk_fail(error, SK_STATE_PROTOCOL, "the message is malformed, or holds text that is not UTF-8");
}

void sk_add_string(sk_buffer *body, const char *text) {
    sk_buffer_add(body, text, strlen(text) + 1);
}

void sk_send(struct evbuffer *out, char type, sk_buffer *body) {
    char header[5] = {type};
    sk_wire_store(header + 1, body->size + 4, 4);
    evbuffer_add(out, header, sizeof header);
    if (body->size > 0) {
        evbuffer_add(out, body->data, body->size);
    }
    sk_buffer_free(body);
}

void sk_send_empty(struct evbuffer *out, char type) {
    sk_send(out, type, &(sk_buffer){0});
}

void sk_send_complete(struct evbuffer *out, const char *tag) {
    sk_buffer body = {0};
    sk_add_string(&body, tag);
    sk_send(out, 'C', &body);
}

static void add_report_field(sk_buffer *body, char code, const char *value) {
    if (value[0] != '\0') {
        sk_buffer_add(body, &code, 1);
        sk_add_string(body, value);
    }
}

void sk_send_report(struct evbuffer *out, const char *severity, const sk_error *report) {
    char position[SK_WIRE_TEXT_SIZE] = "";
    if (report->position > 0) {
        sk_print_integer(position, report->position);
    }
    sk_buffer body = {0};
    add_report_field(&body, 'S', severity);
    add_report_field(&body, 'V', severity);
    add_report_field(&body, 'C', report->sqlstate);
    add_report_field(&body, 'M', report->message);
    add_report_field(&body, 'H', report->hint);
    add_report_field(&body, 'P', position);
    sk_add_string(&body, "");
    sk_send(out, strcmp(severity, "ERROR") == 0 || strcmp(severity, "FATAL") == 0 ? 'E' : 'N', &body);
}

void sk_send_fields(struct evbuffer *out, sk_fields fields, sk_bytes formats) {
    sk_buffer body = {0};
    sk_wire_add(&body, fields.count, 2);
    for (size_t i = 0; i < fields.count; i++) {
        const sk_field *field = &fields.items[i];
        sk_add_string(&body, field->name);
        sk_wire_add(&body, 0, 6); /* the table and the column that it comes from */
        sk_wire_add(&body, field->type_oid, 4);
        sk_wire_add(&body, (uint64_t)field->type_size, 2);
        sk_wire_add(&body, (uint64_t)field->type_modifier, 4);
        sk_wire_add(&body, formats.size == 0 ? 0 : formats.data[i < formats.size ? i : 0], 2);
    }
    sk_send(out, 'T', &body);
}

void sk_send_text_row(struct evbuffer *out, const char *const *values, size_t count) {
    sk_buffer body = {0};
    sk_wire_add(&body, count, 2);
    for (size_t i = 0; i < count; i++) {
        sk_wire_add(&body, strlen(values[i]), 4);
        sk_buffer_add_text(&body, values[i]);
    }
    sk_send(out, 'D', &body);
}
