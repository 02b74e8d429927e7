#include "common/lake/avro/avro.h"
#include "common/lake/avro/codec.h"

#include <string.h>

enum {
    LARGEST_BLOCK = 256 << 20,
    MOST_VALUES = 4 << 20 /* in one record. Nulls take no bytes, so a file's size is no bound */
};

/* A read past the end sets `damaged` and gives zeroes, so that callers check once. */
typedef struct {
    const uint8_t *at;
    const uint8_t *end;
    bool damaged;
    sk_arena *arena;
    size_t values;
} decoder;

static const sk_avro_type key_type = {SK_AVRO_BYTES};

static decoder decoder_of(sk_bytes bytes) {
    return (decoder){bytes.data, bytes.data + bytes.size};
}

static int64_t read_long(decoder *in) {
    uint64_t bits = 0;
    for (unsigned shift = 0; shift < 64 && in->at < in->end; shift += 7) {
        uint8_t byte = *in->at++;
        bits |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return (int64_t)((bits >> 1) ^ (0 - (bits & 1)));
    }
    in->damaged = true;
    return 0;
}

static sk_bytes read_fixed(decoder *in, uint64_t size) {
    in->damaged |= size > (uint64_t)(in->end - in->at);
    sk_bytes bytes = {in->at, in->damaged ? 0 : size};
    in->at += bytes.size;
    return bytes;
}

static sk_bytes read_bytes(decoder *in) {
    return read_fixed(in, (uint64_t)read_long(in));
}

static void read_into(decoder *in, void *target, size_t size) {
    sk_bytes bytes = read_fixed(in, size);
    memcpy(target, bytes.data, bytes.size);
}

/* The number of items in the next block of an array or a map; 0 after the last. */
static uint64_t read_block_count(decoder *in) {
    int64_t count = read_long(in);
    if (count < 0)
        read_long(in);
    uint64_t items = count < 0 ? 0 - (uint64_t)count : (uint64_t)count;
    in->damaged |= items > (uint64_t)(in->end - in->at);
    return in->damaged ? 0 : items;
}

static void read_value(decoder *in, const sk_avro_type *type, sk_avro_value *value);

static bool make_room(decoder *in, sk_avro_value *value, size_t count) {
    in->values += count;
    in->damaged |= in->values > MOST_VALUES;
    if (in->damaged)
        return false;
    sk_avro_value *items = SK_NEW_ARRAY(in->arena, sk_avro_value, count);
    value->items = value->count ? memcpy(items, value->items, value->count * sizeof *items) : items;
    return true;
}

static void read_collection(decoder *in, const sk_avro_type *type, sk_avro_value *value) {
    bool keyed = type->kind == SK_AVRO_MAP;
    size_t capacity = 0;
    for (uint64_t count; (count = read_block_count(in)) > 0;) {
        size_t needed = value->count + count * (1 + keyed);
        if (needed > capacity && !make_room(in, value, capacity = SK_MAX(needed, 2 * capacity)))
            return;
        for (; count > 0 && !in->damaged; count--) {
            if (keyed)
                read_value(in, &key_type, &value->items[value->count++]);
            read_value(in, type->members.items[0].type, &value->items[value->count++]);
        }
    }
}

static void read_value(decoder *in, const sk_avro_type *type, sk_avro_value *value) {
    float single = 0;
    uint64_t branch;
    value->type = type;
    switch (type->kind) {
    case SK_AVRO_NULL:
        break;
    case SK_AVRO_BOOLEAN:
        value->integer = read_long(in) != 0;
        break;
    case SK_AVRO_LONG:
        value->integer = read_long(in);
        break;
    case SK_AVRO_FLOAT:
        read_into(in, &single, sizeof single);
        value->real = single;
        break;
    case SK_AVRO_DOUBLE:
        read_into(in, &value->real, sizeof value->real);
        break;
    case SK_AVRO_BYTES:
        value->bytes = read_bytes(in);
        break;
    case SK_AVRO_FIXED:
        value->bytes = read_fixed(in, type->size);
        break;
    case SK_AVRO_RECORD:
        if (make_room(in, value, type->members.count))
            SK_EACH (member, type->members)
                read_value(in, member->type, &value->items[value->count++]);
        break;
    case SK_AVRO_ARRAY:
    case SK_AVRO_MAP:
        read_collection(in, type, value);
        break;
    case SK_AVRO_UNION:
        branch = (uint64_t)read_long(in);
        in->damaged |= branch >= type->members.count;
        if (!in->damaged)
            read_value(in, type->members.items[branch].type, value);
        break;
    }
}

/* ---- Files ---- */

static bool same_bytes(sk_bytes bytes, const void *expected, size_t size) {
    return bytes.size == size && memcmp(bytes.data, expected, size) == 0;
}

