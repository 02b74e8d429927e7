/* The catalog's persistent map, beside a plain array, through a seeded history of changes. */
#include "coordinator/catalog/model/map.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum {
    KEYS = 300,
    VERSIONS = 200,
};

typedef struct {
    sk_item item;
    unsigned number;
    char key[12];
} numbered;

typedef struct {
    sk_map map;
    const numbered *expected[KEYS];
} version;

static size_t live_items;

static void destroy(void *item) {
    live_items--;
    free(item);
}

static numbered *create(unsigned number) {
    numbered *made = sk_allocate(sizeof *made);
    *made = (numbered){{1, made->key, destroy}, number};
    snprintf(made->key, sizeof made->key, "%06u", number);
    live_items++;
    return made;
}

static void change_at_random(version *changed, unsigned *seed) {
    unsigned number = (unsigned)rand_r(seed) % KEYS;
    numbered *item = create(number);
    bool removes = rand_r(seed) % 3 == 0;
    changed->expected[number] = removes ? NULL : item;
    if (removes) {
        sk_map_remove(&changed->map, item->key);
        sk_item_release(item);
    } else {
        sk_map_put(&changed->map, item);
    }
}

static void check_content(const version *checked) {
    size_t count = 0;
    const numbered *next = sk_map_after(checked->map, NULL);
    for (unsigned number = 0; number < KEYS; number++) {
        if (!checked->expected[number])
            continue;
        assert_ptr_equal(next, checked->expected[number]);
        assert_ptr_equal(sk_map_get(checked->map, next->key), next);
        next = sk_map_after(checked->map, next->key);
        count++;
    }
    assert_null(next);
    assert_int_equal(checked->map.count, count);
}

static void replay(void *context, const void *before, const void *after) {
    const numbered **items = context;
    unsigned number = ((const numbered *)(after ? after : before))->number;
    assert_ptr_not_equal(before, after);
    assert_ptr_equal(items[number], before);
    items[number] = after;
}

static void test_every_version_keeps_its_content_and_any_two_compare(void **state) {
    static version versions[VERSIONS];
    unsigned seed = 1;
    for (unsigned i = 1; i < VERSIONS; i++) {
        versions[i] = versions[(unsigned)rand_r(&seed) % i];
        versions[i].map = sk_map_copy(versions[i].map);
        for (int changes = rand_r(&seed) % 100; changes > 0; changes--)
            change_at_random(&versions[i], &seed);
    }
    for (unsigned i = 0; i < VERSIONS; i++) {
        check_content(&versions[i]);
        version other = versions[rand_r(&seed) % VERSIONS];
        sk_map_compare(other.map, versions[i].map, replay, other.expected);
        assert_memory_equal(other.expected, versions[i].expected, sizeof other.expected);
    }
    for (unsigned i = 0; i < VERSIONS; i++)
        sk_map_clear(&versions[i].map);
    assert_int_equal(live_items, 0);
}

static void test_an_item_is_owned_only_while_no_copy_sees_it(void **state) {
    sk_map map = {0};
    for (unsigned number = 0; number < KEYS; number++)
        sk_map_put(&map, create(number));
    sk_map copy = sk_map_copy(map);
    assert_null(sk_map_own(&map, "000007"));
    sk_map_clear(&copy);
    assert_non_null(sk_map_own(&map, "000007"));
    sk_map_clear(&map);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_version_keeps_its_content_and_any_two_compare),
        cmocka_unit_test(test_an_item_is_owned_only_while_no_copy_sees_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
