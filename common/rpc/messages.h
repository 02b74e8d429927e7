/* The layout of every message, as data that the codec walks. */
#ifndef SKEIN_COMMON_RPC_MESSAGES_H
#define SKEIN_COMMON_RPC_MESSAGES_H

#include "skein/rpc.h"

/* Raise it with any change to messages.c, to the framing or to what a payload means. */
enum {
    SK_PROTOCOL_VERSION = 2
};

typedef enum {
    SK_SHAPE_FLAG,
    SK_SHAPE_NUMBER,        /* of four or eight bytes */
    SK_SHAPE_TEXT,          /* NULL travels as the empty text, so a receiver never sees it */
    SK_SHAPE_OPTIONAL_TEXT, /* NULL travels as nil */
    SK_SHAPE_CHARACTERS,    /* a terminated text in an array of char */
    SK_SHAPE_BYTES,
    SK_SHAPE_LIST,   /* an SK_LIST, as an array */
    SK_SHAPE_RECORD, /* a struct, as an array of its members */
} sk_shape_kind;

typedef struct sk_shape sk_shape;

typedef struct {
    size_t offset;
    const sk_shape *shape; /* NULL ends a record */
} sk_shape_member;

struct sk_shape {
    sk_shape_kind kind;
    size_t size; /* in memory */
    union {
        uint64_t greatest;
        const sk_shape *item;
        const sk_shape_member *members;
    };
};

/* For each kind, a record of the members of sk_message that it uses. */
extern const sk_shape *const sk_message_shapes[SK_MESSAGE_KINDS];

#endif
