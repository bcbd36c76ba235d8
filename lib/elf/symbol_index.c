#include "lib/elf/symbol_index.h"

#include "lib/base/error.h"
#include "lib/base/numbers.h"
#include "lib/elf/symbol_format.h"

#include <string.h>

struct symbol_index {
    GBytes *bytes;
    struct symbol_header header;
    const struct symbol_segment *segments;
    const struct symbol_range *ranges;
    const char *strings;
};

static gboolean is_sound(const char *data, size_t size)
{
    const struct symbol_header *header = (const void *)data;

    return size > sizeof(*header) && !data[size - 1] && header->n_segments <= ELF_MAX_SEGMENTS &&
           header->build_id < header->strings_size &&
           size == sizeof(*header) + header->n_segments * sizeof(struct symbol_segment) +
                       header->n_ranges * sizeof(struct symbol_range) + header->strings_size;
}

/* Ranges are checked as they are read, so that opening touches two pages. */
struct symbol_index *symbol_index_new(GBytes *bytes, GError **error)
{
    size_t size;
    const struct symbol_header *header = g_bytes_get_data(bytes, &size);

    if (!is_sound((const char *)header, size)) {
        fail(error, "the symbol index is damaged");
        return NULL;
    }
    struct symbol_index *index = g_new(struct symbol_index, 1);
    index->bytes = g_bytes_ref(bytes);
    index->header = *header;
    index->segments = (const void *)(header + 1);
    index->ranges = (const void *)(index->segments + header->n_segments);
    index->strings = (const void *)(index->ranges + header->n_ranges);
    return index;
}

void symbol_index_free(struct symbol_index *index)
{
    g_bytes_unref(index->bytes);
    g_free(index);
}

static const char *string_at(const struct symbol_index *index, uint32_t at, size_t max_length)
{
    if (at >= index->header.strings_size)
        return NULL;
    size_t length = strnlen(index->strings + at, max_length + 1);
    return length && length <= max_length ? index->strings + at : NULL;
}

gboolean symbol_index_find(const struct symbol_index *index, uint64_t offset, struct symbol *symbol)
{
    size_t after = FIRST_WHERE(i, 0, index->header.n_ranges, index->ranges[i].start > offset);

    if (!after)
        return FALSE;
    const struct symbol_range *range = &index->ranges[after - 1];
    if (offset - (range->start - range->lead) >= range->size)
        return FALSE;
    *symbol = (struct symbol){.name = string_at(index, range->name, SYMBOL_NAME_MAX),
                              .offset = range->start - range->lead,
                              .size = range->size,
                              .module = string_at(index, range->module, SYMBOL_NAME_MAX)};
    return TRUE;
}

uint64_t symbol_index_bias(const struct symbol_index *index, uint64_t offset)
{
    for (uint32_t i = 0; i < index->header.n_segments; i++)
        if (offset - index->segments[i].offset < index->segments[i].size)
            return index->segments[i].bias;
    return 0;
}

const char *symbol_index_build_id(const struct symbol_index *index)
{
    const char *id = string_at(index, index->header.build_id, BUILD_ID_SIZE - 1);
    return id && !id[strspn(id, "0123456789abcdef")] ? id : "";
}