/* Reads up to the header's sync marker, and gives the value of one key. */
static sk_bytes read_header(decoder *in, const char *key) {
    sk_bytes found = {0};
    bool magic = same_bytes(read_fixed(in, strlen(SK_AVRO_MAGIC)), SK_AVRO_MAGIC, strlen(SK_AVRO_MAGIC));
    in->damaged |= !magic;
    for (uint64_t count; (count = read_block_count(in)) > 0;) {
        for (; count > 0; count--) {
            sk_bytes name = read_bytes(in), value = read_bytes(in);
            if (!in->damaged && same_bytes(name, key, strlen(key)))
                found = value;
        }
    }
    return found;
}

sk_bytes sk_avro_property(sk_bytes file, const char *key) {
    decoder in = decoder_of(file);
    return read_header(&in, key);
}

typedef struct {
    const sk_avro_type *type;
    sk_decompressor decompress;
    sk_avro_visitor visit;
    void *context;
} file_reader;

static bool fail_damaged(sk_error *error) {
    return sk_fail(error, SK_STATE_CORRUPT, "it is not a whole Avro file");
}

bool sk_avro_check_end(sk_bytes file, sk_error *error) {
    decoder in = decoder_of(file);
    read_header(&in, "");
    sk_bytes sync = read_fixed(&in, SK_AVRO_SYNC_BYTES);
    return (!in.damaged && same_bytes(sync, in.end - sync.size, sync.size)) || fail_damaged(error);
}

static bool read_records(const file_reader *reader, sk_buffer *block, uint64_t count, sk_error *error) {
    decoder in = decoder_of((sk_bytes){(const uint8_t *)sk_buffer_text(block), block->size});
    bool ok = count <= block->size || fail_damaged(error);
    for (; ok && count > 0; count--) {
        sk_avro_value record = {0};
        in.arena = sk_arena_create();
        in.values = 0;
        read_value(&in, reader->type, &record);
        ok = in.damaged ? fail_damaged(error) : reader->visit(reader->context, in.arena, &record, error);
        sk_arena_destroy(in.arena);
    }
    return ok && (in.at == in.end || fail_damaged(error));
}

static bool read_blocks(const file_reader *reader, decoder *in, sk_error *error) {
    sk_bytes sync = read_fixed(in, SK_AVRO_SYNC_BYTES);
    sk_buffer block = {0};
    bool ok = !in->damaged || fail_damaged(error);
    while (ok && in->at < in->end) {
        uint64_t count = (uint64_t)read_long(in);
        sk_bytes packed = read_bytes(in);
        block.size = 0;
        bool whole = same_bytes(read_fixed(in, sync.size), sync.data, sync.size) &&
                     reader->decompress(packed, LARGEST_BLOCK, &block);
        ok = whole ? read_records(reader, &block, count, error) : fail_damaged(error);
    }
    sk_buffer_free(&block);
    return ok;
}

bool sk_avro_read(sk_bytes file, sk_avro_visitor visit, void *context, sk_error *error) {
    decoder in = decoder_of(file);
    sk_bytes schema_text = read_header(&in, "avro.schema"), codec = sk_avro_property(file, "avro.codec");
    json_t *schema = json_loadb((const char *)schema_text.data, schema_text.size, JSON_DECODE_ANY, NULL);
    if (!schema)
        return fail_damaged(error);
    sk_arena *arena = sk_arena_create();
    const char *name = codec.data ? sk_arena_text_n(arena, (const char *)codec.data, codec.size) : "null";
    file_reader reader = {sk_avro_type_parse(arena, schema, error), sk_avro_codec(name), visit, context};
    json_decref(schema);
    bool ok = reader.type && (reader.decompress ? read_blocks(&reader, &in, error)
                                                : sk_fail(error, SK_STATE_UNSUPPORTED,
                                                          "the Avro codec \"%s\" is not supported", name));
    sk_arena_destroy(arena);
    return ok;
}

/* ---- Values ---- */

static bool is_kind(const sk_avro_value *value, sk_avro_kind kind) {
    return value && value->type->kind == kind;
}

const sk_avro_value *sk_avro_field(const sk_avro_value *record, const char *name) {
    for (size_t i = 0; is_kind(record, SK_AVRO_RECORD) && i < record->count; i++)
        if (strcmp(record->type->members.items[i].name, name) == 0)
            return is_kind(&record->items[i], SK_AVRO_NULL) ? NULL : &record->items[i];
    return NULL;
}

int64_t sk_avro_integer(const sk_avro_value *value, int64_t missing) {
    return is_kind(value, SK_AVRO_LONG) || is_kind(value, SK_AVRO_BOOLEAN) ? value->integer : missing;
}

sk_bytes sk_avro_bytes(const sk_avro_value *value) {
    return is_kind(value, SK_AVRO_BYTES) || is_kind(value, SK_AVRO_FIXED) ? value->bytes : (sk_bytes){0};
}

const char *sk_avro_text(sk_arena *arena, const sk_avro_value *value) {
    sk_bytes bytes = sk_avro_bytes(value);
    return bytes.data && !memchr(bytes.data, 0, bytes.size)
               ? sk_arena_text_n(arena, (const char *)bytes.data, bytes.size)
               : NULL;
}

size_t sk_avro_count(const sk_avro_value *value) {
    return is_kind(value, SK_AVRO_ARRAY) ? value->count : 0;
}
