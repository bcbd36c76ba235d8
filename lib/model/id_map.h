/* A number for each id of a table that may still grow. Every id starts at 0. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

struct id_map {
    uint32_t *values;
    size_t size;
};

static inline void id_map_reserve(struct id_map *map, size_t size)
{
    if (G_LIKELY(size <= map->size))
        return;
    size += size / 4 + 16;
    map->values = g_renew(uint32_t, map->values, size);
    memset(map->values + map->size, 0, (size - map->size) * sizeof *map->values);
    map->size = size;
}

static inline uint32_t id_map_get(const struct id_map *map, uint32_t id)
{
    return id < map->size ? map->values[id] : 0;
}

/* Returns `value`. */
static inline uint32_t id_map_set(struct id_map *map, uint32_t id, uint32_t value)
{
    id_map_reserve(map, id + 1UL);
    return map->values[id] = value;
}

static inline void id_map_clear(struct id_map *map)
{
    g_free(map->values);
    *map = (struct id_map){};
}
