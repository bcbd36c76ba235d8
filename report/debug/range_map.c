#include "report/debug/range_map.h"

#include "lib/base/numbers.h"

struct range {
    uint64_t start, end;
    void *value;
    uint32_t order;
    uint32_t outer; /* 1 + the index of the nearest earlier range that ends later, or 0 */
};

GArray *range_map_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct range));
}

void range_map_add(GArray *map, uint64_t start, uint64_t end, void *value)
{
    struct range range = {.start = start, .end = end, .value = value, .order = map->len};

    if (start < end)
        g_array_append_val(map, range);
}

static int compare_ranges(const void *left, const void *right)
{
    const struct range *a = left, *b = right;

    return COMPARE(a->start, b->start) ?: COMPARE(b->end, a->end) ?: COMPARE(b->order, a->order);
}

void range_map_sort(GArray *map)
{
    g_array_sort(map, compare_ranges);
    struct range *ranges = (struct range *)map->data;
    for (uint32_t i = 0; i < map->len; i++) {
        uint32_t outer = i;
        while (outer && ranges[outer - 1].end <= ranges[i].end)
            outer = ranges[outer - 1].outer;
        ranges[i].outer = outer;
    }
}

void *range_map_find(const GArray *map, uint64_t address)
{
    const struct range *ranges = (const struct range *)map->data;
    uint32_t low = FIRST_WHERE(i, 0, map->len, ranges[i].start > address);

    while (low && ranges[low - 1].end <= address)
        low = ranges[low - 1].outer;
    return low ? ranges[low - 1].value : NULL;
}
