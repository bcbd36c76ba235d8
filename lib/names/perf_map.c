#include "lib/names/perf_map.h"

#include "lib/base/sort.h"
#include "lib/base/text_file.h"

#include <string.h>

#define LINE_BYTES 2048 /* longer lines are cut */
#define BLOCK_BYTES (64 * 1024)
#define TAIL_BYTES 64
#define MAX_FILE_BYTES (UINT32_MAX - BLOCK_BYTES)

struct entry {
    uint64_t start;
    uint32_t size;
    uint32_t position; /* of its line, and so its age */
};

struct perf_map {
    int fd;
    GArray *entries; /* sorted and disjoint */
    uint32_t consumed;
    gboolean within_line;
    char tail[TAIL_BYTES]; /* the last bytes consumed, to notice a rewrite by */
    char line[LINE_BYTES];
};

static GArray *new_entries(guint room)
{
    return g_array_sized_new(FALSE, FALSE, sizeof(struct entry), room);
}

struct perf_map *perf_map_new(int fd)
{
    struct perf_map *map = g_new0(struct perf_map, 1);

    map->fd = fd;
    map->entries = new_entries(0);
    return map;
}

void perf_map_free(struct perf_map *map)
{
    close(map->fd);
    g_array_unref(map->entries);
    g_free(map);
}

size_t perf_map_count(const struct perf_map *map)
{
    return map->entries->len;
}

/* Java writes "0x" before its numbers, and Node does not. */
static gboolean parse_line(char *line, struct symbol *symbol)
{
    char *after_start, *after_size;

    if (g_str_has_prefix(line, BYTE_ORDER_MARK))
        line += strlen(BYTE_ORDER_MARK);
    symbol->offset = g_ascii_strtoull(line, &after_start, 16);
    symbol->size = g_ascii_strtoull(after_start, &after_size, 16);
    symbol->module = NULL;
    if (!g_ascii_isspace(*after_start) || !g_ascii_isspace(*after_size))
        return FALSE;
    symbol->name = g_strchomp(after_size + strspn(after_size, " \t"));
    return *symbol->name && symbol->size && symbol->size <= UINT32_MAX &&
           symbol->offset + symbol->size > symbol->offset;
}

static void add_line(GArray *batch, char *line, uint32_t position)
{
    struct symbol symbol;

    if (parse_line(line, &symbol)) {
        struct entry entry = {symbol.offset, symbol.size, position};
        g_array_append_val(batch, entry);
    }
}

/* Returns the bytes consumed. The runtime may be in the middle of writing the last line. */
static size_t read_lines(struct perf_map *map, GArray *batch)
{
    char block[BLOCK_BYTES + 1];
    ssize_t size = pread(map->fd, block, BLOCK_BYTES, map->consumed);
    size_t at = 0;

    if (size <= 0)
        return 0;
    block[size] = '\0';
    while (at < (size_t)size) {
        char *end = memchr(block + at, '\n', size - at);
        if (!end && at)
            break;
        if (end)
            *end = '\0';
        if (!map->within_line)
            add_line(batch, block + at, map->consumed + at);
        if (!end && size < BLOCK_BYTES)
            break;
        map->within_line = !end;
        at = end ? (size_t)(end + 1 - block) : (size_t)size;
    }
    map->consumed += at;
    return at;
}

static void append_unless_replaced(GArray *entries, const struct entry *entry)
{
    if (entries->len) {
        struct entry *last = &g_array_index(entries, struct entry, entries->len - 1);
        if (last->start + last->size > entry->start) {
            if (last->position < entry->position)
                *last = *entry;
            return;
        }
    }
    g_array_append_val(entries, *entry);
}

/* Those in the first quarter of the text that still names any. */
static void forget_oldest(struct perf_map *map)
{
    struct entry *entries = (void *)map->entries->data;
    uint32_t oldest = UINT32_MAX;
    guint kept = 0;

    for (guint i = 0; i < map->entries->len; i++)
        oldest = MIN(oldest, entries[i].position);
    for (guint i = 0; i < map->entries->len; i++)
        if (entries[i].position > oldest + (map->consumed - oldest) / 4)
            entries[kept++] = entries[i];
    g_array_set_size(map->entries, kept);
}

static void merge(struct perf_map *map, GArray *batch)
{
    if (!batch->len)
        return;
    sort_by_leading_key(batch, sizeof(uint64_t));
    g_autoptr(GArray) earlier = map->entries;
    const struct entry *old = (const void *)earlier->data, *new = (const void *)batch->data;

    map->entries = new_entries(earlier->len + batch->len);
    for (guint i = 0, j = 0; i < earlier->len || j < batch->len;) {
        gboolean take_old = j == batch->len || (i < earlier->len && old[i].start < new[j].start);
        append_unless_replaced(map->entries, take_old ? &old[i++] : &new[j++]);
    }
    g_array_set_size(batch, 0);
    while (map->entries->len > PERF_MAP_MAX_FUNCTIONS)
        forget_oldest(map);
}

static gboolean read_tail(const struct perf_map *map, char tail[TAIL_BYTES])
{
    uint32_t size = MIN(map->consumed, TAIL_BYTES);

    memset(tail, 0, TAIL_BYTES);
    return pread(map->fd, tail, size, map->consumed - size) == size;
}

uint64_t perf_map_update(struct perf_map *map, uint64_t max_bytes)
{
    g_autoptr(GArray) batch = new_entries(0);
    char tail[TAIL_BYTES];
    uint64_t total = 0;

    if (!read_tail(map, tail) || memcmp(tail, map->tail, TAIL_BYTES) != 0) {
        g_array_set_size(map->entries, 0);
        map->consumed = 0;
        map->within_line = FALSE;
    }
    for (size_t size = 1; size && total < max_bytes && map->consumed < MAX_FILE_BYTES;) {
        size = read_lines(map, batch);
        total += size;
        if (batch->len > PERF_MAP_MAX_FUNCTIONS / 2)
            merge(map, batch);
    }
    merge(map, batch);
    read_tail(map, map->tail);
    return total;
}

static int compare_to_address(const void *key, const void *element)
{
    const struct entry *entry = element;
    uint64_t address = *(const uint64_t *)key;

    return address < entry->start ? -1 : address - entry->start >= entry->size;
}

gboolean perf_map_find(struct perf_map *map, uint64_t address, struct symbol *symbol)
{
    if (!map->entries->len)
        return FALSE;
    const struct entry *entry = bsearch(&address, map->entries->data, map->entries->len,
                                        sizeof(*entry), compare_to_address);
    ssize_t size = entry ? pread(map->fd, map->line, LINE_BYTES - 1, entry->position) : 0;

    if (size <= 0)
        return FALSE;
    map->line[size] = '\0';
    *strchrnul(map->line, '\n') = '\0';
    return parse_line(map->line, symbol) && address - symbol->offset < symbol->size;
}
