/* A long list reaches the workers as one string, which DuckDB splits far faster than it parses literals. */
#include "planner/import/importer.h"
#include "planner/logical/tree.h"
#include "planner/logical/types.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define LISTED "in lifted list"

static bool is_placeholder(const sk_expression *expression) {
    return expression->kind == SK_EXPRESSION_CONSTANT &&
           strncmp(expression->sql, SK_LIFT_PARAMETER, strlen(SK_LIFT_PARAMETER)) == 0;
}

static size_t lift_number(const sk_expression *placeholder) {
    return strtoul(placeholder->sql + strlen(SK_LIFT_PARAMETER), NULL, 10);
}

const sk_expression *sk_import_parameter(sk_importer *importer, sk_expressions input, const json_t *json) {
    (void)input;
    const char *sql = sk_arena_format(importer->arena, "$%s", sk_json_text(json, "identifier"));
    const sk_expression *placeholder =
        sk_constant(importer->arena, sk_return_type(importer, json), sql, NULL);
    if (!is_placeholder(placeholder) || lift_number(placeholder) >= importer->lifts.count)
        return sk_refuse(importer, "the plan has a parameter");
    importer->last_lift = &importer->lifts.items[lift_number(placeholder)];
    importer->placeholders++;
    return placeholder;
}

/* ---- Lists and rows ---- */

/* Whether a cast from the text gives what a cast from the literal would. */
static bool casts_alike(unsigned kinds, const char *type) {
    if (kinds == SK_LITERAL_STRING)
        return sk_word_among(type, "VARCHAR DATE TIMESTAMP UUID");
    if (kinds == SK_LITERAL_DATE || kinds == SK_LITERAL_BOOLEAN)
        return strcmp(type, kinds == SK_LITERAL_DATE ? "DATE" : "BOOLEAN") == 0;
    bool numeric = sk_type_is_integer(type) || sk_type_scale(type) >= 0 || strcmp(type, "DOUBLE") == 0;
    return kinds == SK_LITERAL_NULL || (numeric && kinds <= (SK_LITERAL_INTEGER | SK_LITERAL_DECIMAL));
}

static const char *select_cells(sk_importer *importer, const sk_lift *lift, sk_attributes columns) {
    sk_buffer sql = {0};
    sk_buffer unnests = {0};
    for (size_t column = 0; column < lift->width; column++) {
        sk_buffer packed = {0};
        unsigned kinds = 0;
        for (size_t i = column; i < lift->cells.count; i += lift->width) {
            const sk_literal_value *cell = &lift->cells.items[i];
            sk_buffer_add(&packed, "\x1f", i > column);
            sk_buffer_add_text(&packed, cell->text != NULL ? cell->text : "\x1e");
            kinds |= cell->kind;
        }
        if (!casts_alike(kinds, columns.items[column].type))
            sk_refuse(importer, "lifted literals cannot become %s", columns.items[column].type);
        sk_buffer_format(&sql, "%s CAST(nullif(c%zu, chr(30)) AS %s)", column > 0 ? "," : "SELECT", column,
                         columns.items[column].type);
        sk_buffer_add_text(&unnests, column > 0 ? ", unnest(string_split(" : "unnest(string_split(");
        sk_buffer_add_literal(&unnests, sk_buffer_text(&packed));
        sk_buffer_format(&unnests, ", chr(31))) AS c%zu", column);
        sk_buffer_free(&packed);
    }
    sk_buffer_format(&sql, " FROM (SELECT %s)", sk_buffer_finish(&unnests, importer->arena));
    return sk_buffer_finish(&sql, importer->arena);
}

/* The bounds of a list of integers let the planner skip splits, and DuckDB row groups. */
static const sk_expression *within_bounds(sk_importer *importer, const sk_lift *lift,
                                          const sk_expression *value, const sk_expression *test) {
    const sk_literal_value *least = lift->cells.items;
    const sk_literal_value *greatest = least;
    SK_EACH (cell, lift->cells) {
        if (cell->kind != SK_LITERAL_INTEGER || value->is_volatile || !sk_type_is_integer(value->type))
            return test;
        least = cell->integer < least->integer ? cell : least;
        greatest = cell->integer > greatest->integer ? cell : greatest;
    }
    const sk_expression *between = sk_call(importer->arena, "between", "BOOLEAN", "(? BETWEEN ? AND ?)",
                                           value, sk_literal(importer, value->type, least->text),
                                           sk_literal(importer, value->type, greatest->text), NULL);
    return sk_call(importer->arena, "and", "BOOLEAN", "(? AND ?)", between, test, NULL);
}

