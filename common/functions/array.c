/* Arrays and rows as PostgreSQL writes them: {1,"a b",NULL} and (1,"a b",). */
#include "common/functions/call.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define SPACES " \t\n\r\v\f"

enum {
    MOST_DIMENSIONS = 6
};

typedef struct {
    const char *at;
    sk_buffer *out;
    void (*quote)(sk_buffer *out, const char *text);
} array_reader;

static bool accept(array_reader *self, char symbol) {
    self->at += strspn(self->at, SPACES);
    if (*self->at != symbol)
        return false;
    self->at++;
    return true;
}

static bool read_element(array_reader *self) {
    sk_buffer text = {0};
    bool quoted = accept(self, '"');
    bool escaped = false;
    size_t kept = 0;
    for (; strchr(quoted ? "\"" : ",{}\"", *self->at) == NULL; self->at++) {
        bool escape = self->at[0] == '\\' && self->at[1] != '\0';
        escaped |= escape;
        self->at += escape;
        sk_buffer_add(&text, self->at, 1);
        kept = quoted || escape || !isspace((unsigned char)*self->at) ? text.size : kept;
    }
    text.size = kept;
    if (!quoted && !escaped && strcasecmp(sk_buffer_text(&text), "null") == 0)
        sk_buffer_add_text(self->out, "NULL");
    else
        self->quote(self->out, sk_buffer_text(&text));
    sk_buffer_free(&text);
    return quoted ? accept(self, '"') : kept > 0;
}

static bool read_array(array_reader *self, int depth) {
    if (depth > MOST_DIMENSIONS || !accept(self, '{'))
        return depth > 1 && depth <= MOST_DIMENSIONS && read_element(self);
    sk_buffer_add_text(self->out, "[");
    for (bool first = true; !accept(self, '}'); first = false) {
        sk_buffer_add_text(self->out, first ? "" : ", ");
        if ((!first && !accept(self, ',')) || !read_array(self, depth + 1))
            return false;
    }
    sk_buffer_add_text(self->out, "]");
    return true;
}

static bool read_literal(array_reader self, sk_error *error) {
    const char *literal = self.at;
    return (read_array(&self, 1) && accept(&self, '\0')) ||
           sk_fail(error, "22P02", "malformed array literal: \"%s\"", literal);
}

bool sk_array_literal_to_sql(const char *literal, sk_buffer *sql, sk_error *error) {
    return read_literal((array_reader){literal, sql, sk_buffer_add_literal}, error);
}

static void add_backslashed(sk_buffer *out, const char *text) {
    sk_buffer_add_text(out, "\"");
    for (; *text != '\0'; text++) {
        sk_buffer_add(out, "\\", *text == '"' || *text == '\\');
        sk_buffer_add(out, text, 1);
    }
    sk_buffer_add_text(out, "\"");
}

/* Gives the text that the engine casts to a list. What is not in braces is taken to be that already. */
static bool list_text(sk_invocation *call) {
    const char *text = sk_text_argument(call, 0);
    if (text[strspn(text, SPACES)] == '{')
        return read_literal((array_reader){text, &call->out, add_backslashed}, &call->error);
    sk_buffer_add_text(&call->out, text);
    return true;
}

static bool array_text(sk_invocation *call) {
    sk_texts elements = sk_texts_argument(call, 0);
    bool nested = SK_ARGUMENT(call, 1, bool);
    sk_buffer_add_text(&call->out, "{");
    SK_EACH (element, elements) {
        const char *text = *element;
        sk_buffer_add(&call->out, ",", element != elements.items);
        if (text != NULL && !nested &&
            (text[0] == '\0' || strpbrk(text, "{},\"\\" SPACES) != NULL || strcasecmp(text, "null") == 0))
            add_backslashed(&call->out, text);
        else
            sk_buffer_add_text(&call->out, text != NULL ? text : "NULL");
    }
    sk_buffer_add_text(&call->out, "}");
    return true;
}

static bool row_text(sk_invocation *call) {
    sk_texts fields = sk_texts_argument(call, 0);
    sk_buffer_add_text(&call->out, "(");
    SK_EACH (field, fields) {
        sk_buffer_add(&call->out, ",", field != fields.items);
        bool quoted = *field != NULL && (**field == '\0' || strpbrk(*field, "(),\"\\" SPACES) != NULL);
        sk_buffer_add(&call->out, "\"", quoted);
        for (const char *at = *field; at != NULL && *at != '\0'; at++) {
            sk_buffer_add(&call->out, at, *at == '"' || *at == '\\');
            sk_buffer_add(&call->out, at, 1);
        }
        sk_buffer_add(&call->out, "\"", quoted);
    }
    sk_buffer_add_text(&call->out, ")");
    return true;
}

const sk_function sk_array_functions[] = {
    {"postgres_list_text", "t:t", list_text, SK_MAY_FAIL},
    {"postgres_array_text", "Tb:t", array_text},
    {"postgres_row_text", "T:t", row_text},
    {0},
};
