/* Most of these look at this program's own debug data. */
#include "report/debug/data_names.h"
#include "report/debug/range_map.h"

#include <link.h>
#include <pthread.h>
#include <setjmp.h>

#include <cmocka.h>

struct slot {
    long hits;
    pthread_mutex_t lock;
    union {
        short halves[2][3];
        char first;
    };
    unsigned low : 8, high : 8;
};

static volatile struct stats {
    char name[3];
    struct slot slots[4];
} stats;

struct self {
    struct catalog *catalog;
    struct debug *debug;
    object_id object;
    uint64_t base;
};

static int note_base(struct dl_phdr_info *info, [[maybe_unused]] size_t size, void *base)
{
    *(uint64_t *)base = info->dlpi_addr;
    return 1;
}

static int open_self(void **state)
{
    struct self *self = *state = g_new0(struct self, 1);
    g_autoptr(elf_file) file = elf_file_open("/proc/self/exe", NULL);

    self->catalog = catalog_new();
    struct object object = {.kind = OBJECT_FILE,
                            .path = catalog_add_string(self->catalog, file->path),
                            .build_id = catalog_add_string(self->catalog, file->build_id)};
    self->object = catalog_add_object(self->catalog, &object);
    self->debug = debug_new(self->catalog, NULL);
    dl_iterate_phdr(note_base, &self->base);
    return 0;
}

static int close_self(void **state)
{
    struct self *self = *state;

    debug_free(self->debug);
    catalog_free(self->catalog);
    g_free(self);
    return 0;
}

/* As the agent has it: .bss carries on from the offsets of .data. */
static uint64_t offset_of(const struct self *self, const volatile void *pointer)
{
    const struct elf_file *file = debug_binary(self->debug, self->object, NULL);
    uint64_t address = (uint64_t)pointer - self->base;
    const struct elf_segment *segment =
        elf_file_segment_at(file, address) ?: &file->segments[file->n_segments - 1];

    return address - segment->address + segment->offset;
}

static void assert_member(const struct self *self, const volatile void *pointer, const char *member,
                          uint64_t size)
{
    struct data_name name;

    assert_true(data_name_find(self->debug, self->object, offset_of(self, pointer), &name));
    assert_string_equal(name.member, member);
    assert_int_equal(name.member_size, size);
    data_name_clear(&name);
}

static void test_members(void **state)
{
    static volatile int local[2] = {1, 2};

    assert_member(*state, &stats.name[2], "stats.name[2]", 1);
    assert_member(*state, &stats.name[2] + 1, "stats", sizeof(stats));
    assert_member(*state, (volatile char *)&stats.slots[3].hits + 7, "stats.slots[3].hits", 8);
    assert_member(*state, &stats.slots[1].lock, "stats.slots[1].lock", sizeof(pthread_mutex_t));
    assert_member(*state, &stats.slots[0].halves[1][2], "stats.slots[0].halves[1][2]", 2);
    assert_member(*state, (volatile char *)&stats.slots[0].halves[2] + 1, "stats.slots[0].high", 1);
    assert_member(*state, &local[1], "local[1]", 4);
}

static __attribute__((noinline)) const char *return_address(void)
{
    return __builtin_return_address(0);
}

static const unsigned inner_line = __LINE__ + 4, outer_line = __LINE__ + 9;

static inline __attribute__((always_inline)) const char *inner(void)
{
    return return_address() - 1;
}

static __attribute__((noinline)) const char *outer(void)
{
    return inner();
}

static void test_inlined_frames(void **state)
{
    struct self *self = *state;
    struct catalog *catalog = self->catalog;
    struct function function = {self->object, catalog_add_string(catalog, "outer"), 0, 1};
    frame_id frame = catalog_add_frame(catalog, catalog_add_function(catalog, &function),
                                       offset_of(self, outer()));
    stack_id leaf = catalog_add_stack(catalog, catalog_add_stack(catalog, 0, frame),
                                      catalog_add_marker(catalog, MARKER_UNKNOWN));

    assert_int_equal(debug_frame_location(self->debug, frame).line, inner_line);
    g_autofree stack_id *expanded = debug_expand_inlines(self->debug);
    struct stack middle = catalog->stacks[catalog->stacks[expanded[leaf]].caller];
    assert_true(function_is_inlined(catalog_frame_function(catalog, middle.frame)));
    assert_string_equal(catalog->strings[catalog_frame_function(catalog, middle.frame)->name],
                        "inner");
    assert_int_equal(catalog->stacks[middle.caller].frame, frame);
    assert_int_equal(debug_frame_location(self->debug, middle.frame).line, inner_line);
    assert_int_equal(debug_frame_location(self->debug, frame).line, outer_line);
}

static void test_range_map_agrees_with_a_search(void **)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(6);

    for (int round = 0; round < 300; round++) {
        struct pair {
            uint64_t start, end;
        } ranges[12];
        g_autoptr(GArray) map = range_map_new();
        for (struct pair *range = ranges; range < ranges + G_N_ELEMENTS(ranges); range++) {
            range->start = g_rand_int_range(random, 0, 20);
            range->end = range->start + g_rand_int_range(random, 0, 12);
            range_map_add(map, range->start, range->end, range);
        }
        range_map_sort(map);
        for (uint64_t address = 0; address < 33; address++) {
            const struct pair *best = NULL;
            for (struct pair *range = ranges; range < ranges + G_N_ELEMENTS(ranges); range++)
                if (range->start <= address && address < range->end &&
                    (!best || range->start > best->start ||
                     (range->start == best->start && range->end < best->end)))
                    best = range;
            assert_ptr_equal(range_map_find(map, address), best);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_members),
                                       cmocka_unit_test(test_inlined_frames),
                                       cmocka_unit_test(test_range_map_agrees_with_a_search)};
    return cmocka_run_group_tests(tests, open_self, close_self);
}
