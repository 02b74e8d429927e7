/* Two links of one loop, joined over loopback. The accepting side echoes what it gets. */
#include "skein/file.h"
#include "skein/rpc.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

static const char SECRET[] = "0123456789abcdef";
static const size_t SIZES[] = {0, 1, 100, 16383, 16384, 16385, 0, 3, 9 << 20, 70000, 5};

typedef struct {
    sk_loop *loop;
    sk_credentials *credentials[2];
    sk_listener *listener;
    sk_link *link;
    uint32_t echoes;
    bool pause_at_each;
    sk_error closed;
    sk_error accepted_closed;
} pair;

static sk_credentials *load(const char *secret, sk_error *error) {
    char path[] = "/tmp/skein-secret-XXXXXX";
    int descriptor = mkstemp(path);
    assert_true(!secret || sk_write_all(descriptor, secret, strlen(secret)));
    sk_credentials *credentials =
        sk_credentials_load(&(sk_security_options){.secret_file = secret ? path : NULL}, error);
    close(descriptor);
    unlink(path);
    return credentials;
}

static uint8_t pattern(uint32_t id, size_t at) {
    return (uint8_t)(id + at + at / 251);
}

static void echo(void *context, sk_link *link, const sk_message *message, struct evbuffer *payload) {
    sk_link_send(link, message, payload);
}

static void note_accepted_closed(void *context, sk_link *link, const sk_error *error) {
    ((pair *)context)->accepted_closed = *error;
}

static void check_echo(void *context, sk_link *link, const sk_message *message, struct evbuffer *payload) {
    pair *both = context;
    size_t size = SIZES[message->id];
    assert_int_equal(message->id, both->echoes++);
    assert_int_equal(evbuffer_get_length(payload), size);
    assert_int_equal(evbuffer_get_contiguous_space(payload), size);
    const uint8_t *bytes = evbuffer_pullup(payload, -1);
    size_t right = 0;
    while (right < size && bytes[right] == pattern(message->id, right))
        right++;
    assert_int_equal(right, size);
    sk_link_pause(link, both->pause_at_each);
}

static void note_closed(void *context, sk_link *link, const sk_error *error) {
    pair *both = context;
    both->link = NULL;
    both->closed = *error;
}

static void dial(pair *both, const char *address) {
    both->link = sk_link_connect(both->loop, both->credentials[1], address,
                                 &(sk_link_handlers){check_echo, note_closed}, both);
}

/* The link goes to a name, so that the lookup is exercised too. */
static void join(pair *both, const char *accepting_secret, const char *dialling_secret) {
    sk_error error;
    *both = (pair){sk_loop_create(), {load(accepting_secret, &error), load(dialling_secret, &error)}};
    both->listener = sk_listener_create(both->loop, both->credentials[0], "127.0.0.1:0",
                                        &(sk_link_handlers){echo, note_accepted_closed}, both, &error);
    char address[64];
    snprintf(address, sizeof address, "localhost%s", strchr(sk_listener_address(both->listener), ':'));
    dial(both, address);
}

static void part(pair *both) {
    if (both->link)
        sk_link_close(both->link);
    sk_listener_destroy(both->listener);
    sk_credentials_destroy(both->credentials[0]);
    sk_credentials_destroy(both->credentials[1]);
    sk_loop_destroy(both->loop);
}

static void turn(pair *both) {
    event_base_loop(sk_loop_base(both->loop), EVLOOP_ONCE);
}

static void expect_closed(pair *both, sk_error_kind kind, const char *words) {
    while (both->link)
        turn(both);
    assert_int_equal(both->closed.kind, kind);
    if (!strstr(both->closed.message, words))
        fail_msg("\"%s\" lacks \"%s\"", both->closed.message, words);
}

