/* Turns PostgreSQL's regular expressions and SIMILAR TO patterns into RE2's, which the engine runs. */
#include "common/functions/call.h"

#include <ctype.h>
#include <string.h>

#define WORD "\\p{L}\\p{N}_"

/* RE2's own classes have only ASCII letters. Returns the length of the one at `at`, or 0. */
static size_t copy_class(sk_buffer *out, const char *at) {
    static const char *const classes[][2] = {{"[:alpha:]", "\\p{L}"},  {"[:upper:]", "\\p{Lu}"},
                                             {"[:lower:]", "\\p{Ll}"}, {"[:alnum:]", "\\p{L}\\p{N}"},
                                             {"[:word:]", WORD},       {"\\w", WORD}};
    for (size_t i = 0; i < SK_COUNT(classes); i++) {
        if (strncmp(at, classes[i][0], strlen(classes[i][0])) == 0) {
            sk_buffer_add_text(out, classes[i][1]);
            return strlen(classes[i][0]);
        }
    }
    return 0;
}

/* Copies a bracket expression, and returns what follows it. In SIMILAR TO, `escape` stands for the backslash.
 */
static const char *copy_brackets(sk_buffer *out, const char *start, char escape) {
    const char *at = start + 1 + (start[1] == '^');
    at += *at == ']';
    sk_buffer_add(out, start, (size_t)(at - start));
    while (*at != '\0' && *at != ']') {
        size_t class = copy_class(out, at);
        at += class;
        if (class > 0)
            continue;
        const char *close = at[0] == '[' && at[1] == ':' ? strstr(at, ":]") : NULL;
        if (close == NULL && *at == escape && at[1] != '\0') {
            sk_buffer_format(out, "\\%c", at[1]);
            at += 2;
            continue;
        }
        size_t size = close != NULL ? (size_t)(close + 2 - at) : 1;
        sk_buffer_add(out, "\\", *at == '\\');
        sk_buffer_add(out, at, size);
        at += size;
    }
    sk_buffer_add(out, at, *at != '\0');
    return at + (*at != '\0');
}

static void add_quoted(sk_buffer *out, char character) {
    sk_buffer_add(out, "\\", ispunct((unsigned char)character) != 0);
    sk_buffer_add(out, &character, 1);
}

/* RE2 has one word boundary for both ends of a word, and refuses back-references and lookaround by itself. */
static const char *copy_escape(sk_buffer *out, const char *at) {
    static const char *const escapes[128] = {
        ['w'] = ("[" WORD "]"), ['W'] = ("[^" WORD "]"), ['y'] = "\\b",   ['m'] = "\\b",  ['M'] = "\\b",
        ['Y'] = "\\B",          ['Z'] = "\\z",           ['b'] = "\\x08", ['B'] = "\\\\", ['e'] = "\\x1b"};
    if (at[1] == 'u' && strspn(at + 2, "0123456789abcdefABCDEF") >= 4) {
        sk_buffer_format(out, "\\x{%.4s}", at + 2);
        return at + 6;
    }
    const char *known = at[1] > 0 ? escapes[(int)at[1]] : NULL;
    size_t size = 1 + (at[1] != '\0');
    sk_buffer_add(out, known != NULL ? known : at, known != NULL ? strlen(known) : size);
    return at + size;
}

typedef struct {
    bool ignore_case;
    bool dot_stops_at_lines;
    bool anchors_match_lines;
    bool literal;
    bool spaced;
} regex_flags;

static bool read_flags(const char *letters, size_t count, regex_flags *flags, sk_error *error) {
    for (size_t i = 0; i < count; i++) {
        char letter = letters[i];
        if (strchr("cgimnpqstwx", letter) == NULL)
            return sk_fail(error, SK_STATE_BAD_VALUE, "invalid regular expression option: \"%.*s\"",
                           (int)(sk_next_character(letters + i) - (letters + i)), letters + i);
        flags->ignore_case = letter == 'i' || (flags->ignore_case && letter != 'c');
        flags->spaced = letter == 'x' || (flags->spaced && letter != 't');
        flags->literal |= letter == 'q';
        if (strchr("mnpsw", letter) != NULL) {
            flags->dot_stops_at_lines = strchr("mnp", letter) != NULL;
            flags->anchors_match_lines = strchr("mnw", letter) != NULL;
        }
    }
    return true;
}

