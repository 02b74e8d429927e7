#include "cli/stores.h"

#include "skein/object.h"

#include <string.h>
#include <strings.h>

static const char *const system_schemas[] = {"skein", "pg_catalog", "information_schema", "temp", "pg_temp"};

static const char *read_url(sk_arena *arena, const char *text, sk_error *error) {
    size_t length = strlen(text);
    while (length > 0 && text[length - 1] == '/')
        length--;
    return sk_store_url_check(text, error) ? sk_arena_text_n(arena, text, length) : NULL;
}

/* An = after the scheme belongs to the URL. */
static bool read_store(sk_arena *arena, const char *text, sk_store_option *store, sk_error *error) {
    size_t length = strcspn(text, "=:");
    bool has_schema = text[length] == '=';
    store->schema = has_schema ? sk_arena_text_n(arena, text, length) : "public";
    store->url = read_url(arena, has_schema ? text + length + 1 : text, error);
    if (!store->url)
        return false;
    if (strcasecmp(store->schema, "main") == 0)
        store->schema = "public";
    bool is_free = *store->schema != '\0';
    for (size_t i = 0; i < SK_COUNT(system_schemas); i++)
        is_free &= strcasecmp(store->schema, system_schemas[i]) != 0;
    return is_free || sk_fail(error, SK_STATE_BAD_VALUE, "--store cannot put tables in the schema \"%s\"",
                              store->schema);
}

bool sk_cli_stores(const sk_options *options, sk_store_options *stores, const char **warehouse,
                   sk_error *error) {
    *stores = (sk_store_options){0};
    SK_EACH (text, options->stores) {
        sk_store_option store;
        if (!read_store(options->arena, *text, &store, error))
            return false;
        bool is_new = true;
        SK_EACH (other, *stores)
            is_new &= strcmp(other->url, store.url) != 0 || strcasecmp(other->schema, store.schema) != 0;
        if (is_new)
            SK_PUSH(options->arena, *stores, store);
    }
    *warehouse = options->warehouse ? read_url(options->arena, options->warehouse, error) : NULL;
    if (options->warehouse && !*warehouse)
        return false;
    return !*warehouse || options->state ||
           sk_fail(error, SK_STATE_BAD_VALUE,
                   "--warehouse needs --state, which remembers the tables that are there");
}
