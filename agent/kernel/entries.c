#include "agent/kernel/entries.h"

#include <bpf/bpf.h>
#include <errno.h>

#define ENTRIES_PER_CALL 512
#define MAX_FAILURES 8

void entries_read(const struct bpf_map *map, gboolean take, GArray *entries)
{
    size_t key_size = bpf_map__key_size(map), value_size = bpf_map__value_size(map);
    g_autofree char *keys = g_malloc_n(ENTRIES_PER_CALL, key_size);
    g_autofree char *values = g_malloc_n(ENTRIES_PER_CALL, value_size);
    uint32_t bucket = 0;

    g_assert(g_array_get_element_size(entries) == key_size + value_size);
    for (int result = 0, failures = 0; result != -ENOENT && failures < MAX_FAILURES;) {
        uint32_t count = ENTRIES_PER_CALL;
        result = (take ? bpf_map_lookup_and_delete_batch : bpf_map_lookup_batch)(
            bpf_map__fd(map), &bucket, &bucket, keys, values, &count, NULL);
        /* A call that meets a busy bucket, or runs out of memory, has still taken those before. */
        if (result && result != -ENOENT && result != -EBUSY && result != -ENOMEM)
            return;
        failures += result != 0;
        guint first = entries->len;
        g_array_set_size(entries, first + count);
        for (size_t i = 0; i < count; i++) {
            char *entry = entries->data + (first + i) * (key_size + value_size);
            memcpy(entry, keys + i * key_size, key_size);
            memcpy(entry + key_size, values + i * value_size, value_size);
        }
    }
}
