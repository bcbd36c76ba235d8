#include "report/c2c/bytes.h"

#include "report/output/width.h"

#define LABEL_WIDTH 24
#define WORD 8

struct strip {
    char marks[CACHE_LINE + 1];
    const struct c2c_row *row; /* one of its thread's */
    unsigned threads;
};

static void mark(struct strip *strip, uint64_t bytes, char letter)
{
    static const char by_weight[] = "rwLx";

    for (unsigned byte = 0; byte < CACHE_LINE; byte++) {
        char *old = &strip->marks[byte];
        if (!*old)
            *old = '.';
        if (bytes >> byte & 1 &&
            (*old == '.' || strchr(by_weight, *old) < strchr(by_weight, letter)))
            *old = letter;
    }
}

static char letter_of(uint8_t op)
{
    if (op & ACCESS_LOCKED)
        return 'L';
    return op & ACCESS_WRITE ? 'w' : 'r';
}

/* In the order of the first byte that each thread touches. */
static GPtrArray *strips_by_thread(const struct c2c_line *line)
{
    g_autoptr(GHashTable) by_tid = g_hash_table_new(NULL, NULL);
    GPtrArray *strips = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < line->rows->len; i++) {
        const struct c2c_row *row = &g_array_index(line->rows, struct c2c_row, i);
        struct strip *strip = g_hash_table_lookup(by_tid, GUINT_TO_POINTER(row->tid));
        if (!strip) {
            strip = g_new0(struct strip, 1);
            strip->row = row;
            g_hash_table_insert(by_tid, GUINT_TO_POINTER(row->tid), strip);
            g_ptr_array_add(strips, strip);
        }
        mark(strip, row->bytes, letter_of(row->first->op));
    }
    return strips;
}

/* The first of each set of equal strips gets their number, and the others 0. */
static void count_equal(GPtrArray *strips)
{
    g_autoptr(GHashTable) by_marks = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < strips->len; i++) {
        struct strip *strip = strips->pdata[i];
        struct strip *first = g_hash_table_lookup(by_marks, strip->marks);
        if (!first)
            g_hash_table_insert(by_marks, strip->marks, strip);
        (first ? first : strip)->threads++;
    }
}

static void add_strip(struct page *page, enum style style, const char *label, const char *marks)
{
    g_autoptr(GString) text = g_string_new("  ");

    text_append_fitted(text, label, LABEL_WIDTH);
    for (unsigned byte = 0; byte < CACHE_LINE; byte += WORD)
        g_string_append_printf(text, " %.*s", WORD, marks + byte);
    page_add_label(page, style, "%s", g_strchomp(text->str));
}

void c2c_write_bytes(struct page *page, const struct c2c_line *line)
{
    g_autoptr(GPtrArray) strips = strips_by_thread(line);
    struct strip changed = {};

    add_strip(page, STYLE_DIM, "r read w write L locked",
              "0x00    0x08    0x10    0x18    0x20    0x28    0x30    0x38    ");
    count_equal(strips);
    for (guint i = 0; i < strips->len; i++) {
        const struct strip *strip = strips->pdata[i];
        g_autofree char *label = strip->threads == 1
                                     ? g_strdup_printf("%u %s", strip->row->tid, strip->row->comm)
                                     : g_strdup_printf("%u threads", strip->threads);
        if (strip->threads)
            add_strip(page, STYLE_ACCENT, label, strip->marks);
    }
    for (guint i = 0; i < line->rows->len; i++)
        mark(&changed, g_array_index(line->rows, struct c2c_row, i).changed, 'x');
    if (strchr(changed.marks, 'x'))
        add_strip(page, STYLE_MARKED, "seen changing", changed.marks);
}
