/* Prints results as they stream in, as an aligned table, CSV or JSON, in bounded memory. */
#ifndef SKEIN_CLI_PRINTER_H
#define SKEIN_CLI_PRINTER_H

#include <libpq-fe.h>
#include <stdio.h>

typedef struct sk_printer sk_printer;

/* `format` is table, csv or json. */
sk_printer *sk_printer_create(const char *format, FILE *stream);
void sk_printer_destroy(sk_printer *printer);

/* Adds rows, which may be none, in text form. The first call for a result also gives its columns. */
void sk_printer_add(sk_printer *printer, const PGresult *rows);
/* Ends a result; another may follow. */
void sk_printer_finish(sk_printer *printer);

#endif
