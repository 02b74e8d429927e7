/* The small XML documents that S3 and STS reply with. */
#ifndef SKEIN_COMMON_OBJECT_XML_H
#define SKEIN_COMMON_OBJECT_XML_H

#include "skein/buffer.h"
#include "skein/error.h"

typedef struct sk_xml {
    const char *name;
    const char *text; /* of an element without children */
    SK_LIST(struct sk_xml *) children;
} sk_xml;

/* The root element; NULL unless the document is whole and well formed. */
const sk_xml *sk_xml_parse(sk_arena *arena, const sk_buffer *document, sk_error *error);
/* The first element of this name below `element`, at any depth, and its text. NULL if there is none. */
const sk_xml *sk_xml_find(const sk_xml *element, const char *name);
const char *sk_xml_text(const sk_xml *element, const char *name);

/* Reads a time such as 2024-05-01T12:00:00.250Z, as microseconds since 1970. */
bool sk_parse_iso_time(const char *text, int64_t *microseconds);

#endif
