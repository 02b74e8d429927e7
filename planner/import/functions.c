/* Scalar functions. Most are written as they were bound; a few keep part of the call in `function_data`. */
#include "planner/import/importer.h"

#include <string.h>
#include <strings.h>

/* DuckDB counts error() too, to keep it from running early. Its value never varies. */
static const char volatile_functions[] = "random uuid uuidv4 uuidv7 gen_random_uuid setseed sleep_ms nextval "
                                         "currval write_log stats current_query "
                                         "current_query_id current_connection_id current_transaction_id";

/*
 * What these give depends on the text of the query, or on the process that runs it. The clock and the
 * settings are constants by now, unless they are read inside a lambda.
 */
static const char process_functions[] =
    "alias stats vector_type current_query current_query_id current_connection_id current_transaction_id "
    "now today current_date current_localtime current_localtimestamp get_current_time get_current_timestamp "
    "transaction_timestamp txid_current current_setting";

bool sk_import_is_volatile(const char *function) {
    return sk_word_among(function, volatile_functions);
}

typedef struct {
    sk_importer *importer;
    const json_t *json;
    const json_t *data;
    sk_expressions arguments;
    sk_expression *call; /* written up to its opening bracket */
} function_call;

static void write_arguments(function_call *function) {
    sk_call_list(function->importer, function->call, function->arguments, ", ");
}

static const json_t *result_field(const function_call *function, size_t from_end) {
    const json_t *info = json_object_get(json_object_get(function->json, "return_type"), "type_info");
    return sk_json_item(info, "child_types", sk_json_count(info, "child_types") - from_end);
}

static void write_named(function_call *function, size_t index, const char *name) {
    sk_importer *importer = function->importer;
    if (name[0] == '\0')
        sk_refuse(importer, "an argument of %s has lost its name", function->call->name);
    const char *before =
        sk_arena_format(importer->arena, "%s%s := ", index > 0 ? ", " : "", sk_quoted_name(importer, name));
    sk_call_argument(importer, function->call, before, function->arguments.items[index]);
}

/* The arguments are the last fields of the result, but for the struct that struct_insert begins with. */
static void write_fields(function_call *function) {
    for (size_t i = 0; i < function->arguments.count; i++) {
        if (i == 0 && sk_is_call(function->call, "struct_insert"))
            sk_call_argument(function->importer, function->call, "", function->arguments.items[0]);
        else
            write_named(function, i,
                        sk_json_text(result_field(function, function->arguments.count - i), "first"));
    }
}

static void write_updates(function_call *function) {
    sk_call_argument(function->importer, function->call, "", function->arguments.items[0]);
    for (size_t i = 1; i < function->arguments.count; i++)
        write_named(function, i, sk_json_text(sk_json_item(function->json, "children", i), "alias"));
}

/* With a list of parts, date_part keeps it only as the fields of its result. */
static void write_date_parts(function_call *function) {
    sk_buffer parts = {0};
    for (size_t left = sk_json_count(function->data, "part_codes"); left > 0; left--) {
        sk_buffer_add_text(&parts, parts.size > 0 ? ", " : "[");
        sk_buffer_add_literal(&parts, sk_json_text(result_field(function, left), "first"));
    }
    sk_buffer_add_text(&parts, parts.size > 0 ? "], " : "");
    sk_call_text(function->importer, function->call, sk_buffer_finish(&parts, function->importer->arena));
    write_arguments(function);
}

/* The aggregate's own arguments, after its first, follow its name. */
static void write_list_aggregate(function_call *function) {
    const json_t *inner = json_object_get(json_object_get(function->data, "bind_data"), "aggr_expr");
    write_arguments(function);
    if (inner == NULL)
        return;
    sk_aggregate aggregate = sk_import_aggregate_call(function->importer, (sk_expressions){0}, inner);
    for (size_t i = 1; i < aggregate.arguments.count; i++)
        sk_call_argument(function->importer, function->call, ", ", aggregate.arguments.items[i]);
}

/*
 * The arguments are the list, perhaps an initial value, and then all that the body uses from outside. The
 * body's positions count its parameters backwards, and go on into the latter.
 */
static void write_lambda(function_call *function) {
    sk_importer *importer = function->importer;
    bool reduces = strstr(function->call->name, "reduce") != NULL;
    uint32_t count = 1U + reduces + sk_json_flag(function->data, "has_index");
    size_t own = sk_json_flag(function->data, "has_initial") && function->arguments.count > 1 ? 2 : 1;
    sk_expressions scope = {0};
    for (uint32_t i = count; i-- > 0;) {
        const char *name = sk_arena_format(importer->arena, "p%u", importer->lambda_parameters + i);
        SK_PUSH(importer->arena, scope, sk_call_begin(importer, SK_LAMBDA_PARAMETER, "", name));
    }
    for (size_t i = own; i < function->arguments.count; i++) {
        if (function->arguments.items[i]->is_volatile)
            sk_refuse(importer, "a lambda uses a volatile value from outside it");
        SK_PUSH(importer->arena, scope, function->arguments.items[i]);
    }
    sk_call_argument(importer, function->call, "", function->arguments.items[0]);
    for (uint32_t i = count; i-- > 0;) {
        sk_call_text(importer, function->call, i == count - 1 ? ", lambda " : ", ");
        sk_call_text(importer, function->call, scope.items[i]->parts.items[0]);
    }
    importer->lambda_parameters += count;
    sk_call_argument(importer, function->call, ": ",
                     sk_import_field(importer, scope, function->data, "lambda_expr"));
    importer->lambda_parameters -= count;
    if (own == 2)
        sk_call_argument(importer, function->call, ", ", function->arguments.items[1]);
}

