/* Blocks between a server and a fetcher, over a real socket on one loop. */
#include "worker/exchange/gauge.h"
#include "worker/exchange/transport.h"
#include "worker/scratch.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <setjmp.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

enum {
    QUERY = 5,
    TASK = 9,
    BLOCKS = 100,
    BLOCK_SIZE = 100000,
    ROOMY = 64 << 20
};

typedef struct {
    sk_fetch *fetch;
    bool done;
    sk_store *store;
    uint64_t bytes;
    sk_error error;
} arrival;

static sk_scratch scratch;
static sk_arena *arena;
static sk_credentials *credentials;
static sk_transport transport;
static sk_budget *holder_budget;
static sk_store *held;
static sk_server *server;
static sk_fetcher *fetcher;
static sk_error error;

static sk_store *find(void *context, uint64_t query, uint32_t task) {
    return query == QUERY && task == TASK ? held : NULL;
}

static int set_up(void **state) {
    assert_true(sk_scratch_create(&scratch, NULL, &error));
    arena = sk_arena_create();
    credentials = sk_credentials_load(&(sk_security_options){0}, &error);
    sk_loop *loop = sk_loop_create();
    transport =
        (sk_transport){loop, sk_pool_create(loop, 2), credentials, sk_budget_create(ROOMY, scratch.path)};
    holder_budget = sk_budget_create(ROOMY, scratch.path);
    held = sk_store_create(holder_budget, 1);
    server = sk_server_create(&transport, "127.0.0.1:0", find, NULL, &error);
    fetcher = sk_fetcher_create(&transport);
    return server == NULL;
}

static int tear_down(void **state) {
    sk_server_destroy(server);
    sk_pool_destroy(transport.disk);
    sk_loop_drain(transport.loop);
    sk_fetcher_destroy(fetcher);
    sk_loop_destroy(transport.loop);
    sk_store_release(held);
    bool leaked = transport.budget->used + transport.budget->spilled_bytes + holder_budget->used > 0;
    sk_budget_destroy(transport.budget);
    sk_budget_destroy(holder_budget);
    sk_credentials_destroy(credentials);
    sk_arena_destroy(arena);
    sk_scratch_destroy(&scratch);
    return leaked;
}

static sk_bytes block_number(int number) {
    static uint8_t block[BLOCK_SIZE];
    memset(block, number, sizeof block);
    memcpy(block, &(sk_block_header){SK_BLOCK_PLAIN, BLOCK_SIZE, 1, BLOCK_SIZE}, sizeof(sk_block_header));
    return (sk_bytes){block, sizeof block};
}

static void hold_blocks(void) {
    for (int i = 0; i < BLOCKS; i++) {
        sk_bytes block = block_number(i);
        uint8_t *placed = sk_store_place(held, 0, &(sk_block_header){SK_BLOCK_PLAIN, BLOCK_SIZE, 1});
        if (placed != NULL)
            memcpy(placed, block.data, block.size);
        else
            assert_true(sk_store_spill(held, 0, block, &error));
    }
}

static void assert_blocks(const arrival *arrived, int first, int end) {
    assert_string_equal(arrived->error.message, "");
    sk_stored_blocks blocks = {0};
    sk_store_select_all(arrived->store, arena, &blocks);
    assert_int_equal(blocks.count, end - first);
    sk_buffer room = {0};
    sk_buffer plain = {0};
    SK_EACH (block, blocks) {
        sk_bytes bytes;
        assert_true(sk_store_load(*block, &room, &bytes, &error));
        assert_true(!(*block)->packed || sk_block_unpack(bytes, &plain, &error));
        assert_memory_equal((*block)->packed ? (void *)plain.data : bytes.data, block_number(first++).data,
                            BLOCK_SIZE);
    }
    sk_buffer_free(&room);
    sk_buffer_free(&plain);
}

static void on_arrival(void *context, sk_store *store, uint64_t bytes, const sk_error *failure) {
    arrival *arrived = context;
    *arrived = (arrival){arrived->fetch, true, store, bytes, failure == NULL ? (sk_error){0} : *failure};
}

static sk_excerpt excerpt(uint32_t task, uint64_t first, uint64_t end) {
    sk_excerpt made = {task, "w1", sk_server_address(server)};
    SK_PUSH(arena, made.slices, (sk_slice){0, first, end});
    return made;
}

static arrival *ask(sk_excerpt wanted) {
    arrival *asked = SK_NEW(arena, arrival);
    asked->fetch = sk_fetch_start(fetcher, QUERY, &wanted, on_arrival, asked);
    return asked;
}

static arrival *await(arrival *asked) {
    while (!asked->done)
        event_base_loop(sk_loop_base(transport.loop), EVLOOP_ONCE);
    return asked;
}

static void slices_arrive_whole_and_in_order(void) {
    hold_blocks();
    arrival *asked[] = {ask(excerpt(TASK, 0, 70)), ask(excerpt(TASK, 70, SK_ALL_ROWS)),
                        ask(excerpt(TASK, 3, 3))};
    assert_blocks(await(asked[0]), 0, 70);
    assert_blocks(await(asked[1]), 70, BLOCKS);
    assert_blocks(await(asked[2]), 0, 0);
    assert_int_equal(transport.budget->spilled_bytes > 0, transport.budget->limit < ROOMY);
    for (size_t i = 0; i < SK_COUNT(asked); i++)
        sk_fetch_end(asked[i]->fetch);
}

