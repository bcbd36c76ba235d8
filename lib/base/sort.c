#include "lib/base/sort.h"

#include <stdint.h>
#include <string.h>

static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN);

/* Returns FALSE, and moves nothing, if all elements have the same value in that byte. */
static gboolean sort_by_byte(const uint8_t *from, uint8_t *to, size_t count, size_t size,
                             size_t byte)
{
    size_t places[UINT8_MAX + 1] = {}, total = 0;

    for (size_t i = 0; i < count; i++)
        places[from[i * size + byte]]++;
    if (places[from[byte]] == count)
        return FALSE;
    for (size_t value = 0; value <= UINT8_MAX; value++) {
        total += places[value];
        places[value] = total - places[value];
    }
    for (size_t i = 0; i < count; i++)
        memcpy(to + places[from[i * size + byte]]++ * size, from + i * size, size);
    return TRUE;
}

void sort_by_leading_key(GArray *array, size_t key_size)
{
    size_t size = g_array_get_element_size(array);
    g_autofree uint8_t *spare = g_malloc_n(array->len, size);
    uint8_t *sides[] = {(uint8_t *)array->data, spare};
    unsigned side = 0;

    for (size_t byte = 0; byte < key_size && array->len; byte++)
        side ^= sort_by_byte(sides[side], sides[!side], array->len, size, byte);
    if (side)
        memcpy(array->data, spare, array->len * size);
}
