/*
 * DuckDB widens the operands of decimal arithmetic to the type of the result. Bound a second time, those
 * would give a wider result still, and a checked cast back on every row. So the operands are narrowed again,
 * but only where DuckDB's rules then lead to exactly the original type: the value is the same either way.
 */
#include "planner/import/importer.h"

#include "planner/logical/types.h"

#include <string.h>

enum {
    WIDEST_IN_64_BITS = 18,
    WIDEST = 38
};

typedef struct {
    long width; /* 0 if the type is no exact number */
    long scale;
} precision;

static precision precision_of(const char *type) {
    static const struct {
        const char *type;
        long width;
    } integers[] = {{"TINYINT", 3}, {"SMALLINT", 5}, {"INTEGER", 10}, {"BIGINT", 19}};
    for (size_t i = 0; i < SK_COUNT(integers); i++)
        if (strcmp(type, integers[i].type) == 0)
            return (precision){integers[i].width, 0};
    long scale = sk_type_scale(type);
    long width = scale < 0 ? 0 : sk_type_digits(type);
    return width > 0 && width <= WIDEST && scale <= width ? (precision){width, scale} : (precision){0};
}

static precision result_of(bool multiplies, precision left, precision right) {
    precision result = {left.width + right.width, left.scale + right.scale};
    if (!multiplies) {
        result.scale = SK_MAX(left.scale, right.scale);
        result.width = SK_MAX(left.width - left.scale, right.width - right.scale) + result.scale + 1;
    }
    if (SK_MAX(left.width, right.width) <= WIDEST_IN_64_BITS && result.scale < WIDEST_IN_64_BITS)
        result.width = SK_MIN(result.width, WIDEST_IN_64_BITS);
    result.width = SK_MIN(result.width, WIDEST);
    return result;
}

/* Undoes a cast that loses nothing. */
static const sk_expression *before_widening(const sk_expression *operand) {
    if (!sk_is_call(operand, "cast"))
        return operand;
    const sk_expression *source = operand->arguments.items[0];
    precision from = precision_of(source->type);
    precision to = precision_of(operand->type);
    bool lossless =
        from.width > 0 && from.scale <= to.scale && from.width - from.scale <= to.width - to.scale;
    return lossless ? source : operand;
}

/* The constant as a decimal of `width` digits, if it fits. */
static const sk_expression *resized(sk_importer *importer, const sk_expression *constant, long width) {
    long scale = precision_of(constant->type).scale;
    const char *digits = constant->literal + strspn(constant->literal, "-0");
    if (width < 1 || width < scale + (long)strcspn(digits, "."))
        return constant;
    return sk_literal(importer, sk_arena_format(importer->arena, "DECIMAL(%ld,%ld)", width, scale),
                      constant->literal);
}

void sk_restore_decimal_operands(sk_importer *importer, const char *operation, const char *type,
                                 const sk_expression *operands[2]) {
    if (type[0] != 'D' || precision_of(type).width == 0)
        return;
    bool multiplies = strcmp(operation, "*") == 0;
    precision wanted = precision_of(type);
    const sk_expression *narrow[2] = {before_widening(operands[0]), before_widening(operands[1])};
    for (size_t i = 0; i < 2; i++)
        if (narrow[i]->literal != NULL && narrow[i]->type[0] == 'D')
            narrow[i] = resized(importer, narrow[i],
                                wanted.width - (multiplies ? precision_of(narrow[1 - i]->type).width : 1));
    precision result = result_of(multiplies, precision_of(narrow[0]->type), precision_of(narrow[1]->type));
    bool decimal = narrow[0]->type[0] == 'D' || narrow[1]->type[0] == 'D';
    if (decimal && result.width == wanted.width && result.scale == wanted.scale) {
        operands[0] = narrow[0];
        operands[1] = narrow[1];
    }
}