static void send_all(pair *both) {
    struct evbuffer *payload = evbuffer_new();
    for (uint32_t id = 0; id < SK_COUNT(SIZES); id++) {
        uint8_t *bytes = sk_allocate(SIZES[id] + 1);
        for (size_t at = 0; at < SIZES[id]; at++)
            bytes[at] = pattern(id, at);
        evbuffer_add(payload, bytes, SIZES[id]);
        free(bytes);
        sk_link_send(both->link, &(sk_message){.kind = SK_MESSAGE_BLOCKS, .id = id}, payload);
    }
    evbuffer_free(payload);
}

static void payloads_arrive_whole_and_in_order(void **state) {
    for (int variant = 0; variant < 4; variant++) {
        pair both;
        /* A final newline is no part of a secret. */
        join(&both, variant & 1 ? SECRET : NULL, variant & 1 ? "0123456789abcdef\n" : NULL);
        both.pause_at_each = variant & 2;
        send_all(&both);
        while (both.link && both.echoes < SK_COUNT(SIZES)) {
            uint32_t before = both.echoes;
            sk_link_pause(both.link, false);
            turn(&both);
            assert_true(!both.pause_at_each || both.echoes <= before + 1);
        }
        assert_string_equal(both.closed.message, "");
        part(&both);
    }
}

static void secrets_must_agree(void **state) {
    static const char *const cases[][3] = {
        {SECRET, "another secret altogether", "wrong secret"},
        {SECRET, NULL, "requires a cluster secret"},
        {NULL, SECRET, "has no cluster secret"},
    };
    for (size_t i = 0; i < SK_COUNT(cases); i++) {
        pair both;
        join(&both, cases[i][0], cases[i][1]);
        send_all(&both);
        expect_closed(&both, SK_ERROR_FINAL, cases[i][2]);
        while (both.accepted_closed.kind == SK_ERROR_NONE)
            turn(&both);
        assert_string_equal(both.accepted_closed.sqlstate, SK_STATE_FORBIDDEN);
        assert_int_equal(both.echoes, 0);
        part(&both);
    }
    sk_error error;
    assert_null(load("short", &error));
    assert_non_null(strstr(error.message, "16 to 4096 bytes"));
}

static void failures_arrive_through_closed(void **state) {
    pair both;
    join(&both, NULL, NULL);
    sk_link_set_timeout(both.link, 50);
    expect_closed(&both, SK_ERROR_LOST, "has not answered");

    dial(&both, "no port");
    expect_closed(&both, SK_ERROR_FINAL, "HOST:PORT");

    /* The payload refers to one small run of memory many times. */
    static const char megabyte[1 << 20];
    struct evbuffer *payload = evbuffer_new();
    while (evbuffer_get_length(payload) <= SK_PAYLOAD_LIMIT)
        evbuffer_add_reference(payload, megabyte, sizeof megabyte, NULL, NULL);
    dial(&both, sk_listener_address(both.listener));
    sk_link_send(both.link, &(sk_message){.kind = SK_MESSAGE_BLOCKS}, payload);
    evbuffer_free(payload);
    expect_closed(&both, SK_ERROR_FINAL, "over the limit of 1GB");

    dial(&both, sk_listener_address(both.listener));
    sk_listener_destroy(both.listener);
    both.listener = NULL;
    expect_closed(&both, SK_ERROR_LOST, "cannot connect");
    part(&both);
}

static void a_port_that_cannot_be_used_is_named(void **state) {
    pair both;
    join(&both, NULL, NULL);
    sk_port port;
    sk_error error;
    assert_false(sk_port_open(&port, sk_listener_address(both.listener), &error));
    assert_non_null(strstr(error.message, sk_listener_address(both.listener)));
    assert_non_null(strstr(error.message, "in use"));
    assert_false(sk_port_open(&port, "127.0.0.1:65536", &error));
    assert_null(sk_listener_create(both.loop, both.credentials[0], "0.0.0.0:0", &(sk_link_handlers){0}, NULL,
                                   &error));
    assert_non_null(strstr(error.message, "--secret-file"));
    part(&both);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(payloads_arrive_whole_and_in_order),
        cmocka_unit_test(secrets_must_agree),
        cmocka_unit_test(failures_arrive_through_closed),
        cmocka_unit_test(a_port_that_cannot_be_used_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
