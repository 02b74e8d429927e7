/* The footer is a FileMetaData in Thrift's compact protocol. The numbers of its fields are parquet.thrift's.
 */
#include "worker/source/object/footer.h"

#include <stdlib.h>
#include <string.h>

typedef enum {
    STOP,
    TRUE,
    FALSE,
    BYTE,
    I16,
    I32,
    I64,
    DOUBLE,
    BINARY,
    LIST,
    SET,
    MAP,
    STRUCT,
} wire_type;

enum {
    DEEPEST = 32
};

/* Once it has failed it is at the end, where everything reads as zero, which ends every loop. */
typedef struct {
    const uint8_t *at;
    const uint8_t *end;
    bool failed;
} reader;

typedef struct {
    int64_t number;
    wire_type type;
} member;

static void fail(reader *in) {
    in->failed = true;
    in->at = in->end;
}

static const uint8_t *take(reader *in, uint64_t size) {
    if (size > (size_t)(in->end - in->at)) {
        fail(in);
        return NULL;
    }
    in->at += size;
    return in->at - size;
}

static uint8_t read_byte(reader *in) {
    const uint8_t *byte = take(in, 1);
    return byte ? *byte : 0;
}

static uint64_t read_varint(reader *in) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = read_byte(in);
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return value;
    }
    fail(in);
    return 0;
}

static int64_t read_integer(reader *in) {
    uint64_t zigzag = read_varint(in);
    return (int64_t)(zigzag >> 1) ^ -(int64_t)(zigzag & 1);
}

/* A size, an offset or a count. The bound keeps sums of them from overflowing. */
static uint64_t read_amount(reader *in) {
    int64_t value = read_integer(in);
    return value < 0 || value > INT64_C(1) << 60 ? 0 : (uint64_t)value;
}

/* Advances to a struct's next member. False at its end. */
static bool next_member(reader *in, member *current) {
    uint8_t header = read_byte(in);
    current->type = header & 0x0F;
    if (current->type != STOP)
        current->number = header >> 4 ? current->number + (header >> 4) : (int16_t)read_integer(in);
    return current->type != STOP;
}

static bool is(member current, int64_t number, wire_type type) {
    return current.number == number && current.type == type;
}

static uint64_t begin_list(reader *in, wire_type *element) {
    uint8_t header = read_byte(in);
    *element = header & 0x0F;
    return header >> 4 == 15 ? read_varint(in) : header >> 4;
}

static uint64_t begin_structs(reader *in) {
    wire_type element;
    uint64_t count = begin_list(in, &element);
    if (count && element != STRUCT)
        fail(in);
    return count;
}

static void skip(reader *in, wire_type type, unsigned depth);

/* A boolean is part of its member's header, but takes a byte of a list. */
static void skip_elements(reader *in, uint64_t count, wire_type first, wire_type second, unsigned depth) {
    for (uint64_t i = 0; i < count && !in->failed; i++) {
        wire_type type = i % 2 ? second : first;
        skip(in, type == TRUE || type == FALSE ? BYTE : type, depth);
    }
}

static void skip(reader *in, wire_type type, unsigned depth) {
    if (depth > DEEPEST || type == STOP || type > STRUCT) {
        fail(in);
    } else if (type == BYTE || type == DOUBLE || type == BINARY) {
        take(in, type == BINARY ? read_varint(in) : type == DOUBLE ? 8 : 1);
    } else if (type == I16 || type == I32 || type == I64) {
        read_varint(in);
    } else if (type == LIST || type == SET) {
        wire_type element;
        uint64_t count = begin_list(in, &element);
        skip_elements(in, count, element, element, depth + 1);
    } else if (type == MAP) {
        uint64_t count = read_varint(in);
        uint8_t types = count ? read_byte(in) : 0;
        skip_elements(in, count * 2, types >> 4, types & 0x0F, depth + 1);
    } else if (type == STRUCT) {
        for (member each = {0}; next_member(in, &each);)
            skip(in, each.type, depth + 1);
    }
}

typedef struct {
    reader in;
    sk_arena *arena;
    sk_parquet_layout layout;
    sk_numbers leaves; /* for each column of a row group, its top-level field */
} footer_parser;

