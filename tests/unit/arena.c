#include "agent/files/arena.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define WORDS 300

static gboolean has_free_run(const gboolean *taken, uint32_t words)
{
    uint32_t run = 0;

    for (uint32_t i = 0; i < WORDS && run < words; i++)
        run = taken[i] ? 0 : run + 1;
    return run == words;
}

static void mark(gboolean *taken, uint32_t first, uint32_t words, gboolean value)
{
    assert_in_range(first + words, words, WORDS);
    for (uint32_t i = first; i < first + words; i++) {
        assert_int_not_equal(taken[i], value);
        taken[i] = value;
    }
}

/* Ranges never overlap, and a request fails only where no run of free words is long enough. */
static void test_agrees_with_a_map_of_every_word(void **)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct arena *arena = arena_new(WORDS);
    gboolean taken[WORDS] = {};
    uint32_t firsts[20], sizes[20] = {}, free_words = WORDS;

    for (int round = 0; round < 20000; round++) {
        int i = g_rand_int_range(random, 0, G_N_ELEMENTS(sizes));
        uint32_t words = g_rand_int_range(random, 1, 60);
        if (sizes[i]) {
            arena_return(arena, firsts[i], sizes[i]);
            mark(taken, firsts[i], sizes[i], FALSE);
            free_words += sizes[i];
            sizes[i] = 0;
        } else if (arena_take(arena, words, &firsts[i])) {
            mark(taken, firsts[i], words, TRUE);
            free_words -= words;
            sizes[i] = words;
        } else {
            assert_false(has_free_run(taken, words));
        }
        assert_int_equal(arena_free_words(arena), free_words);
    }
    arena_free(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_agrees_with_a_map_of_every_word)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