static bool translate_regex(sk_invocation *call) {
    const char *at = sk_text_argument(call, 0);
    regex_flags flags = {0};
    if (!read_flags(sk_text_argument(call, 1), call->arguments[1].text.size, &flags, &call->error))
        return false;
    size_t embedded = strncmp(at, "(?", 2) == 0 ? strspn(at + 2, "cimnpqstwx") : 0;
    if (embedded > 0 && at[2 + embedded] == ')' && read_flags(at + 2, embedded, &flags, &call->error))
        at += embedded + 3;
    flags.literal |= strncmp(at, "***=", 4) == 0;
    at += strncmp(at, "***=", 4) == 0 || strncmp(at, "***:", 4) == 0 ? 4 : 0;
    sk_buffer_format(&call->out, "(?%s%s%s)", flags.ignore_case ? "i" : "",
                     flags.anchors_match_lines ? "m" : "", flags.dot_stops_at_lines ? "-s" : "s");
    while (*at != '\0') {
        if (flags.literal)
            add_quoted(&call->out, *at++);
        else if (*at == '[')
            at = copy_brackets(&call->out, at, '\\');
        else if (*at == '\\')
            at = copy_escape(&call->out, at);
        else if (flags.spaced && (isspace((unsigned char)*at) || *at == '#'))
            at += *at == '#' ? strcspn(at, "\n") : 1;
        else
            sk_buffer_add(&call->out, at++, 1);
    }
    return true;
}

/* The part between two escaped double quotes becomes the first group, for substring(). */
static bool translate_similar(sk_invocation *call) {
    const char *at = sk_text_argument(call, 0);
    const char *escape = sk_text_argument(call, 1);
    if (strlen(escape) > 1)
        return sk_fail(&call->error, "22025",
                       "invalid escape string: it must be empty or one ASCII character");
    static const char *const separators[] = {"){1,1}?(", "){1,1}(?:"};
    size_t quotes = 0;
    bool marked = escape[0] != '\0' && strstr(at, (char[]){escape[0], '"', '\0'}) != NULL;
    sk_buffer_add_text(&call->out, "(?s)^(?:");
    while (*at != '\0') {
        if (*at == escape[0] && at[1] == '"') {
            if (quotes == SK_COUNT(separators))
                return sk_fail(&call->error, "2200C", "a SIMILAR TO pattern can have at most two separators");
            sk_buffer_add_text(&call->out, separators[quotes++]);
            at += 2;
        } else if (*at == escape[0] && at[1] != '\0') {
            copy_escape(&call->out, (char[]){'\\', at[1], '\0'});
            at += 2;
        } else if (*at == '[') {
            at = copy_brackets(&call->out, at, escape[0]);
        } else if (*at == '%' || *at == '_' || *at == '(') {
            sk_buffer_add_text(&call->out, *at == '_'              ? "."
                                           : *at == '('            ? "(?:"
                                           : marked && quotes == 0 ? ".*?"
                                                                   : ".*");
            at++;
        } else if (strchr("\\.^$", *at) != NULL) {
            add_quoted(&call->out, *at++);
        } else {
            sk_buffer_add(&call->out, at++, 1);
        }
    }
    sk_buffer_add_text(&call->out, ")$");
    return true;
}

/* PostgreSQL writes the whole match as \&, and keeps a backslash that escapes nothing. */
static bool translate_replacement(sk_invocation *call) {
    for (const char *at = sk_text_argument(call, 0); *at != '\0'; at++) {
        if (*at == '\\' && at[1] != '\0' && strchr("&\\123456789", at[1]) != NULL) {
            at++;
            sk_buffer_format(&call->out, "\\%c", *at == '&' ? '0' : *at);
        } else {
            sk_buffer_add(&call->out, "\\", *at == '\\');
            sk_buffer_add(&call->out, at, 1);
        }
    }
    return true;
}

const sk_function sk_pattern_functions[] = {
    {"postgres_regex", "tt:t", translate_regex, SK_MAY_FAIL},
    {"postgres_similar", "tt:t", translate_similar, SK_MAY_FAIL},
    {"postgres_replacement", "t:t", translate_replacement},
    {0},
};
