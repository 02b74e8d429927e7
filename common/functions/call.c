#include "common/functions/call.h"

#include <string.h>

bool sk_argument_is_null(const sk_invocation *call, size_t index) {
    const uint64_t *validity = call->arguments[index].validity;
    return validity != NULL && !(validity[call->row / 64] >> (call->row % 64) & 1);
}

sk_texts sk_texts_argument(sk_invocation *call, size_t index) {
    duckdb_list_entry entry = SK_ARGUMENT(call, index, duckdb_list_entry);
    duckdb_vector child = duckdb_list_vector_get_child(call->arguments[index].vector);
    duckdb_string_t *strings = duckdb_vector_get_data(child);
    uint64_t *validity = duckdb_vector_get_validity(child);
    sk_texts texts = {0};
    for (idx_t i = entry.offset; i < entry.offset + entry.length; i++)
        SK_PUSH(call->arena, texts,
                duckdb_validity_row_is_valid(validity, i)
                    ? sk_arena_text_n(call->arena, duckdb_string_t_data(&strings[i]),
                                      duckdb_string_t_length(strings[i]))
                    : NULL);
    return texts;
}

bool sk_exact_argument(sk_invocation *call, size_t index, __int128 *value) {
    switch (call->arguments[index].storage) {
    case DUCKDB_TYPE_SMALLINT:
        *value = SK_ARGUMENT(call, index, int16_t);
        return true;
    case DUCKDB_TYPE_INTEGER:
        *value = SK_ARGUMENT(call, index, int32_t);
        return true;
    case DUCKDB_TYPE_BIGINT:
        *value = SK_ARGUMENT(call, index, int64_t);
        return true;
    case DUCKDB_TYPE_HUGEINT: {
        duckdb_hugeint huge = SK_ARGUMENT(call, index, duckdb_hugeint);
        *value = (__int128)((unsigned __int128)huge.upper << 64 | huge.lower);
        return true;
    }
    default:
        *value = 0;
        return sk_fail(&call->error, "42804", "argument %zu must be an integer or a decimal", index + 1);
    }
}

bool sk_return_null(sk_invocation *call) {
    call->null = true;
    return true;
}

bool sk_return_exact(sk_invocation *call, __int128 value) {
    SK_RESULT(call, duckdb_hugeint) = (duckdb_hugeint){(uint64_t)value, (int64_t)(value >> 64)};
    return true;
}

bool sk_return_texts(sk_invocation *call, sk_texts texts) {
    idx_t start = duckdb_list_vector_get_size(call->result);
    duckdb_list_vector_reserve(call->result, start + texts.count);
    duckdb_list_vector_set_size(call->result, start + texts.count);
    duckdb_vector child = duckdb_list_vector_get_child(call->result);
    for (size_t i = 0; i < texts.count; i++) {
        if (texts.items[i] != NULL) {
            duckdb_vector_assign_string_element(child, start + i, texts.items[i]);
        } else {
            duckdb_vector_ensure_validity_writable(child);
            duckdb_validity_set_row_invalid(duckdb_vector_get_validity(child), start + i);
        }
    }
    SK_RESULT(call, duckdb_list_entry) = (duckdb_list_entry){start, texts.count};
    return true;
}

const char *sk_next_character(const char *text) {
    if (*text != '\0')
        while ((*++text & 0xC0) == 0x80)
            continue;
    return text;
}

const char *sk_ordinal_suffix(uint64_t number, bool upper) {
    static const char *const suffixes[][2] = {{"th", "TH"}, {"st", "ST"}, {"nd", "ND"}, {"rd", "RD"}};
    return suffixes[number % 100 / 10 == 1 || number % 10 > 3 ? 0 : number % 10][upper];
}

void sk_add_roman(sk_buffer *out, unsigned number, bool upper) {
    static const struct {
        unsigned value;
        const char *letters;
    } numerals[] = {{1000, "m"}, {900, "cm"}, {500, "d"}, {400, "cd"}, {100, "c"}, {90, "xc"}, {50, "l"},
                    {40, "xl"},  {10, "x"},   {9, "ix"},  {5, "v"},    {4, "iv"},  {1, "i"}};
    for (size_t i = 0; i < SK_COUNT(numerals); i++)
        for (; number >= numerals[i].value; number -= numerals[i].value)
            for (const char *letter = numerals[i].letters; *letter != '\0'; letter++)
                sk_buffer_format(out, "%c", upper ? *letter - 'a' + 'A' : *letter);
}
