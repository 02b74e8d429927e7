#include "worker/source/folder/formats.h"

#include "worker/source/object/stand_in.h"
#include "worker/source/parquet/parquet.h"
#include "worker/source/text/function.h"

#include <ctype.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

enum {
    START_SIZE = 1 << 14
};

/* Prose has words and spaces, and a space after each comma or semicolon. */
static bool is_like_a_row(const char *line, size_t size) {
    bool has_letter = false;
    bool has_digit = false;
    for (size_t i = 0; i < size; i++) {
        if (strchr("\t|{", line[i]) || (strchr(",;", line[i]) && i + 1 < size && line[i + 1] != ' '))
            return true;
        has_letter |= isalpha((unsigned char)line[i]) || (line[i] & 0x80);
        has_digit |= isdigit((unsigned char)line[i]) != 0;
    }
    return has_letter ? !memchr(line, ' ', size) && !strchr(".:!", line[size - 1]) : has_digit;
}

static size_t count_in_line(const char *line, char wanted) {
    size_t count = 0;
    for (; !strchr("\r\n", *line); line++)
        count += *line == wanted;
    return count;
}

/* A note is a .txt or .log file that is mostly prose, and does not begin with two even rows. */
static bool is_note(const char *path, const char *start, size_t size) {
    if ((fnmatch("*.txt", path, FNM_CASEFOLD) != 0 && fnmatch("*.log", path, FNM_CASEFOLD) != 0) ||
        strlen(start) < size)
        return false;
    size_t lines = 0;
    size_t rows = 0;
    for (const char *line = start; *(line += strspn(line, "\r\n")); line += strcspn(line, "\r\n"), lines++) {
        for (const char *delimiter = ",;"; lines == 1 && *delimiter; delimiter++)
            if (count_in_line(line, *delimiter) > 0 &&
                count_in_line(line, *delimiter) == count_in_line(start, *delimiter))
                return false;
        rows += is_like_a_row(line, strcspn(line, "\r\n"));
    }
    /* One word alone is a marker, such as "done". */
    return 2 * rows < lines || (lines <= 1 && !strpbrk(start, "\t|{,;"));
}

static bool describe_other(const sk_data_file *file, json_t *part, sk_error *error) {
    char *start = sk_arena_allocate(file->arena, START_SIZE + 1);
    int descriptor = open(file->path, O_RDONLY | O_CLOEXEC);
    ssize_t size = descriptor < 0 ? -1 : sk_read_at(descriptor, start, START_SIZE, 0);
    if (size < 0)
        sk_fail_system(error, "it cannot be read");
    if (descriptor >= 0)
        close(descriptor);
    if (size < 0)
        return false;

    const char *format = strncmp(start, "PAR1", 4) == 0 ? "parquet" : sk_member_text(file->options, "format");
    if (size == 0 || (!format && is_note(file->path, start, (size_t)size))) {
        json_object_update_new(part, json_pack("{ss sb s[] s[] s{}}", "source", "csv", "ignored", true,
                                               "columns", "ranges", "detail"));
        return true;
    }
    if (!format)
        return sk_fail(
            error, SK_STATE_DATA,
            "it may hold rows, but its name shows no format that can be read; rename it, begin its name "
            "with _ to leave it out, or set \"format\" for the table in " SK_OPTIONS_FILE);
    json_object_set_new(part, "source", json_string(format));
    return sk_file_format_named(format)->describe(file, part, error);
}

const sk_file_format *sk_file_format_named(const char *name) {
    static const sk_file_format other = {"other", describe_other};
    static const sk_file_format *const formats[] = {&sk_parquet_format, &sk_csv_format, &sk_json_format,
                                                    &other};
    for (size_t i = 0; i < SK_COUNT(formats); i++)
        if (strcmp(formats[i]->name, name) == 0)
            return formats[i];
    return NULL;
}

bool sk_formats_register(duckdb_database database, sk_error *error) {
    duckdb_connection connection = NULL;
    bool registered =
        duckdb_connect(database, &connection) == DuckDBSuccess && sk_text_function_register(connection);
    duckdb_disconnect(&connection);
    return registered || sk_fail(error, SK_STATE_INTERNAL, "cannot add the reader of text files to DuckDB");
}
