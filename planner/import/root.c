/* Imports a whole plan. */
#include "planner/import/importer.h"

sk_logical *sk_import(sk_arena *arena, const sk_cluster *cluster, const json_t *export, sk_lifts lifts,
                      sk_error *error) {
    sk_importer importer = {
        .arena = arena, .cluster = cluster, .lifts = lifts, .plan = SK_NEW(arena, sk_logical)};
    if (sk_json_count(export, "plans") != 1) {
        const char *cause = sk_json_text(export, "error_message");
        sk_refuse(&importer, "DuckDB cannot export the plan%s%s",
                  cause[0] != '\0' ? ": " : ", or it is too large", cause);
    }
    sk_imported result = sk_import_operator(&importer, sk_json_item(export, "plans", 0));
    result.columns = SK_CLONE(arena, result.columns);
    SK_EACH (column, result.columns)
        *column = sk_drop_field_names(&importer, *column, (*column)->type);
    importer.plan->root = sk_exact_node(&importer, result);
    sk_check_lifts(&importer);
    if (importer.unsupported == NULL)
        return importer.plan;
    sk_unsupported(error, "%s", importer.unsupported);
    return NULL;
}
