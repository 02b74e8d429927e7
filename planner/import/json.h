/* Reads the fields of DuckDB's export. One that is missing has its default, which is empty, zero or false. */
#ifndef SKEIN_PLANNER_IMPORT_JSON_H
#define SKEIN_PLANNER_IMPORT_JSON_H

#include "planner/import/import.h"

const char *sk_json_text(const json_t *object, const char *field);
bool sk_json_is(const json_t *object, const char *field, const char *text);
bool sk_json_flag(const json_t *object, const char *field);
uint64_t sk_json_unsigned(const json_t *value);
uint64_t sk_json_number(const json_t *object, const char *field);
size_t sk_json_count(const json_t *object, const char *field);
const json_t *sk_json_item(const json_t *object, const char *field, size_t index);

#endif
