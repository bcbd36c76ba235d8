#include "report/tui/dialog.h"

#include "lib/base/text.h"
#include "report/output/options.h"
#include "report/output/width.h"
#include "report/tui/list.h"
#include "report/tui/screen.h"

#include <string.h>

#define KEY_KILL_LINE ('u' & 0x1f)
#define BOX_MARGIN 2 /* a border and a space */

static void draw_prompt(const char *label, const char *typed)
{
    g_autofree char *printable = text_printable(typed);
    g_autofree char *line = g_strconcat(label, printable, NULL);
    tui_line(LINES - 1, STYLE_PLAIN, "");
    int end = tui_text(LINES - 1, MIN(0, COLS - 1 - text_width(line)), STYLE_PLAIN, line);
    tui_text(LINES - 1, end, STYLE_SELECTED, " ");
}

char *tui_prompt(const char *label, const char *initial)
{
    g_autoptr(GString) typed = g_string_new(initial);
    for (;;) {
        draw_prompt(label, typed->str);
        int key = tui_key();
        if (key == KEY_ESCAPE)
            return NULL;
        if (key == KEY_ENTER)
            return g_strdup(typed->str);
        if (key == KEY_BACKSPACE || key == KEY_KILL_LINE) {
            const char *last = g_utf8_find_prev_char(typed->str, typed->str + typed->len);
            g_string_truncate(typed, last && key == KEY_BACKSPACE ? last - typed->str : 0);
        } else if (key >= ' ' && key <= 0xff) {
            g_string_append_c(typed, (char)key);
        }
    }
}

gboolean tui_ask_limit(double *percent)
{
    g_autofree char *typed = tui_prompt("Percent limit: ", NULL);
    g_autoptr(GError) error = NULL;
    double limit = 0;
    if (!typed)
        return FALSE;
    if (*typed && !options_percent("the limit", typed, &limit, &error)) {
        tui_show("Cannot set that", error->message);
        return FALSE;
    }
    *percent = limit;
    return TRUE;
}

static void draw_frame(const char *title, int y, int x, int height, int width)
{
    static const char *const strokes[3][3] = {{"┌", "─", "┐"}, {"│", " ", "│"}, {"└", "─", "┘"}};
    for (int row = 0; row < height; row++) {
        for (int column = 0; column < width; column++)
            tui_text(
                y + row, x + column, STYLE_PLAIN,
                strokes[(row > 0) + (row == height - 1)][(column > 0) + (column == width - 1)]);
    }
    g_autofree char *label = g_strdup_printf(" %s ", title);
    tui_text(y, x + BOX_MARGIN, STYLE_BOLD, label);
}

/* Draws `lines` in a box in the middle of the screen, the cursor's line in `cursor_style`. */
static void draw_box(const char *title, const char *const *lines, struct tui_list *list,
                     enum style cursor_style)
{
    int count = (int)g_strv_length((char **)lines);
    int width = text_width(title) + 2;
    for (int i = 0; i < count; i++)
        width = MAX(width, text_width(lines[i]));
    width = MAX(MIN(width, COLS - 2 * BOX_MARGIN), 1);
    tui_list_fit(list, count, MIN(count, LINES - 2));

    int y = MAX((LINES - list->height) / 2, 1), x = (COLS - width) / 2;
    draw_frame(title, y - 1, x - BOX_MARGIN, list->height + 2, width + 2 * BOX_MARGIN);
    g_autoptr(GString) line = g_string_new(NULL);
    for (int i = list->top; i < MIN(count, list->top + list->height); i++) {
        text_append_fitted(g_string_truncate(line, 0), lines[i], width);
        tui_text(y + i - list->top, x, i == list->cursor ? cursor_style : STYLE_PLAIN, line->str);
    }
    if (list->top + list->height < count)
        tui_text(y + list->height, x, STYLE_BOLD, " more below ");
}

/* What lay under a box cannot be drawn again from here, so a resize leaves the box alone. */
static int box_key(void)
{
    int key = tui_key();
    if (key == KEY_RESIZE)
        erase();
    return key;
}

static void add_wrapped(GStrvBuilder *lines, const char *text, int width)
{
    do {
        const char *end = text_skip_columns(text, width);
        const char *space = *end ? memrchr(text, ' ', end - text) : NULL;
        if (space && space > text)
            end = space + 1;
        g_autofree char *line = g_strndup(text, end - text);
        g_strv_builder_add(lines, line);
        text = end;
    } while (*text);
}

static char **wrap(const char *text, int width)
{
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    g_autofree char *trimmed = g_strchomp(g_strdup(text));
    g_auto(GStrv) paragraphs = g_strsplit(trimmed, "\n", -1);
    for (char **paragraph = paragraphs; *paragraph; paragraph++) {
        g_autofree char *printable = text_printable(*paragraph);
        add_wrapped(lines, printable, MAX(width, 2));
    }
    return g_strv_builder_end(lines);
}

void tui_show(const char *title, const char *text)
{
    struct tui_list list = {};
    for (;;) {
        g_auto(GStrv) lines = wrap(text, COLS - 2 * BOX_MARGIN);
        draw_box(title, (const char *const *)lines, &list, STYLE_PLAIN);
        int key = box_key();
        /* With the unseen cursor at the edge, an arrow scrolls at once. */
        list.cursor = key == KEY_DOWN ? list.top + list.height - 1 : list.top;
        if (key != KEY_RESIZE && !tui_list_key(&list, key))
            return;
    }
}

void tui_show_header(char **lines)
{
    g_autofree char *text = g_strjoinv("\n", lines);
    tui_show("Header", text);
}

gboolean tui_help_key(int key, const char *help)
{
    if (key != '?' && key != 'h' && key != KEY_F(1))
        return FALSE;
    tui_show("Keys", help);
    return TRUE;
}

int tui_menu(const char *title, const char *const *choices, int initial)
{
    struct tui_list list = {.cursor = initial};
    for (;;) {
        draw_box(title, choices, &list, STYLE_SELECTED);
        int key = box_key();
        if (key == KEY_ENTER && list.count)
            return list.cursor;
        if (key == KEY_ESCAPE || key == 'q' || key == KEY_LEFT)
            return -1;
        tui_list_key(&list, key);
    }
}

void tui_busy(const char *text)
{
    tui_line(LINES - 1, STYLE_BAR, text);
    refresh();
}