const sk_expression *sk_import_lifted_list(sk_importer *importer, sk_expressions operands, bool negated) {
    const sk_expression *last = operands.items[operands.count - 1];
    if (!is_placeholder(last) || importer->lifts.items[lift_number(last)].kind != SK_LIFT_LIST)
        return NULL;
    const sk_lift *lift = &importer->lifts.items[lift_number(last)];
    if (importer->lambda_parameters > 0)
        return sk_refuse(importer, "a lambda cannot hold a subquery");
    importer->placeholders--;
    sk_expression *test = sk_call_begin(importer, LISTED, "BOOLEAN", "(");
    sk_call_argument(importer, test, "", operands.items[0]);
    const char *rows = select_cells(importer, lift, (sk_attributes){&(sk_attribute){0, last->type}, 1});
    sk_call_text(importer, test,
                 sk_arena_format(importer->arena, " %sIN (%s))", negated ? "NOT " : "", rows));
    return negated ? test : within_bounds(importer, lift, operands.items[0], test);
}

void sk_import_lifted_rows(sk_importer *importer, sk_node *samples) {
    const sk_lift *lift = importer->last_lift;
    importer->last_lift = NULL;
    if (lift == NULL || lift->kind != SK_LIFT_ROWS || lift->width != samples->outputs.count)
        return;
    importer->placeholders--;
    size_t rows = lift->cells.count / lift->width;
    samples->text = select_cells(importer, lift, samples->outputs);
    samples->rows = (double)rows;
}

/* ---- Operands ---- */

static bool fits(const char *type, int64_t value) {
    static const struct {
        const char *type;
        int64_t greatest;
    } integers[] = {
        {"TINYINT", INT8_MAX}, {"SMALLINT", INT16_MAX}, {"INTEGER", INT32_MAX}, {"BIGINT", INT64_MAX}};
    for (size_t i = 0; i < SK_COUNT(integers); i++)
        if (strcmp(type, integers[i].type) == 0)
            return llabs(value) <= integers[i].greatest;
    return false;
}

static const sk_expression *fill(sk_arena *arena, const char *type, const sk_literal_value *value) {
    sk_importer importer = {.arena = arena};
    if (value->kind == SK_LITERAL_INTEGER && fits(type, value->integer))
        return sk_literal(&importer, type, sk_arena_format(arena, "%" PRId64, value->integer));
    bool is_string = value->kind == SK_LITERAL_STRING && strcmp(type, "VARCHAR") == 0;
    return is_string ? sk_literal(&importer, type, value->text) : NULL;
}

typedef struct {
    sk_arena *arena;
    sk_lifts lifts; /* none, to look without filling */
    size_t operands;
    bool spoilt;
} filler;

/* `plain`: only a filter and connectives are above it. `nestable`: DuckDB takes a subquery here. */
static void visit(filler *self, const sk_expression *call, bool plain, bool nestable) {
    self->spoilt |= sk_is_call(call, LISTED) && !nestable;
    bool compares = call->kind == SK_EXPRESSION_CALL && sk_word_among(call->name, "= <> < <= > >= between");
    SK_EACH (argument, call->arguments) {
        if (!is_placeholder(*argument)) {
            visit(self, *argument, plain && sk_word_among(call->name, "and or not"),
                  nestable && !sk_is_call(call, "try"));
        } else if (plain && compares) {
            self->operands++;
            size_t number = lift_number(*argument);
            const sk_expression *value =
                number < self->lifts.count
                    ? fill(self->arena, (*argument)->type, self->lifts.items[number].cells.items)
                    : *argument;
            self->spoilt |= value == NULL;
            *argument = value != NULL ? value : *argument;
        } else {
            self->spoilt = true;
        }
    }
}

typedef struct {
    filler *filler;
    sk_node_kind kind;
} place;

static void visit_expression(void *context, const sk_expression **expression) {
    const place *in = context;
    visit(in->filler, *expression, in->kind == SK_NODE_FILTER,
          in->kind == SK_NODE_FILTER || in->kind == SK_NODE_PROJECT || in->kind == SK_NODE_AGGREGATE);
}

static void visit_tree(filler *self, sk_node *node) {
    SK_EACH (child, node->children)
        visit_tree(self, *child);
    sk_tree_each_expression(node, visit_expression, &(place){self, node->kind});
}

static filler visit_plan(sk_arena *arena, sk_logical *plan, sk_lifts lifts) {
    filler self = {arena, lifts};
    SK_EACH (cte, plan->ctes)
        visit_tree(&self, (*cte)->producer);
    visit_tree(&self, plan->root);
    return self;
}

void sk_check_lifts(sk_importer *importer) {
    if (importer->lifts.count == 0 || importer->unsupported != NULL)
        return;
    filler found = visit_plan(importer->arena, importer->plan, (sk_lifts){0});
    bool has_operands = importer->lifts.items[0].kind == SK_LIFT_OPERAND;
    if (found.spoilt || found.operands != importer->placeholders || (found.operands > 0 && !has_operands))
        sk_refuse(importer, "a lifted literal cannot be put back");
}

bool sk_fill_operands(sk_arena *arena, sk_logical *plan, sk_lifts lifts) {
    return !visit_plan(arena, plan, lifts).spoilt;
}
