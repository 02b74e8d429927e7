/* The cache of decompressed pages, with a made-up codec that repeats each byte. */
#include "worker/execution/page_cache.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum {
    PACKED = 8 << 10,
    PLAIN = 2 * PACKED,
    ENTRY = PACKED + PLAIN + 100,
};

static unsigned decompressions;

static bool repeat_bytes(const sk_parquet_page *page) {
    decompressions++;
    for (size_t i = 0; i < page->size; i++)
        ((uint8_t *)page->plain)[i] = page->packed.data[i / 2];
    return page->packed.data[0] != UINT8_MAX;
}

/* Returns whether the cache had it. `middle` is a byte that the page's key does not cover. */
static bool is_hit(sk_page_cache *cache, uint8_t fill, uint8_t middle) {
    uint8_t packed[PACKED];
    uint8_t plain[PLAIN] = {0};
    unsigned before = decompressions;
    memset(packed, fill, sizeof packed);
    packed[PACKED / 2] = middle;
    bool read = sk_page_cache_read(cache, &(sk_parquet_page){{packed, PACKED}, plain, PLAIN}, repeat_bytes);
    assert_int_equal(read, fill != UINT8_MAX);
    for (size_t i = 0; i < PLAIN; i++)
        assert_int_equal(plain[i], packed[i / 2]);
    return decompressions == before;
}

static unsigned hits_in_scan(sk_page_cache *cache, uint8_t first, uint8_t count) {
    unsigned hits = 0;
    for (uint8_t fill = first; fill < first + count; fill++)
        hits += is_hit(cache, fill, 0);
    return hits;
}

typedef struct {
    sk_budget *budget;
    sk_page_cache *cache;
} fixture;

static int set_up(void **state) {
    static fixture made;
    made.budget = sk_budget_create(20 * (uint64_t)ENTRY, "");
    made.cache = sk_page_cache_create(made.budget, 10 * (uint64_t)ENTRY);
    *state = &made;
    return 0;
}

static int tear_down(void **state) {
    const fixture *made = *state;
    sk_page_cache_destroy(made->cache);
    sk_budget_destroy(made->budget);
    return 0;
}

static void a_page_is_kept_from_its_second_read_and_only_for_the_same_bytes(void **state) {
    sk_page_cache *cache = ((fixture *)*state)->cache;
    assert_false(is_hit(cache, 1, 0));
    assert_false(is_hit(cache, 1, 0));
    assert_true(is_hit(cache, 1, 0));
    for (int i = 0; i < 3; i++) {
        assert_false(is_hit(cache, 1, 7));
        assert_false(is_hit(cache, UINT8_MAX, 0));
    }
}

static void a_table_that_is_too_large_keeps_a_part_until_another_is_used_more(void **state) {
    sk_page_cache *cache = ((fixture *)*state)->cache;
    static const unsigned LARGE[] = {0, 0, 10, 10};
    static const unsigned SMALL[] = {0, 0, 5, 5};
    for (size_t i = 0; i < SK_COUNT(LARGE); i++)
        assert_int_equal(hits_in_scan(cache, 0, 30), LARGE[i]);
    for (size_t i = 0; i < SK_COUNT(SMALL); i++)
        assert_int_equal(hits_in_scan(cache, 100, 5), SMALL[i]);
}

static void it_gives_way_to_exchanges_and_starts_anew_once_emptied(void **state) {
    const fixture *made = *state;
    hits_in_scan(made->cache, 0, 10);
    hits_in_scan(made->cache, 0, 10);
    assert_true(sk_budget_reserve(made->budget, 17 * (uint64_t)ENTRY));
    assert_int_equal(hits_in_scan(made->cache, 0, 10), 3);
    sk_budget_recall(made->budget);
    assert_int_equal(hits_in_scan(made->cache, 0, 10), 0);
    assert_int_equal(hits_in_scan(made->cache, 0, 10), 0);
    assert_int_equal(hits_in_scan(made->cache, 0, 10), 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_page_is_kept_from_its_second_read_and_only_for_the_same_bytes,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_table_that_is_too_large_keeps_a_part_until_another_is_used_more,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(it_gives_way_to_exchanges_and_starts_anew_once_emptied, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
