/*
 * A message is the msgpack array [kind, record]. msgpack-c writes it. It is read here, straight into the
 * structs, because msgpack-c's unpacker allocates whatever an array's header claims before it has seen one
 * element.
 */
#include "common/rpc/messages.h"

#include <msgpack.h>
#include <string.h>

/* Every SK_LIST has this layout. */
typedef SK_LIST(char) any_list;

static size_t count_members(const sk_shape *record) {
    size_t count = 0;
    while (record->members[count].shape)
        count++;
    return count;
}

/* ---- Writing ---- */

static int append(void *buffer, const char *bytes, size_t size) {
    sk_buffer_add(buffer, bytes, size);
    return 0;
}

static void write_text(msgpack_packer *packer, const char *text) {
    size_t length = strlen(text);
    msgpack_pack_str(packer, length);
    msgpack_pack_str_body(packer, text, length);
}

static void write_value(msgpack_packer *packer, const sk_shape *shape, const void *value) {
    switch (shape->kind) {
    case SK_SHAPE_FLAG:
        (*(const bool *)value ? msgpack_pack_true : msgpack_pack_false)(packer);
        break;
    case SK_SHAPE_NUMBER:
        msgpack_pack_uint64(packer, shape->size == 4 ? *(const uint32_t *)value : *(const uint64_t *)value);
        break;
    case SK_SHAPE_TEXT:
    case SK_SHAPE_OPTIONAL_TEXT: {
        const char *text = *(const char *const *)value;
        if (text || shape->kind == SK_SHAPE_TEXT)
            write_text(packer, text ? text : "");
        else
            msgpack_pack_nil(packer);
        break;
    }
    case SK_SHAPE_CHARACTERS:
        write_text(packer, value);
        break;
    case SK_SHAPE_BYTES: {
        const sk_bytes *bytes = value;
        msgpack_pack_bin(packer, bytes->size);
        if (bytes->size > 0)
            msgpack_pack_bin_body(packer, bytes->data, bytes->size);
        break;
    }
    case SK_SHAPE_LIST: {
        any_list list;
        memcpy(&list, value, sizeof list);
        msgpack_pack_array(packer, list.count);
        for (size_t i = 0; i < list.count; i++)
            write_value(packer, shape->item, list.items + i * shape->item->size);
        break;
    }
    case SK_SHAPE_RECORD:
        msgpack_pack_array(packer, count_members(shape));
        for (const sk_shape_member *member = shape->members; member->shape; member++)
            write_value(packer, member->shape, (const char *)value + member->offset);
        break;
    }
}

void sk_message_encode(const sk_message *message, sk_buffer *bytes) {
    msgpack_packer packer;
    msgpack_packer_init(&packer, bytes, append);
    msgpack_pack_array(&packer, 2);
    msgpack_pack_uint32(&packer, message->kind);
    write_value(&packer, sk_message_shapes[message->kind], message);
}

/* ---- Reading ---- */

typedef struct {
    sk_arena *arena;
    const uint8_t *next;
    size_t left;
} reader;

/* How msgpack spells a number or a length: inside the tag if it is small, or in the bytes after a wide tag.
 */
typedef struct {
    uint8_t first_small_tag;
    uint8_t small_tags;
    uint8_t first_wide_tag; /* each wide tag doubles the width */
    uint8_t wide_tags;
    uint8_t first_width;
} spelling;

static const spelling NUMBER = {0x00, 128, 0xcc, 4, 1};
static const spelling TEXT = {0xa0, 32, 0xd9, 3, 1};
static const spelling BYTES = {0x00, 0, 0xc4, 3, 1};
static const spelling ARRAY = {0x90, 16, 0xdc, 2, 2};
enum {
    TAG_NIL = 0xc0,
    TAG_FALSE = 0xc2,
    TAG_TRUE = 0xc3
};

static const uint8_t *take(reader *in, uint64_t size) {
    if (size > in->left)
        return NULL;
    in->left -= size;
    in->next += size;
    return in->next - size;
}

static bool take_tag(reader *in, uint8_t tag) {
    return in->left > 0 && *in->next == tag && take(in, 1);
}

static bool read_head(reader *in, spelling form, uint64_t *number) {
    const uint8_t *tag = take(in, 1);
    if (!tag)
        return false;
    *number = (uint8_t)(*tag - form.first_small_tag);
    if (*number < form.small_tags)
        return true;
    uint8_t doublings = *tag - form.first_wide_tag;
    if (doublings >= form.wide_tags)
        return false;
    size_t width = (size_t)form.first_width << doublings;
    const uint8_t *digits = take(in, width);
    *number = 0;
    for (size_t i = 0; digits && i < width; i++)
        *number = *number << 8 | digits[i];
    return digits != NULL;
}

