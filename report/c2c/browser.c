#include "report/c2c/browser.h"

#include "report/c2c/layout.h"
#include "report/tui/dialog.h"
#include "report/tui/pane.h"
#include "report/tui/screen.h"

static const char help[] =
    "Enter, d        the line's bytes and accesses; on an access, annotate it\n"
    "a               annotate the access, or the line's costliest one\n"
    "H, Tab          the costliest, and the next\n" PANE_HELP;

/* Handles what both screens share. Returns a key that is left to the caller, or 'q'. */
static int next_key(const struct c2c *c2c, struct pane *pane, const struct page *heading,
                    const char *keys)
{
    g_autofree char *summary = c2c_summary(c2c);
    g_autofree char *title =
        g_strconcat(summary, c2c->metric == METRIC_ESTIMATED ? " (estimated)" : "", NULL);

    for (;;) {
        pane_draw(pane, (char *[]){title, NULL}, heading, keys);
        int key = tui_key();
        if (key == 'i') {
            g_auto(GStrv) header = c2c_header(c2c);
            tui_show_header(header);
        } else if (!pane_key(pane, key)) {
            return key == KEY_ESCAPE ? 'q' : key;
        }
    }
}

static void annotate(const struct c2c_view *view, const struct c2c_line *line,
                     const struct c2c_row *row)
{
    g_autoptr(GError) error = NULL;

    tui_busy("Reading the code…");
    if (!c2c_annotate(view, line, row, &error))
        tui_show("Cannot annotate", error->message);
}

static void browse_line(const struct c2c_view *view, const struct c2c_line *line)
{
    const struct c2c_row *rows = (const struct c2c_row *)line->rows->data;
    struct page *page = page_new();
    struct pane pane = {.help = help};

    c2c_write_detail(page, view->c2c, line);
    pane_set_page(&pane, page);
    pane_go(&pane, pane_line_of(&pane, line->worst - rows));
    for (int key; (key = next_key(view->c2c, &pane, NULL, "a annotate  q back")) != 'q';) {
        const struct page_line *current = pane_current(&pane);
        if (key == 'a' || key == KEY_ENTER)
            annotate(view, line, current->kind == LINE_ITEM ? &rows[current->item] : line->worst);
    }
    pane_clear(&pane);
}

gboolean c2c_browse(const struct c2c_view *view, GError **error)
{
    static const char keys[] = "Enter details  a annotate  / search  i header  q quit";
    const struct c2c *c2c = view->c2c;

    if (!tui_enter(error))
        return FALSE;
    g_autoptr(page) heading = page_new();
    struct page *page = page_new();
    struct pane pane = {.help = help};

    c2c_write_ranking(heading, page, c2c);
    pane_set_page(&pane, page);
    for (int key; (key = next_key(c2c, &pane, c2c->lines->len ? heading : NULL, keys)) != 'q';) {
        if (!c2c->lines->len)
            continue;
        const struct c2c_line *line =
            &g_array_index(c2c->lines, struct c2c_line, pane_current(&pane)->item);
        if (key == KEY_ENTER || key == 'd')
            browse_line(view, line);
        else if (key == 'a')
            annotate(view, line, line->worst);
    }
    pane_clear(&pane);
    tui_leave();
    return TRUE;
}
