#include "coordinator/statement/portal.h"

#include "coordinator/session/activity.h"

#include <string.h>

enum {
    MOST_PORTALS = 100
};

bool sk_portal_locate(const sk_portal *portal, sk_error *error) {
    if (portal->expanded) {
        error->position = 0;
    } else if (error->position > 0) {
        error->position =
            portal->characters + sk_count_characters(portal->tokens.text, error->position - 1) + 1;
    }
    return false;
}

sk_portal *sk_portal_find(const sk_session *session, const char *name) {
    sk_portal *portal = LIST_FIRST(&session->portals);
    while (portal != NULL && strcmp(portal->name, name) != 0) {
        portal = LIST_NEXT(portal, link);
    }
    return portal;
}

static bool make_room(sk_session *session, const char *name, sk_error *error) {
    sk_portal *old = sk_portal_find(session, name);
    if (old != NULL && name[0] != '\0') {
        return sk_fail(error, "42P03", "cursor \"%s\" already exists", name);
    }
    if (old != NULL) {
        sk_portal_close(old);
    }
    return name[0] == '\0' || session->portal_count <= MOST_PORTALS ||
           sk_fail(error, SK_STATE_LIMIT, "a session can have at most %d open cursors", MOST_PORTALS);
}

sk_portal *sk_portal_create(sk_session *session, const char *name, const char *sql, size_t length,
                            uint32_t characters, sk_error *error) {
    if (!sk_check_statement_size(length, error) || (name != NULL && !make_room(session, name, error))) {
        return NULL;
    }
    sk_arena *arena = sk_arena_create();
    sk_portal *portal = SK_NEW(arena, sk_portal);
    portal->session = session;
    portal->arena = arena;
    portal->name =
        sk_arena_text(arena, name != NULL ? name : "\xff"); /* not UTF-8, so no client can say it */
    portal->tokens = sk_tokenize(arena, sk_arena_text_n(arena, sql, length));
    portal->characters = characters;
    LIST_INSERT_HEAD(&session->portals, portal, link);
    session->portal_count++;
    return portal;
}

static void end_logged(sk_portal *portal) {
    sk_error reason;
    sk_fail(&reason, SK_STATE_CANCELLED, "the client closed the statement before it had run");
    sk_activity_end(portal->session, portal->logged, portal->suspended ? NULL : &reason);
    sk_logged_release(&portal->logged);
}

void sk_portal_close(sk_portal *portal) {
    sk_session *session = portal->session;
    if (session->current.portal == portal) {
        session->current.portal = NULL;
    }
    if (portal->logged != NULL) {
        end_logged(portal);
    }
    LIST_REMOVE(portal, link);
    session->portal_count--;
    sk_row_stream_close(&portal->stream);
    if (portal->release_work != NULL) {
        portal->release_work(portal->work);
    }
    sk_arena_destroy(portal->arena);
}

void sk_portal_abandon(sk_portal *portal) {
    sk_portal *cursor = portal->command.kind == SK_COMMAND_FETCH && portal->step > 0
                            ? sk_portal_find(portal->session, portal->command.name)
                            : NULL;
    if (cursor != NULL && cursor != portal) {
        sk_portal_close(cursor);
    }
    sk_portal_close(portal);
}

void sk_portals_end(sk_session *session, sk_portal_ending ending) {
    for (sk_portal *portal = LIST_FIRST(&session->portals), *next; portal != NULL; portal = next) {
        next = LIST_NEXT(portal, link);
        portal->committed |= portal->held && ending == SK_CLOSE_AT_COMMIT;
        if (portal != session->current.portal && (!portal->committed || ending == SK_CLOSE_ALL)) {
            sk_portal_close(portal);
        }
    }
}

const char *sk_portal_sql(sk_portal *portal, sk_error *error) {
    const char *sql = sk_render(portal->arena, portal->command.query, SK_LONGEST_STATEMENT);
    return sk_check_statement_size(sql == NULL ? SIZE_MAX : strlen(sql), error) ? sql : NULL;
}

sk_progress sk_portal_bind(sk_portal *portal, sk_error *error) {
    if (portal->stream == NULL) {
        const char *sql = sk_portal_sql(portal, error);
        if (sql == NULL) {
            return SK_FAILED;
        }
        bool sent = portal->command.kind == SK_COMMAND_QUERY || portal->command.kind == SK_COMMAND_COPY;
        bool lazy = portal->lazy || !sent;
        portal->stream = sk_row_stream_open(portal->session, sql, &portal->command, portal->logged,
                                            sent ? portal->formats : (sk_bytes){0}, lazy);
    }
    sk_progress progress = sk_row_stream_bind(portal->stream, error);
    if (progress == SK_FAILED && error->position > 0) {
        error->position = sk_original_position(portal->command.query, error->position);
    }
    return progress;
}
