#include "report/perf/space.h"

#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define ADDRESSES 200
#define SPACES 6

/* For each address its offset, or 0 where nothing is mapped. */
struct model {
    uint64_t offsets[ADDRESSES];
};

static void assert_as_model(const struct space *space, const struct model *model)
{
    for (uint64_t address = 0; address < ADDRESSES; address++) {
        const struct mapping *mapping = space_find(space, address);
        assert_int_equal(mapping ? mapping_offset(mapping, address) : 0, model->offsets[address]);
    }
}

static void overlapping_mappings_and_forks_match_a_plain_array(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct space *spaces[SPACES] = {};
    struct model models[SPACES] = {};

    for (uint64_t step = 1; step <= 2000; step++) {
        int which = g_rand_int_range(random, 0, SPACES);
        if (step % 16 == 0) {
            int parent = g_rand_int_range(random, 0, SPACES);
            struct space *inherited = space_ref(spaces[parent]);
            space_unref(spaces[which]);
            spaces[which] = inherited;
            models[which] = models[parent];
        }
        struct mapping mapping = {.start = g_rand_int_range(random, 0, ADDRESSES),
                                  .offset = step * 1000};
        uint64_t size = g_rand_int_range(random, 0, step % 7 ? 8 : ADDRESSES);
        mapping.end = MIN(mapping.start + size, ADDRESSES);
        space_map(&spaces[which], &mapping);
        for (uint64_t address = mapping.start; address < mapping.end; address++)
            models[which].offsets[address] = mapping_offset(&mapping, address);
        for (int i = 0; i < SPACES; i++)
            assert_as_model(spaces[i], &models[i]);
    }
    for (int i = 0; i < SPACES; i++)
        space_unref(spaces[i]);
}

static void a_mapping_may_reach_the_last_address(void **state)
{
    (void)state;
    struct space *space = NULL;
    space_map(&space, &(struct mapping){.start = 0, .end = UINT64_MAX});
    space_map(&space, &(struct mapping){.start = 10, .end = 20, .offset = 500});
    assert_int_equal(mapping_offset(space_find(space, 19), 19), 509);
    assert_int_equal(mapping_offset(space_find(space, UINT64_MAX - 1), 20), 20);
    space_unref(space);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(overlapping_mappings_and_forks_match_a_plain_array),
        cmocka_unit_test(a_mapping_may_reach_the_last_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
