#include "coordinator/wire/login.h"

#include "coordinator/statement/set.h"
#include "coordinator/wire/welcome.h"
#include "skein/units.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum {
    PROTOCOL_MAJOR = 3,
    CANCEL_REQUEST = 80877102,
    TLS_REQUEST = 80877103,
    GSS_REQUEST = 80877104
};
enum {
    AUTHENTICATED = 0,
    SASL_OFFER = 10,
    SASL_CHALLENGE = 11,
    SASL_OUTCOME = 12
};

enum {
    LONGEST_NAME = 255
};

static const char MECHANISM[] = "SCRAM-SHA-256\0"; /* as a list of one, it ends twice */

typedef enum {
    AWAITING_STARTUP,
    FINDING_USER,
    FOUND_USER,
    AWAITING_NONCE,
    AWAITING_PROOF,
    AWAITING_TURN, /* to have the proof looked at */
    TRUSTED,
} login_phase;

typedef struct sk_login {
    login_phase phase;
    sk_arena *arena;
    sk_session *session; /* while finding the user; NULL if it has gone meanwhile */
    const char *user;
    uint32_t role;
    sk_scram scram;
    const char *proof;
    uint64_t turn;   /* on the monotonic clock */
    sk_texts chosen; /* settings, in pairs of a name and a value */
} sk_login;

sk_login *sk_login_create(void) {
    sk_arena *arena = sk_arena_create();
    sk_login *login = SK_NEW(arena, sk_login);
    login->arena = arena;
    return login;
}

void sk_login_destroy(sk_login *login) {
    if (login != NULL && login->phase == FINDING_USER) {
        login->session = NULL;
    } else if (login != NULL) {
        sk_arena_destroy(login->arena);
    }
}

bool sk_login_has_begun(const sk_login *login) {
    return login->phase != AWAITING_STARTUP;
}

static void found_user(void *context, sk_user user) {
    sk_login *login = context;
    login->role = user.role;
    login->scram.verifier = user.verifier;
    login->phase = FOUND_USER;
    if (login->session != NULL) {
        sk_session_wake(login->session);
    } else {
        sk_login_destroy(login);
    }
}

static void send_authentication(sk_session *session, uint32_t code, const char *data, size_t size) {
    sk_buffer body = {0};
    sk_wire_add(&body, code, 4);
    sk_buffer_add(&body, data, size);
    sk_send(session->out, 'R', &body);
}

/* The answer is one bare byte, and must have left before TLS takes the socket over. */
static bool answer_encryption(sk_connection *connection, int64_t request, sk_error *error) {
    if (connection->encrypted || evbuffer_get_length(bufferevent_get_input(connection->socket)) > 0) {
        return sk_fail(error, SK_STATE_PROTOCOL, "unexpected data around a request for encryption");
    }
    bool tls = request == TLS_REQUEST && connection->all->access.tls != NULL;
    if (send(bufferevent_getfd(connection->socket), tls ? "S" : "N", 1, MSG_NOSIGNAL) != 1) {
        return sk_fail_system(error, "cannot answer a request for encryption");
    }
    return !tls || sk_connection_start_tls(connection, error);
}

/* Splits at spaces, except after a backslash. Returns NULL at the end. */
static char *next_option(sk_arena *arena, const char **options) {
    const char *at = *options + strspn(*options, " \t\n");
    sk_buffer word = {0};
    for (; *at != '\0' && strchr(" \t\n", *at) == NULL; at++) {
        at += at[0] == '\\' && at[1] != '\0';
        sk_buffer_add(&word, at, 1);
    }
    *options = at;
    return word.size == 0 ? NULL : sk_buffer_finish(&word, arena);
}

static bool choose_setting(sk_login *login, const char *name, const char *value, sk_error *error) {
    sk_variables trial = sk_variables_defaults();
    SK_PUSH(login->arena, login->chosen, sk_arena_text(login->arena, name));
    SK_PUSH(login->arena, login->chosen, sk_arena_text(login->arena, value));
    return sk_variables_set(&trial, name, value, error);
}