static void from_memory_to_memory(void **state) {
    slices_arrive_whole_and_in_order();
}

static void with_both_ends_short_of_memory(void **state) {
    holder_budget->limit = 6 << 20;
    transport.budget->limit = 1 << 20;
    slices_arrive_whole_and_in_order();
    assert_true(holder_budget->spilled_bytes > 0);
}

static void one_piece_crosses_once(void **state) {
    hold_blocks();
    arrival *first = ask(excerpt(TASK, 0, SK_ALL_ROWS));
    arrival *second = await(ask(excerpt(TASK, 0, SK_ALL_ROWS)));
    assert_int_equal(await(first)->bytes + second->bytes, BLOCKS * BLOCK_SIZE);
    sk_fetch_end(first->fetch);
    assert_blocks(second, 0, BLOCKS);
    sk_fetch_end(second->fetch);
}

static void an_abandoned_fetch_leaves_the_link_usable(void **state) {
    hold_blocks();
    transport.budget->limit = 0;
    arrival *abandoned = ask(excerpt(TASK, 0, SK_ALL_ROWS));
    while (transport.budget->spilled_bytes == 0)
        event_base_loop(sk_loop_base(transport.loop), EVLOOP_ONCE);
    sk_fetch_end(abandoned->fetch);
    arrival *next = await(ask(excerpt(TASK, 1, 4)));
    assert_blocks(next, 1, 4);
    sk_fetch_end(next->fetch);
}

static void assert_lost(sk_excerpt wanted) {
    arrival *failed = await(ask(wanted));
    assert_int_equal(failed->error.kind, SK_ERROR_LOST);
    assert_non_null(strstr(failed->error.message, "worker w1"));
    sk_fetch_end(failed->fetch);
}

static void what_cannot_be_read_is_lost(void **state) {
    assert_lost(excerpt(TASK + 1, 0, SK_ALL_ROWS));
    sk_port frozen;
    assert_true(sk_port_open(&frozen, "127.0.0.1:0", &error));
    assert_lost((sk_excerpt){TASK, "w1", frozen.address});
    close(frozen.descriptor);
}

static void on_packed(void *context, sk_link *link, const sk_message *message, struct evbuffer *payload) {
    arrival *arrived = context;
    sk_bytes packed = {evbuffer_pullup(payload, -1), evbuffer_get_length(payload)};
    assert_true(packed.size < BLOCK_SIZE / 10);
    assert_true(sk_store_spill(arrived->store, 0, packed, &error));

    uint8_t *damaged = sk_arena_copy(arena, packed.data, packed.size);
    damaged[packed.size - 1] ^= 1;
    sk_buffer plain = {0};
    assert_false(sk_block_unpack((sk_bytes){damaged, packed.size}, &plain, &error));
    assert_non_null(strstr(error.message, "checksum"));
    arrived->done = message->last;
}

static void on_closed(void *context, sk_link *link, const sk_error *cause) {
    fail_msg("%s", cause->message);
}

static void blocks_are_packed_on_request(void **state) {
    hold_blocks();
    arrival arrived = {.store = sk_store_create(transport.budget, 1)};
    sk_link *link = sk_link_connect(transport.loop, credentials, sk_server_address(server),
                                    &(sk_link_handlers){on_packed, on_closed}, &arrived);
    sk_link_send(link, &(sk_message){SK_MESSAGE_FETCH, QUERY, .fetch = {excerpt(TASK, 7, 8), true}}, NULL);
    assert_blocks(await(&arrived), 7, 8);
    sk_link_close(link);
    sk_store_release(arrived.store);
}

static bool looks_slow(const char *address, size_t batch, uint64_t microseconds, uint64_t later) {
    sk_gauge gauge = sk_gauge_for(address);
    for (uint64_t i = 1; i <= 1000; i++)
        sk_gauge_add(&gauge, batch, i * microseconds);
    return sk_gauge_is_slow(&gauge, 1000 * microseconds + later);
}

static void only_a_slow_network_is_worth_compressing(void **state) {
    assert_true(looks_slow("w1.example:1", 500000, 4000, 0)); /* 1 Gbit/s */
    assert_false(looks_slow("w1.example:1", 500000, 400, 0));
    assert_false(looks_slow("w1.example:1", 20000, 4000, 0));
    assert_false(looks_slow("w1.example:1", 500000, 4000, 100000000));
    assert_false(looks_slow("127.0.0.1:1", 500000, 4000, 0));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(from_memory_to_memory),
        TEST(with_both_ends_short_of_memory),
        TEST(one_piece_crosses_once),
        TEST(an_abandoned_fetch_leaves_the_link_usable),
        TEST(what_cannot_be_read_is_lost),
        TEST(blocks_are_packed_on_request),
        cmocka_unit_test(only_a_slow_network_is_worth_compressing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
