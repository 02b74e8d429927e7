#include "coordinator/roles/mask.h"

#include "skein/lexer.h"

#include <string.h>

static const char MASK[] = "'********'";

static bool announces_password(sk_tokens at) {
    return sk_peek(at, "password") || sk_peek(at, "identified");
}

static bool is_about_a_role(sk_tokens at) {
    if (!sk_accept(&at, "create") && !sk_accept(&at, "alter"))
        return false;
    sk_accept(&at, "or replace");
    return sk_peek(at, "user") || sk_peek(at, "role") || sk_peek(at, "group");
}

static bool is_text(sk_tokens at) {
    return sk_next_kind(&at) == SK_TOKEN_STRING || sk_next_kind(&at) == SK_TOKEN_UNCLOSED;
}

/*
 * A password may lack its quotes, or hold one that was not doubled, and then a semicolon or a comment in it
 * means nothing. So it ends with its string only if what follows is as it should be.
 */
static bool ends_well(sk_tokens at) {
    static const char *const FOLLOWERS[] = {
        ";",       "login",     "nologin",  "superuser",  "nosuperuser", "valid", "in",          "connection",
        "inherit", "noinherit", "createdb", "nocreatedb", "createrole",  "role",  "nocreaterole"};
    if (sk_next_kind(&at) != SK_TOKEN_STRING && !sk_peek(at, "null"))
        return false;
    at.next++;
    for (size_t i = 0; i < SK_COUNT(FOLLOWERS); i++)
        if (sk_peek(at, FOLLOWERS[i]))
            return true;
    return sk_at_end(&at);
}

const char *sk_mask_passwords(sk_arena *arena, const char *sql) {
    static const char *const SIGNS[] = {"password", "user", "role", "group"};
    bool suspect = strcasestr(sql, SIGNS[0]) != NULL;
    for (size_t i = 1; !suspect && i < SK_COUNT(SIGNS); i++)
        suspect =
            strcasestr(sql, SIGNS[i]) != NULL && (strcasestr(sql, "create") || strcasestr(sql, "alter"));
    if (!suspect)
        return sql;
    sk_buffer masked = {0};
    size_t copied = 0;
    bool in_role = false;
    sk_tokens all = sk_tokenize(arena, sql);
    for (sk_tokens at = all, before = {sql, all.end, all.end}; !sk_at_end(&at); before = at, at.next++) {
        bool announced = announces_password(before) && (in_role ? !sk_peek(at, "null") : is_text(at));
        bool plain =
            sk_peek(before, "until") || sk_peek(before, "to") || sk_peek(before, "=") || sk_peek(before, ",");
        if (announced || (in_role && is_text(at) && !plain)) {
            sk_buffer_add(&masked, sql + copied, at.next->start - copied);
            sk_buffer_add_text(&masked, MASK);
            if (in_role && !ends_well(at))
                return sk_buffer_finish(&masked, arena);
            copied = at.next->end;
        }
        in_role = (in_role || is_about_a_role(at)) && !sk_peek(at, ";");
    }
    if (copied == 0)
        return sql;
    sk_buffer_add_text(&masked, sql + copied);
    return sk_buffer_finish(&masked, arena);
}
