#include "report/tui/pane.h"

#include "report/output/width.h"
#include "report/tui/dialog.h"
#include "report/tui/screen.h"

#define HELP_HINT " ? help"

void pane_clear(struct pane *pane)
{
    g_clear_pointer(&pane->page, page_free);
    g_clear_pointer(&pane->search, g_free);
}

const struct page_line *pane_current(const struct pane *pane)
{
    return page_line_at(pane->page, pane->list.cursor);
}

int pane_line_of(const struct pane *pane, guint item)
{
    guint found = 0;

    for (guint i = 0; i < pane->page->lines->len; i++) {
        const struct page_line *line = page_line_at(pane->page, i);
        if (line->kind != LINE_LINK && line->item <= item)
            found = i;
        if (line->item == item && line->heat > 0)
            break;
    }
    return (int)found;
}

void pane_set_page(struct pane *pane, struct page *page)
{
    g_autoptr(page) old = pane->page;
    int row = pane->list.cursor - pane->list.top;

    pane->page = page;
    if (old)
        pane->list.cursor = pane_line_of(pane, page_line_at(old, pane->list.cursor)->item);
    pane->list.top = MAX(pane->list.cursor - row, 0);
    /* Until the first drawing, the height is a guess. */
    tui_list_fit(&pane->list, (int)page->lines->len, pane->list.height ?: MAX(LINES * 3 / 4, 1));
}

void pane_go(struct pane *pane, int line)
{
    if (line >= pane->list.top && line < pane->list.top + pane->list.height)
        pane->list.cursor = line;
    else
        tui_list_center(&pane->list, line);
}

static gboolean is_hotter(const struct page *page, int a, int b)
{
    double heat_a = page_line_at(page, a)->heat, heat_b = page_line_at(page, b)->heat;

    return heat_a != heat_b ? heat_a > heat_b : a < b;
}

/* The next colder line after `from`, or hotter if `backward`; with -1, the first in that order. */
static int next_by_heat(const struct page *page, int from, gboolean backward)
{
    int best = -1;

    for (int i = 0; i < (int)page->lines->len; i++)
        if (page_line_at(page, i)->heat > 0 && i != from &&
            (from < 0 || is_hotter(page, from, i) != backward) &&
            (best < 0 || is_hotter(page, i, best) != backward))
            best = i;
    return best;
}

static void go_by_heat(struct pane *pane, int from, gboolean backward)
{
    int line = next_by_heat(pane->page, from, backward);

    if (line < 0)
        line = next_by_heat(pane->page, -1, backward);
    if (line >= 0)
        pane_go(pane, line);
}

void pane_go_hottest(struct pane *pane)
{
    int line = next_by_heat(pane->page, -1, FALSE);

    if (line >= 0)
        tui_list_center(&pane->list, line);
}

static void find_next(struct pane *pane, int step)
{
    int count = (int)pane->page->lines->len;

    for (int i = 1; pane->search && i <= count; i++) {
        int line = (pane->list.cursor + count + i * step) % count;
        g_autofree char *text = page_line_text(pane->page, line);
        if (strcasestr(text, pane->search)) {
            pane_go(pane, line);
            return;
        }
    }
    pane->message = "Not found";
}

static void ask_search(struct pane *pane)
{
    g_autofree char *text = tui_prompt("Search: ", NULL);

    if (!text)
        return;
    if (*text) {
        g_free(pane->search);
        pane->search = g_steal_pointer(&text);
    }
    find_next(pane, 1);
}

gboolean pane_key(struct pane *pane, int key)
{
    pane->message = NULL;
    if (key == 'H')
        pane_go_hottest(pane);
    else if (key == '\t' || key == KEY_BTAB)
        go_by_heat(pane, pane->list.cursor, key == KEY_BTAB);
    else if (key == '/')
        ask_search(pane);
    else if (key == 'n' || key == 'N')
        find_next(pane, key == 'n' ? 1 : -1);
    else
        return tui_help_key(key, pane->help) || tui_list_key(&pane->list, key);
    return TRUE;
}

static void draw_line(const struct page *page, guint line, int y, int x, gboolean selected)
{
    if (selected)
        tui_line(y, STYLE_SELECTED, "");
    for (guint i = 0; i < page_line_at(page, line)->n_pieces; i++) {
        const struct piece *piece = &page_pieces(page, line)[i];
        x = tui_text(y, x, selected ? STYLE_SELECTED : piece->style, piece->text);
    }
}

static void draw_status(const char *status)
{
    int hint = COLS - (int)strlen(HELP_HINT);

    tui_line(LINES - 1, STYLE_BAR, status);
    if (text_width(status) <= hint)
        tui_text(LINES - 1, hint, STYLE_BAR, HELP_HINT);
}

void pane_draw(struct pane *pane, char **header, const struct page *heading, const char *status)
{
    struct tui_list *list = &pane->list;
    int y = 1;

    erase();
    tui_line(0, STYLE_BAR, header[0]);
    for (; header[y] && y < LINES / 3; y++)
        tui_text(y, 0, STYLE_PLAIN, header[y]);
    if (heading)
        draw_line(heading, 0, y++, -list->left, FALSE);
    pane->first_row = y;
    tui_list_fit(list, (int)pane->page->lines->len, MAX(LINES - 1 - y, 1));
    for (int line = list->top; line < MIN(list->top + list->height, list->count); line++)
        draw_line(pane->page, line, y++, -list->left, line == list->cursor);
    draw_status(pane->message ?: status);
}
