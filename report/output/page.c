#include "report/output/page.h"

#include "report/output/width.h"

#include <stdio.h>

struct page *page_new(void)
{
    struct page *page = g_new(struct page, 1);

    *page = (struct page){.lines = g_array_new(FALSE, FALSE, sizeof(struct page_line)),
                          .pieces = g_array_new(FALSE, FALSE, sizeof(struct piece)),
                          .strings = g_string_chunk_new(4096)};
    return page;
}

void page_free(struct page *page)
{
    g_array_unref(page->lines);
    g_array_unref(page->pieces);
    g_string_chunk_free(page->strings);
    g_free(page);
}

struct page_line *page_begin_line(struct page *page, enum line_kind kind, guint item)
{
    struct page_line line = {.kind = kind, .item = item, .first_piece = page->pieces->len};

    g_array_append_val(page->lines, line);
    page->width = 0;
    return page_line_at(page, page->lines->len - 1);
}

void page_add(struct page *page, enum style style, const char *text)
{
    struct piece piece = {style, g_string_chunk_insert(page->strings, text)};

    g_array_append_val(page->pieces, piece);
    page_line_at(page, page->lines->len - 1)->n_pieces++;
    page->width += text_width(text);
}

void page_addf(struct page *page, enum style style, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    page_add(page, style, text);
}

void page_add_label(struct page *page, enum style style, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    page_begin_line(page, LINE_LABEL, 0);
    page_add(page, style, text);
}

void page_pad(struct page *page, int column)
{
    if (page->width < column)
        page_addf(page, STYLE_PLAIN, "%*s", column - page->width, "");
}

void page_cut(struct page *page, int column)
{
    struct piece last = {};

    if (page->width <= column)
        return;
    while (page->width >= column) {
        last = g_array_index(page->pieces, struct piece, page->pieces->len - 1);
        g_array_set_size(page->pieces, page->pieces->len - 1);
        page_line_at(page, page->lines->len - 1)->n_pieces--;
        page->width -= text_width(last.text);
    }
    const char *end = text_skip_columns(last.text, column - page->width - 1);
    page_addf(page, last.style, "%.*s…", (int)(end - last.text), last.text);
}

char *page_line_text(const struct page *page, guint line)
{
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < page_line_at(page, line)->n_pieces; i++)
        g_string_append(text, page_pieces(page, line)[i].text);
    return g_string_free(text, FALSE);
}

void page_print(const struct page *page)
{
    for (guint line = 0; line < page->lines->len; line++) {
        for (guint i = 0; i < page_line_at(page, line)->n_pieces; i++)
            output_styled(page_pieces(page, line)[i].style, "%s", page_pieces(page, line)[i].text);
        putchar('\n');
    }
}