static bool apply_options(sk_login *login, const char *options, sk_error *error) {
    for (char *word; (word = next_option(login->arena, &options)) != NULL;) {
        bool flag = strncmp(word, "-c", 2) == 0 || strncmp(word, "--", 2) == 0;
        char *name = !flag ? NULL : word[2] != '\0' ? word + 2 : next_option(login->arena, &options);
        char *equals = name == NULL ? NULL : strchr(name, '=');
        if (equals == NULL) {
            return sk_fail(error, SK_STATE_SYNTAX, "invalid option \"%s\": write -c NAME=VALUE", word);
        }
        *equals = '\0';
        for (char *dash = name; (dash = strchr(dash, '-')) != NULL;) {
            *dash = '_';
        }
        if (!choose_setting(login, name, equals + 1, error)) {
            return false;
        }
    }
    return true;
}

static void decline_extensions(sk_session *session, sk_texts extensions) {
    sk_buffer body = {0};
    sk_wire_add(&body, PROTOCOL_MAJOR << 16, 4);
    sk_wire_add(&body, extensions.count, 4);
    SK_EACH (name, extensions) {
        sk_add_string(&body, *name);
    }
    sk_send(session->out, 'v', &body);
}

static bool read_parameters(sk_connection *connection, sk_reader *packet, bool newer, sk_error *error) {
    sk_session *session = &connection->session;
    sk_login *login = connection->login;
    const char *database = "";
    sk_texts extensions = {0};
    for (const char *name; (name = sk_read_text(packet))[0] != '\0';) {
        const char *value = sk_read_text(packet);
        if (strcmp(name, "user") == 0) {
            login->user = sk_arena_text(login->arena, value);
        } else if (strcmp(name, "database") == 0) {
            database = value;
        } else if (strncmp(name, "_pq_.", strlen("_pq_.")) == 0) {
            SK_PUSH(login->arena, extensions, name);
        } else if (strcmp(name, "options") == 0 ? !apply_options(login, value, error)
                                                : !choose_setting(login, name, value, error)) {
            return false;
        }
    }
    if (!sk_read_end(packet, error)) {
        return false;
    }
    if (login->user == NULL || login->user[0] == '\0') {
        return sk_fail(error, "28000", "the startup packet names no user");
    }
    if (strlen(login->user) > LONGEST_NAME || strlen(database) > LONGEST_NAME) {
        return sk_fail(error, SK_STATE_LIMIT, "the name of a user or a database can have at most %d bytes",
                       LONGEST_NAME);
    }
    if (newer || extensions.count > 0) {
        decline_extensions(session, extensions);
    }
    session->user = sk_copy_text(login->user);
    session->database = sk_copy_text(database[0] != '\0' ? database : login->user);
    return true;
}

static bool read_first_packet(sk_connection *connection, sk_reader packet, sk_error *error) {
    sk_login *login = connection->login;
    int64_t code = sk_read_integer(&packet, 4);
    if (code == TLS_REQUEST || code == GSS_REQUEST) {
        return sk_read_end(&packet, error) && answer_encryption(connection, code, error);
    }
    if (code == CANCEL_REQUEST) {
        sk_connections_cancel(connection->all, (uint64_t)sk_read_integer(&packet, 8));
        sk_connection_close(connection, NULL);
        return true;
    }
    if (code >> 16 != PROTOCOL_MAJOR) {
        return sk_fail(error, SK_STATE_UNSUPPORTED,
                       "unsupported protocol %u.%u: this port speaks PostgreSQL's 3.0",
                       (uint16_t)(code >> 16), (uint16_t)code);
    }
    if (!connection->encrypted && sk_access_needs_tls(&connection->all->access)) {
        sk_fail(error, "28000", "this coordinator accepts only connections with TLS");
        return sk_hint(error, "Connect with sslmode=require or sslmode=verify-full.");
    }
    if (!read_parameters(connection, &packet, (uint16_t)code != 0, error)) {
        return false;
    }
    login->phase = sk_access_needs_password(&connection->all->access) ? FINDING_USER : TRUSTED;
    if (login->phase == FINDING_USER) {
        login->session = &connection->session;
        sk_users_find(&connection->all->access.users, login->user, found_user, login);
    } else {
        login->role = sk_trusted_role(connection->session.backend, login->user);
    }
    return true;
}

static const char *read_sasl_data(sk_connection *connection, sk_reader *message, size_t size,
                                  sk_error *error) {
    sk_bytes data = sk_read_bytes(message, size);
    message->broken |= connection->message.type != 'p' || memchr(data.data, '\0', data.size) != NULL;
    return sk_read_end(message, error)
               ? sk_arena_text_n(connection->login->arena, (const char *)data.data, data.size)
               : NULL;
}

