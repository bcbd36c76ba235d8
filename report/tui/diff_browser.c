#include "report/tui/browser.h"

#include "report/tui/dialog.h"
#include "report/tui/outline.h"
#include "report/tui/screen.h"

static const char help[] = "a            both builds of the function, side by side\n" OUTLINE_HELP;

static const char *symbol_under_cursor(const struct outline *outline)
{
    const struct sheet_row *row = outline_row(outline);
    for (guint i = 0; row && i < outline->sheet->columns->len; i++) {
        if (g_str_equal(sheet_column(outline->sheet, i)->name, "symbol"))
            return row->cells[i].text;
    }
    return NULL;
}

gboolean browse_diff(const struct sheet *sheet,
                     gboolean (*annotate)(const char *symbol, gpointer data, GError **error),
                     gpointer data, GError **error)
{
    if (!tui_enter(error))
        return FALSE;
    g_autofree char *title =
        g_strdup_printf("Change in %s; ~ marks what sampling noise explains",
                        json_string_value(json_object_get(sheet->summary, "event")));
    struct outline outline = {.help = help};
    outline_show(&outline, sheet, NULL);
    for (int key = 0; key != 'q';) {
        erase();
        tui_line(0, STYLE_BAR, title);
        outline_draw(&outline, 1, LINES - 2);
        tui_line(LINES - 1, STYLE_BAR, "a annotate  / search  i header  ? help  q quit");
        key = tui_key();
        g_autoptr(GError) failure = NULL;
        const char *symbol = symbol_under_cursor(&outline);
        if (key == 'a' && symbol && !annotate(symbol, data, &failure))
            tui_show("Cannot annotate", failure->message);
        else
            outline_key(&outline, key);
    }
    outline_clear(&outline);
    tui_leave();
    return TRUE;
}
