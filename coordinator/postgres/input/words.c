/* The spellings that need no grammar. */
#include "coordinator/postgres/input/input.h"

#include "skein/buffer.h"

#include <string.h>
#include <strings.h>

static const char SPACES[] = " \t\n\r\f\v";

/* Whether the text, without the spaces around it, is at least the first `shortest` letters of the word. */
static bool abbreviates(const char *text, const char *word, size_t shortest) {
    text += strspn(text, SPACES);
    size_t length = strcspn(text, SPACES);
    return length >= shortest && strncasecmp(text, word, length) == 0 &&
           text[length + strspn(text + length, SPACES)] == '\0';
}

const char *sk_input_boolean(const char *text) {
    static const char *const WORDS[] = {"false", "true", "no", "yes", "0", "1", "off", "on"};
    for (size_t i = 0; i < SK_COUNT(WORDS); i++)
        if (abbreviates(text, WORDS[i], WORDS[i][0] == 'o' ? 2 : 1))
            return WORDS[i % 2];
    return NULL;
}

const char *sk_input_clock(const char *text) {
    static const char *const WORDS[][2] = {{"now", "now()"},
                                           {"today", "current_date"},
                                           {"tomorrow", "(current_date + 1)"},
                                           {"yesterday", "(current_date - 1)"}};
    for (size_t i = 0; i < SK_COUNT(WORDS); i++)
        if (abbreviates(text, WORDS[i][0], strlen(WORDS[i][0])))
            return WORDS[i][1];
    return NULL;
}

static bool add_hex_form(sk_buffer *digits, const char *text) {
    while (*(text += strspn(text, SPACES)) != '\0') {
        size_t length = strspn(text, "0123456789abcdefABCDEF");
        if (length == 0 || length % 2 != 0)
            return false;
        sk_buffer_add(digits, text, length);
        text += length;
    }
    return true;
}

static bool add_escape_form(sk_buffer *digits, const char *text) {
    for (; *text != '\0'; text++) {
        unsigned byte = (uint8_t)*text;
        if (*text == '\\' && *++text != '\\') {
            if (strspn(text, "01234567") < 3 || text[0] > '3')
                return false;
            byte = (unsigned)((text[0] - '0') << 6 | (text[1] - '0') << 3 | (text[2] - '0'));
            text += 2;
        }
        sk_buffer_format(digits, "%02x", byte);
    }
    return true;
}

const char *sk_input_bytea(sk_arena *arena, const char *text) {
    sk_buffer digits = {0};
    bool valid =
        strncmp(text, "\\x", 2) == 0 ? add_hex_form(&digits, text + 2) : add_escape_form(&digits, text);
    const char *result = sk_buffer_finish(&digits, arena);
    return valid ? result : NULL;
}