static bool read_run(reader *in, spelling form, sk_bytes *run) {
    uint64_t size;
    if (!read_head(in, form, &size))
        return false;
    *run = (sk_bytes){take(in, size), size};
    return run->data != NULL;
}

static bool read_text(reader *in, const sk_shape *shape, void *value) {
    sk_bytes text;
    if (shape->kind == SK_SHAPE_OPTIONAL_TEXT && take_tag(in, TAG_NIL))
        return true;
    if (!read_run(in, TEXT, &text) || memchr(text.data, '\0', text.size))
        return false;
    if (shape->kind != SK_SHAPE_CHARACTERS)
        *(const char **)value = sk_arena_text_n(in->arena, (const char *)text.data, text.size);
    else if (text.size < shape->size)
        memcpy(value, text.data, text.size);
    else
        return false;
    return true;
}

static bool read_number(reader *in, const sk_shape *shape, void *value) {
    uint64_t number;
    if (!read_head(in, NUMBER, &number) || number > shape->greatest)
        return false;
    if (shape->size == 4)
        *(uint32_t *)value = number;
    else
        *(uint64_t *)value = number;
    return true;
}

static bool read_bytes(reader *in, sk_bytes *bytes) {
    if (!read_run(in, BYTES, bytes))
        return false;
    bytes->data = bytes->size > 0 ? sk_arena_copy(in->arena, bytes->data, bytes->size) : NULL;
    return true;
}

static bool read_value(reader *in, const sk_shape *shape, void *value);

static bool read_list(reader *in, const sk_shape *item, void *value) {
    /* A count that the remaining bytes could not hold is refused before it costs any memory. */
    size_t least_bytes = 1 + (item->kind == SK_SHAPE_RECORD ? count_members(item) : 0);
    uint64_t count;
    if (!read_head(in, ARRAY, &count) || count > in->left / least_bytes)
        return false;
    any_list list = {count > 0 ? sk_arena_allocate(in->arena, count * item->size) : NULL, count, count};
    memcpy(value, &list, sizeof list);
    for (size_t i = 0; i < count; i++)
        if (!read_value(in, item, list.items + i * item->size))
            return false;
    return true;
}

static bool read_record(reader *in, const sk_shape *shape, char *value) {
    uint64_t count;
    if (!read_head(in, ARRAY, &count) || count != count_members(shape))
        return false;
    for (const sk_shape_member *member = shape->members; member->shape; member++)
        if (!read_value(in, member->shape, value + member->offset))
            return false;
    return true;
}

/* `value` starts as zeroes. The depth of the recursion is that of the shapes, whatever the bytes say. */
static bool read_value(reader *in, const sk_shape *shape, void *value) {
    switch (shape->kind) {
    case SK_SHAPE_FLAG:
        *(bool *)value = take_tag(in, TAG_TRUE);
        return *(bool *)value || take_tag(in, TAG_FALSE);
    case SK_SHAPE_NUMBER:
        return read_number(in, shape, value);
    case SK_SHAPE_TEXT:
    case SK_SHAPE_OPTIONAL_TEXT:
    case SK_SHAPE_CHARACTERS:
        return read_text(in, shape, value);
    case SK_SHAPE_BYTES:
        return read_bytes(in, value);
    case SK_SHAPE_LIST:
        return read_list(in, shape->item, value);
    case SK_SHAPE_RECORD:
        return read_record(in, shape, value);
    }
    return false;
}

sk_message *sk_message_decode(sk_arena *arena, sk_bytes bytes, sk_error *error) {
    reader in = {arena, bytes.data, bytes.size};
    sk_message *message = SK_NEW(arena, sk_message);
    uint64_t parts, kind;
    if (read_head(&in, ARRAY, &parts) && parts == 2 && read_head(&in, NUMBER, &kind) &&
        kind < SK_MESSAGE_KINDS && read_record(&in, sk_message_shapes[kind], (char *)message) &&
        in.left == 0) {
        message->kind = (sk_message_kind)kind;
        return message;
    }
    sk_fail(error, SK_STATE_PROTOCOL, "a message of %zu bytes is malformed at byte %zu", bytes.size,
            bytes.size - in.left);
    return NULL;
}

sk_message *sk_message_copy(sk_arena *arena, const sk_message *message) {
    sk_buffer bytes = {0};
    sk_error error;
    sk_message_encode(message, &bytes);
    sk_message *copy = sk_message_decode(arena, (sk_bytes){(const uint8_t *)bytes.data, bytes.size}, &error);
    sk_buffer_free(&bytes);
    return copy;
}
