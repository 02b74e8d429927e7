#include "common/object/xml.h"

#include <expat.h>
#include <limits.h>
#include <string.h>
#include <time.h>

enum {
    DEEPEST = 16
};

typedef struct {
    XML_Parser parser;
    sk_arena *arena;
    sk_xml *open[DEEPEST + 1]; /* the first stands for the document */
    size_t depth;
    sk_buffer text;
    bool refused;
} tree_builder;

static void refuse(tree_builder *builder) {
    builder->refused = true;
    XML_StopParser(builder->parser, XML_FALSE);
}

static void on_start(void *context, const char *name, const char **attributes) {
    (void)attributes;
    tree_builder *builder = context;
    if (builder->depth == DEEPEST || builder->refused) {
        refuse(builder);
        return;
    }
    sk_xml *element = SK_NEW(builder->arena, sk_xml);
    element->name = sk_arena_text(builder->arena, name);
    SK_PUSH(builder->arena, builder->open[builder->depth]->children, element);
    builder->open[++builder->depth] = element;
    builder->text.size = 0;
}

static void on_end(void *context, const char *name) {
    (void)name;
    tree_builder *builder = context;
    if (builder->refused)
        return;
    sk_xml *element = builder->open[builder->depth--];
    element->text =
        element->children.count ? "" : sk_arena_text(builder->arena, sk_buffer_text(&builder->text));
}

static void on_text(void *context, const char *text, int length) {
    sk_buffer_add(&((tree_builder *)context)->text, text, (size_t)length);
}

/* No reply has a document type, and entities are the way to make a small document large. */
static void on_doctype(void *context, const char *name, const char *system, const char *public, int subset) {
    (void)name;
    (void)system;
    (void)public;
    (void)subset;
    refuse(context);
}

const sk_xml *sk_xml_parse(sk_arena *arena, const sk_buffer *document, sk_error *error) {
    sk_xml top = {0};
    tree_builder builder = {XML_ParserCreate(NULL), arena, {&top}};
    XML_SetUserData(builder.parser, &builder);
    XML_SetElementHandler(builder.parser, on_start, on_end);
    XML_SetCharacterDataHandler(builder.parser, on_text);
    XML_SetStartDoctypeDeclHandler(builder.parser, on_doctype);
    /* A server that is slow to complete an upload sends spaces first, to keep the connection alive. */
    size_t blank = 0;
    while (blank < document->size && (document->data[blank] == ' ' || document->data[blank] == '\n'))
        blank++;
    const char *start = document->size ? document->data + blank : "";
    int size = (int)SK_MIN(document->size - blank, INT_MAX);
    bool ok = XML_Parse(builder.parser, start, size, XML_TRUE) == XML_STATUS_OK ||
              sk_fail(error, SK_STATE_IO, "the reply is not the XML that was expected (%s)",
                      XML_ErrorString(XML_GetErrorCode(builder.parser)));
    XML_ParserFree(builder.parser);
    sk_buffer_free(&builder.text);
    return ok ? top.children.items[0] : NULL;
}

const sk_xml *sk_xml_find(const sk_xml *element, const char *name) {
    for (size_t i = 0; element && i < element->children.count; i++) {
        const sk_xml *child = element->children.items[i];
        const sk_xml *found = strcmp(child->name, name) == 0 ? child : sk_xml_find(child, name);
        if (found)
            return found;
    }
    return NULL;
}

const char *sk_xml_text(const sk_xml *element, const char *name) {
    const sk_xml *found = sk_xml_find(element, name);
    return found ? found->text : NULL;
}

bool sk_parse_iso_time(const char *text, int64_t *microseconds) {
    struct tm fields = {0};
    const char *rest = text ? strptime(text, "%Y-%m-%dT%H:%M:%S", &fields) : NULL;
    if (!rest)
        return false;
    int64_t fraction = 0;
    if (*rest == '.')
        for (int64_t unit = 100000; *++rest >= '0' && *rest <= '9'; unit /= 10)
            fraction += (*rest - '0') * unit;
    struct tm zone = {0};
    if (*rest && !strptime(rest, "%z", &zone))
        return false;
    *microseconds = ((int64_t)timegm(&fields) - zone.tm_gmtoff) * 1000000 + fraction;
    return true;
}