static bool read_nonce(sk_connection *connection, sk_reader message, sk_error *error) {
    sk_login *login = connection->login;
    if (strcmp(sk_read_text(&message), MECHANISM) != 0) {
        return sk_fail(error, SK_STATE_PROTOCOL, "the client must authenticate with %s", MECHANISM);
    }
    const char *data = read_sasl_data(connection, &message, (size_t)sk_read_integer(&message, 4), error);
    const char *challenge =
        data == NULL ? NULL : sk_scram_challenge(&login->scram, login->arena, data, error);
    if (challenge != NULL) {
        send_authentication(&connection->session, SASL_CHALLENGE, challenge, strlen(challenge));
        login->phase = AWAITING_PROOF;
    }
    return challenge != NULL;
}

static sk_login_source source_of(const sk_connection *connection) {
    return (sk_login_source){connection->session.activity.address, connection->login->user};
}

static bool read_proof(sk_connection *connection, sk_reader message, sk_error *error) {
    sk_login *login = connection->login;
    uint64_t now = sk_monotonic_microseconds();
    uint64_t delay = 0;
    login->proof = read_sasl_data(connection, &message, message.left, error);
    bool taken =
        sk_throttle_take_turn(connection->all->access.throttle, source_of(connection), now, &delay, error);
    login->turn = now + delay;
    login->phase = AWAITING_TURN;
    return taken;
}

/* A right password waits too, or a quick answer would tell which it is. */
static sk_progress check_proof(sk_connection *connection, sk_error *error) {
    sk_login *login = connection->login;
    uint64_t now = sk_monotonic_microseconds();
    if (now < login->turn) {
        uint64_t left = login->turn - now;
        evtimer_add(connection->session.wakeup,
                    (&(struct timeval){(time_t)(left / 1000000), (suseconds_t)(left % 1000000)}));
        return SK_WAITING;
    }
    const char *outcome =
        login->proof == NULL ? NULL : sk_scram_verify(&login->scram, login->arena, login->proof);
    sk_throttle_note(connection->all->access.throttle, source_of(connection), now, outcome != NULL);
    if (outcome == NULL) {
        return sk_done_if(
            sk_fail(error, "28P01", "password authentication failed for user \"%s\"", login->user));
    }
    send_authentication(&connection->session, SASL_OUTCOME, outcome, strlen(outcome));
    login->phase = TRUSTED;
    return SK_DONE;
}

static sk_progress let_in(sk_connection *connection, sk_error *error) {
    sk_session *session = &connection->session;
    const sk_login *login = connection->login;
    sk_variables variables;
    sk_progress progress = sk_first_variables(session->backend, login->role, login->chosen, &variables, error)
                               ? sk_session_check_zone(session, &variables, error)
                               : SK_FAILED;
    if (progress != SK_DONE || !sk_check_welcome(connection, login->role, error) ||
        !sk_connection_admit(connection, error)) {
        return progress == SK_WAITING ? SK_WAITING : SK_FAILED;
    }
    session->variables = session->lasting = session->defaults = session->reported = variables;
    sk_login_destroy(connection->login);
    connection->login = NULL;
    send_authentication(session, AUTHENTICATED, "", 0);
    sk_variables_report(session->out, &session->variables, NULL);
    sk_buffer key = {0};
    sk_wire_add(&key, connection->cancel_key, 8);
    sk_send(session->out, 'K', &key);
    sk_connection_send_ready(connection);
    return SK_DONE;
}

sk_progress sk_handle_login(sk_connection *connection, sk_reader message, sk_error *error) {
    sk_login *login = connection->login;
    if (connection->message.step++ == 0) {
        bool ok = login->phase == AWAITING_STARTUP ? read_first_packet(connection, message, error)
                  : login->phase == AWAITING_NONCE ? read_nonce(connection, message, error)
                                                   : read_proof(connection, message, error);
        if (!ok) {
            return SK_FAILED;
        }
    }
    sk_progress progress = login->phase == AWAITING_TURN ? check_proof(connection, error) : SK_DONE;
    if (progress != SK_DONE) {
        return progress;
    }
    if (login->phase == FOUND_USER) {
        send_authentication(&connection->session, SASL_OFFER, MECHANISM, sizeof MECHANISM);
        login->phase = AWAITING_NONCE;
    }
    return login->phase == TRUSTED        ? let_in(connection, error)
           : login->phase == FINDING_USER ? SK_WAITING
                                          : SK_DONE;
}