/* The schema is a tree in prefix order, in which each element says how many children it has. */
static void read_schema(footer_parser *parser) {
    reader *in = &parser->in;
    uint64_t count = begin_structs(in);
    uint64_t owed = 0; /* the elements still to come of the top-level field at hand */
    for (uint64_t i = 0; i < count && !in->failed; i++) {
        sk_parquet_field field = {"", -1};
        uint64_t children = 0;
        for (member each = {0}; next_member(in, &each);) {
            if (is(each, 4, BINARY) && owed == 0) {
                uint64_t size = read_varint(in);
                const uint8_t *name = take(in, size);
                field.name = name ? sk_arena_text_n(parser->arena, (const char *)name, size) : "";
            } else if (is(each, 5, I32)) {
                children = read_amount(in);
            } else if (is(each, 9, I32)) {
                field.id = read_integer(in);
            } else {
                skip(in, each.type, 0);
            }
        }
        if (i == 0)
            continue;
        if (owed == 0)
            SK_PUSH(parser->arena, parser->layout.fields, field);
        owed += children - (owed > 0);
        if (children == 0)
            SK_PUSH(parser->arena, parser->leaves, (uint32_t)parser->layout.fields.count - 1);
    }
}

/* Some writers give a dictionary offset of 0 to a chunk that has no dictionary. */
static sk_extent read_chunk_metadata(reader *in) {
    uint64_t size = 0;
    uint64_t data = 0;
    uint64_t dictionary = 0;
    for (member each = {0}; next_member(in, &each);) {
        if (is(each, 7, I64))
            size = read_amount(in);
        else if (is(each, 9, I64))
            data = read_amount(in);
        else if (is(each, 11, I64))
            dictionary = read_amount(in);
        else
            skip(in, each.type, 0);
    }
    uint64_t first = dictionary >= 4 && dictionary < data ? dictionary : data;
    return (sk_extent){first, first + size};
}

static void read_chunks(footer_parser *parser) {
    reader *in = &parser->in;
    uint64_t count = begin_structs(in);
    if (count != parser->leaves.count)
        fail(in);
    for (uint64_t i = 0; i < count && !in->failed; i++) {
        sk_column_chunk chunk = {.field = parser->leaves.items[i],
                                 .group = (uint32_t)parser->layout.groups.count};
        for (member each = {0}; next_member(in, &each);) {
            if (is(each, 3, STRUCT))
                chunk.bytes = read_chunk_metadata(in);
            else
                skip(in, each.type, 0);
        }
        if (chunk.bytes.first < chunk.bytes.end)
            SK_PUSH(parser->arena, parser->layout.chunks, chunk);
    }
}

static void read_groups(footer_parser *parser) {
    reader *in = &parser->in;
    sk_row_range rows = {0};
    for (uint64_t count = begin_structs(in); count > 0 && !in->failed; count--) {
        rows = (sk_row_range){rows.first + rows.count, 0};
        for (member each = {0}; next_member(in, &each);) {
            if (is(each, 1, LIST))
                read_chunks(parser);
            else if (is(each, 3, I64))
                rows.count = read_amount(in);
            else
                skip(in, each.type, 0);
        }
        SK_PUSH(parser->arena, parser->layout.groups, rows);
    }
}

static int compare_chunks(const void *a, const void *b) {
    uint64_t first = ((const sk_column_chunk *)a)->bytes.first;
    uint64_t second = ((const sk_column_chunk *)b)->bytes.first;
    return (first > second) - (first < second);
}

static bool put_in_order(sk_parquet_layout *layout, uint64_t file_size) {
    if (layout->chunks.count > 1)
        qsort(layout->chunks.items, layout->chunks.count, sizeof(sk_column_chunk), compare_chunks);
    uint64_t end = 0;
    SK_EACH (chunk, layout->chunks) {
        if (chunk->bytes.first < end || chunk->bytes.end > file_size)
            return false;
        end = chunk->bytes.end;
    }
    return true;
}

bool sk_footer_parse(sk_arena *arena, sk_bytes footer, uint64_t file_size, sk_parquet_layout *layout) {
    footer_parser parser = {{footer.data, footer.data + footer.size}, arena};
    for (member each = {0}; next_member(&parser.in, &each);) {
        if (is(each, 2, LIST))
            read_schema(&parser);
        else if (is(each, 4, LIST))
            read_groups(&parser);
        else
            skip(&parser.in, each.type, 0);
    }
    bool sound = !parser.in.failed && put_in_order(&parser.layout, file_size);
    *layout = sound ? parser.layout : (sk_parquet_layout){0};
    return sound;
}

uint64_t sk_footer_size(const uint8_t ending[8]) {
    if (memcmp(ending + 4, "PAR1", 4) != 0)
        return 0;
    return ending[0] | (uint64_t)ending[1] << 8 | (uint64_t)ending[2] << 16 | (uint64_t)ending[3] << 24;
}
