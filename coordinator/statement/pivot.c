#include "coordinator/statement/pivot.h"

#include "coordinator/catalog/snapshot.h"

static void wake(void *session) {
    sk_session_wake(session);
}

/*
 * Each column of the result costs a comparison for every row, so the fallback is quicker for very many. It
 * also gives DuckDB's own outcome where there are no values, or where the query for them has failed.
 */
static bool is_usable(const sk_pivot_search *search) {
    size_t columns = search->query->cells.count;
    SK_EACH (values, search->found)
        columns *= values->count;
    SK_EACH (value, search->query->cells)
        if (*value == NULL)
            return false;
    return search->query->error.kind == SK_ERROR_NONE && columns > 0 && columns <= SK_MOST_PIVOT_COLUMNS;
}

sk_pivot_step sk_pivot_advance(sk_pivot_search *search, sk_session *session, const sk_query_request *request,
                               const sk_bound *bound, sk_arena *arena) {
    if (bound->statement->pivot_query == NULL)
        return SK_PIVOT_SETTLED;
    if (search->query == NULL) {
        sk_inner_request inner = {.backend = session->backend,
                                  .user = request->user,
                                  .settings = request->settings,
                                  .finished = wake,
                                  .context = session};
        search->query =
            sk_inner_query_start(&inner, sk_snapshot_retain(bound->snapshot), bound->statement->pivot_query);
    }
    if (!search->query->finished)
        return SK_PIVOT_SEARCHING;
    bool usable = is_usable(search);
    if (usable) {
        sk_texts values = {0};
        SK_EACH (value, search->query->cells)
            SK_PUSH(arena, values, sk_arena_text(arena, *value));
        SK_PUSH(arena, search->found, values);
    }
    sk_inner_query_release(&search->query);
    return usable ? SK_PIVOT_FOUND : SK_PIVOT_SETTLED;
}
