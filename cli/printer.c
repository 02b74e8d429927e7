#include "cli/printer.h"

#include "skein/buffer.h"

#include <ctype.h>
#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

/* A table is measured this many cells at a time; its columns only ever widen. */
enum {
    CELLS_HELD = 200000
};

typedef enum {
    VALUE_TEXT,
    VALUE_NUMBER,
    VALUE_BOOLEAN,
    VALUE_JSON
} value_kind;

static const struct {
    Oid type;
    value_kind kind;
} value_kinds[] = {
    {16, VALUE_BOOLEAN}, {20, VALUE_NUMBER},  {21, VALUE_NUMBER},  {23, VALUE_NUMBER},   {26, VALUE_NUMBER},
    {114, VALUE_JSON},   {700, VALUE_NUMBER}, {701, VALUE_NUMBER}, {1700, VALUE_NUMBER}, {3802, VALUE_JSON},
};

typedef struct {
    const char *name;
    value_kind kind;
    size_t width;
} printed_column;

typedef struct {
    const char *name;
    void (*begin)(sk_printer *printer);
    void (*cell)(sk_printer *printer, size_t column, const char *value,
                 size_t size); /* NULL for SQL's NULL */
    void (*end)(sk_printer *printer);
} result_format;

struct sk_printer {
    const result_format *format;
    FILE *stream;
    sk_arena *arena; /* NULL between results */
    SK_LIST(printed_column) columns;
    uint64_t rows;
    sk_buffer held; /* table: cells not yet printed, each ended by a zero byte */
    size_t held_cells;
    bool headed;
};

static bool is_last(const sk_printer *printer, size_t column) {
    return column + 1 == printer->columns.count;
}

/* ---- Table ---- */

static size_t display_width(const char *text) {
    size_t width = 0;
    mbstate_t state = {0};
    for (size_t left = strlen(text); left;) {
        wchar_t character = (unsigned char)*text;
        size_t size = character < 0x80 ? 1 : mbrtowc(&character, text, left, &state);
        if (size > left) {
            state = (mbstate_t){0};
            size = 1;
        }
        int cells = character < 0x80 ? 1 : wcwidth(character);
        width += cells < 0 ? 1 : (size_t)cells;
        text += size;
        left -= size;
    }
    return width;
}

/* Control characters would break the alignment, or command the terminal. */
static void add_visible(sk_buffer *buffer, const char *text, size_t size) {
    for (const char *end = text + size; text != end; text++) {
        if (*text == '\n' || *text == '\t' || *text == '\r')
            sk_buffer_add_text(buffer, *text == '\n' ? "\\n" : *text == '\t' ? "\\t" : "\\r");
        else if ((unsigned char)*text < ' ' || *text == 0x7F)
            sk_buffer_format(buffer, "\\x%02X", (unsigned)*text);
        else
            sk_buffer_add(buffer, text, 1);
    }
}

static void print_aligned(sk_printer *printer, size_t column, const char *text) {
    const printed_column *described = &printer->columns.items[column];
    int padding = (int)(described->width - display_width(text));
    bool right = described->kind == VALUE_NUMBER;
    bool last = is_last(printer, column);
    fprintf(printer->stream, " %*s%s%*s%s", right ? padding : 0, "", text, right || last ? 0 : padding, "",
            last ? "\n" : " |");
}

static void print_heading(sk_printer *printer) {
    for (size_t column = 0; column < printer->columns.count; column++)
        print_aligned(printer, column, printer->columns.items[column].name);
    for (size_t column = 0; column < printer->columns.count; column++) {
        for (size_t i = 0; i < printer->columns.items[column].width + 2; i++)
            fputc('-', printer->stream);
        fputc(is_last(printer, column) ? '\n' : '+', printer->stream);
    }
    printer->headed = true;
}

static void print_held(sk_printer *printer) {
    if (!printer->headed)
        print_heading(printer);
    const char *text = printer->held.data;
    for (size_t cell = 0; cell < printer->held_cells; cell++, text += strlen(text) + 1)
        print_aligned(printer, cell % printer->columns.count, text);
    printer->held.size = 0;
    printer->held_cells = 0;
}

static void table_begin(sk_printer *printer) {
    printer->headed = false;
    SK_EACH (column, printer->columns) {
        sk_buffer name = {0};
        add_visible(&name, column->name, strlen(column->name));
        column->name = sk_buffer_finish(&name, printer->arena);
        column->width = display_width(column->name);
    }
}

static void table_cell(sk_printer *printer, size_t column, const char *value, size_t size) {
    size_t start = printer->held.size;
    add_visible(&printer->held, value ? value : "NULL", value ? size : strlen("NULL"));
    sk_buffer_add(&printer->held, "", 1);
    size_t width = display_width(printer->held.data + start);
    printer->columns.items[column].width = SK_MAX(printer->columns.items[column].width, width);
    if (++printer->held_cells >= CELLS_HELD && is_last(printer, column))
        print_held(printer);
}