static const struct {
    const char *names;
    void (*write)(function_call *function);
    const char *fields; /* of function_data */
} special_functions[] = {
    {"+ - * % add subtract multiply mod", write_arguments, "check_overflow return_type arguments"},
    {"equi_width_bins", write_arguments, ""},
    {"row", write_arguments, "variable_return_type"},
    {"struct_pack struct_insert union_value", write_fields, "variable_return_type"},
    {"struct_update", write_updates, "variable_return_type"},
    {"date_part datepart", write_date_parts, "stype part_codes tz_setting cal_setting"},
    {"list_aggregate list_aggr array_aggregate array_aggr aggregate", write_list_aggregate, "bind_data"},
    {"list_transform list_apply array_transform array_apply apply list_filter array_filter filter "
     "list_reduce "
     "array_reduce reduce",
     write_lambda, "return_type lambda_expr has_index has_initial"},
};

static void write_call(function_call *function) {
    sk_importer *importer = function->importer;
    const char *name = function->call->name;
    for (size_t i = 0; function->data != NULL && i < SK_COUNT(special_functions); i++) {
        if (function->arguments.count > 0 && sk_word_among(name, special_functions[i].names)) {
            sk_expect_fields(importer, function->data, special_functions[i].fields, "");
            special_functions[i].write(function);
            return;
        }
    }
    /* A collation's function has its language in its name as well. */
    bool hidden = function->data != NULL && strncmp(name, "icu_collate_", strlen("icu_collate_")) != 0;
    if (hidden || sk_json_count(function->json, "original_arguments") > function->arguments.count)
        sk_refuse(importer, "the function %s keeps arguments that the plan does not show", name);
    write_arguments(function);
}

static const json_t *type_of(const json_t *expression) {
    const json_t *type = json_object_get(expression, "return_type");
    return type != NULL ? type : json_object_get(json_object_get(expression, "value"), "type");
}

/* An untyped NULL fits any parameter, where the INTEGER that stands for it elsewhere would not. */
static sk_expressions import_arguments(sk_importer *importer, sk_expressions input, const json_t *json) {
    sk_expressions arguments = sk_import_list(importer, input, json, "children");
    for (size_t i = 0; i < arguments.count; i++) {
        const sk_expression **argument = &arguments.items[i];
        if (sk_json_is(type_of(sk_json_item(json, "children", i)), "id", "NULL"))
            *argument = sk_constant(importer->arena, (*argument)->type, "NULL", NULL);
        else
            *argument = sk_drop_field_names(importer, *argument, (*argument)->type);
    }
    return arguments;
}

/* A bound that was left out arrives as an empty list, which only the bracket syntax can make. */
static const sk_expression *import_slice(function_call *function) {
    sk_importer *importer = function->importer;
    sk_expression *call = sk_call_begin(importer, function->call->name, function->call->type, "(");
    sk_call_argument(importer, call, "", function->arguments.items[0]);
    for (size_t i = 1; i < function->arguments.count; i++) {
        sk_call_text(importer, call, i == 1 ? ")[" : " : ");
        if (strcmp(function->arguments.items[i]->type, "INTEGER[]") != 0)
            sk_call_argument(importer, call, "", function->arguments.items[i]);
        else if (i == 2 && function->arguments.count == 4)
            sk_call_text(importer, call, "-");
    }
    sk_call_text(importer, call, "]");
    return sk_call_pin_type(importer, call);
}

static const sk_expression *import_infix(function_call *function) {
    sk_importer *importer = function->importer;
    const char *name = function->call->name;
    const sk_expression **operands = function->arguments.items;
    sk_expression *call = sk_call_begin(importer, name, function->call->type, "(");
    sk_restore_decimal_operands(importer, name, call->type, operands);
    sk_call_argument(importer, call, "", operands[0]);
    sk_call_argument(importer, call, sk_arena_format(importer->arena, " %s ", name), operands[1]);
    sk_call_text(importer, call, ")");
    return strncmp(call->type, "DECIMAL", strlen("DECIMAL")) == 0 ? sk_call_pin_type(importer, call) : call;
}

const sk_expression *sk_import_function(sk_importer *importer, sk_expressions input, const json_t *json) {
    /* date_part takes the name of the part, and this is the one that no function has. */
    const char *name =
        strcasecmp(sk_json_text(json, "name"), "jd") == 0 ? "julian" : sk_json_text(json, "name");
    const char *type = sk_return_type(importer, json);
    const char *opening = sk_arena_format(importer->arena, "%s(", sk_quoted_name(importer, name));
    function_call function = {importer, json, json_object_get(json, "function_data"),
                              import_arguments(importer, input, json),
                              sk_call_begin(importer, name, type, opening)};
    size_t count = function.arguments.count;
    if (sk_word_among(name, process_functions) || (strcmp(name, "age") == 0 && count == 1))
        return sk_refuse(importer, "the value of %s() depends on where it runs", name);
    if (count == 2 && sk_word_among(name, "+ - *"))
        return import_infix(&function);
    if (count >= 3 && sk_word_among(name, "array_slice list_slice"))
        return import_slice(&function);
    if (sk_import_is_volatile(name)) {
        function.call->is_volatile = true;
        importer->unrepeatable++;
    }
    write_call(&function);
    sk_call_text(importer, function.call, ")");
    /* The arguments pick the same overload again. That fixes the type, unless binding works it out. */
    bool fixed = strpbrk(type, "([") == NULL && function.data == NULL && strcmp(name, "error") != 0;
    return fixed ? function.call : sk_call_pin_type(importer, function.call);
}