static void table_end(sk_printer *printer) {
    print_held(printer);
    fprintf(printer->stream, "(%" PRIu64 " row%s)\n", printer->rows, printer->rows == 1 ? "" : "s");
}

/* ---- CSV, as PostgreSQL writes it: NULL is nothing, and the empty string is quoted ---- */

static void csv_cell(sk_printer *printer, size_t column, const char *value, size_t size) {
    if (value && size && strcspn(value, ",\"\r\n") == size) {
        fputs(value, printer->stream);
    } else if (value) {
        fputc('"', printer->stream);
        for (const char *end = value + size; value != end; value++) {
            if (*value == '"')
                fputc('"', printer->stream);
            fputc(*value, printer->stream);
        }
        fputc('"', printer->stream);
    }
    fputc(is_last(printer, column) ? '\n' : ',', printer->stream);
}

static void csv_begin(sk_printer *printer) {
    for (size_t column = 0; column < printer->columns.count; column++)
        csv_cell(printer, column, printer->columns.items[column].name,
                 strlen(printer->columns.items[column].name));
}

/* ---- JSON: an array with an object for each row. Numbers keep their digits, so jansson cannot write it.
 * ---- */

static void print_string(FILE *stream, const char *text, size_t size) {
    fputc('"', stream);
    for (const char *end = text + size; text != end; text++) {
        if (*text == '"' || *text == '\\')
            fputc('\\', stream);
        if ((unsigned char)*text < ' ')
            fprintf(stream, "\\u%04x", (unsigned)*text);
        else
            fputc(*text, stream);
    }
    fputc('"', stream);
}

static void json_begin(sk_printer *printer) {
    fputc('[', printer->stream);
}

static void json_cell(sk_printer *printer, size_t column, const char *value, size_t size) {
    const printed_column *described = &printer->columns.items[column];
    fputs(column ? ", " : printer->rows ? ",\n {" : "{", printer->stream);
    print_string(printer->stream, described->name, strlen(described->name));
    fputs(": ", printer->stream);
    if (!value)
        fputs("null", printer->stream);
    else if (described->kind == VALUE_BOOLEAN)
        fputs(*value == 't' ? "true" : "false", printer->stream);
    else if (described->kind == VALUE_JSON ||
             (described->kind == VALUE_NUMBER && isdigit((unsigned char)value[*value == '-'])))
        fputs(value, printer->stream);
    else
        print_string(printer->stream, value, size); /* NaN and Infinity too */
    if (is_last(printer, column))
        fputc('}', printer->stream);
}

static void json_end(sk_printer *printer) {
    fputs("]\n", printer->stream);
}

static const result_format formats[] = {
    {"table", table_begin, table_cell, table_end},
    {"csv", csv_begin, csv_cell, NULL},
    {"json", json_begin, json_cell, json_end},
};

sk_printer *sk_printer_create(const char *format, FILE *stream) {
    setlocale(LC_CTYPE, "C.UTF-8"); /* results are UTF-8, whatever the user's locale */
    sk_printer *printer = sk_allocate(sizeof *printer);
    printer->stream = stream;
    printer->format = formats;
    while (printer->format + 1 < formats + SK_COUNT(formats) && strcmp(printer->format->name, format) != 0)
        printer->format++;
    return printer;
}

void sk_printer_destroy(sk_printer *printer) {
    if (printer->arena)
        sk_arena_destroy(printer->arena);
    sk_buffer_free(&printer->held);
    free(printer);
}

static value_kind kind_of(Oid type) {
    for (size_t i = 0; i < SK_COUNT(value_kinds); i++) {
        if (value_kinds[i].type == type)
            return value_kinds[i].kind;
    }
    return VALUE_TEXT;
}

static void begin_result(sk_printer *printer, const PGresult *rows) {
    printer->arena = sk_arena_create();
    printer->columns = (__typeof__(printer->columns)){0};
    printer->rows = 0;
    for (int column = 0; column < PQnfields(rows); column++) {
        const char *name = sk_arena_text(printer->arena, PQfname(rows, column));
        SK_PUSH(printer->arena, printer->columns, (printed_column){name, kind_of(PQftype(rows, column))});
    }
    printer->format->begin(printer);
}

void sk_printer_add(sk_printer *printer, const PGresult *rows) {
    if (!printer->arena)
        begin_result(printer, rows);
    for (int row = 0; row < PQntuples(rows); row++, printer->rows++) {
        for (int column = 0; column < PQnfields(rows); column++) {
            const char *value = PQgetisnull(rows, row, column) ? NULL : PQgetvalue(rows, row, column);
            printer->format->cell(printer, (size_t)column, value, (size_t)PQgetlength(rows, row, column));
        }
    }
}

void sk_printer_finish(sk_printer *printer) {
    if (printer->format->end)
        printer->format->end(printer);
    sk_arena_destroy(printer->arena);
    printer->arena = NULL;
}
