#include "report/tui/screen.h"

#include "lib/base/error.h"
#include "report/output/ascii.h"
#include "report/output/progress.h"
#include "report/output/width.h"
#include "report/tui/dialog.h"

#include <errno.h>
#include <unistd.h>

#define ESCAPE_DELAY_MS 25

static SCREEN *screen;
static int depth;
static gboolean only_ascii;
static attr_t attributes[STYLE_COUNT] = {
    [STYLE_HOT] = A_BOLD,         [STYLE_DIM] = A_DIM,          [STYLE_BOLD] = A_BOLD,
    [STYLE_MARKED] = A_UNDERLINE, [STYLE_SELECTED] = A_REVERSE, [STYLE_BAR] = A_REVERSE | A_BOLD,
};

static void set_color(enum style style, short foreground, short background)
{
    init_pair((short)style, foreground, background);
    attributes[style] = COLOR_PAIR(style);
}

static void start_colors(void)
{
    if (style_color_refused() || !has_colors())
        return;
    start_color();
    use_default_colors();
    set_color(STYLE_HOT, COLOR_RED, -1);
    set_color(STYLE_WARM, COLOR_GREEN, -1);
    set_color(STYLE_ACCENT, COLOR_CYAN, -1);
    set_color(STYLE_MARKED, COLOR_YELLOW, -1);
    set_color(STYLE_BAR, COLOR_WHITE, COLOR_BLUE);
    attributes[STYLE_BAR] |= A_BOLD;
}

gboolean tui_enter(GError **error)
{
    if (!screen) {
        if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
            return fail_usage(error, "the interactive view needs a terminal; use --stdio");
        progress_end();
        screen = newterm(NULL, stdout, stdin);
        if (!screen)
            return fail(error, "the terminal type '%s' is unknown; set TERM, or use --stdio",
                        g_getenv("TERM") ?: "");
        cbreak();
        noecho();
        keypad(stdscr, TRUE);
        set_escdelay(ESCAPE_DELAY_MS);
        start_colors();
        only_ascii = locale_needs_ascii();
    }
    curs_set(0);
    progress_show_with(tui_busy);
    depth++;
    return TRUE;
}

void tui_leave(void)
{
    if (--depth > 0)
        return;
    progress_show_with(NULL);
    endwin();
}

int tui_key(void)
{
    static unsigned failures;
    progress_end();
    errno = 0;
    int key = getch();
    switch (key) {
    case ERR:
        if (errno == EINTR)
            return KEY_RESIZE;
        return failures++ % 2 ? 'q' : KEY_ESCAPE;
    case '\n':
    case '\r':
        return KEY_ENTER;
    case '\b':
    case 0x7f:
        return KEY_BACKSPACE;
    default:
        return key;
    }
}

int tui_text(int y, int x, enum style style, const char *text)
{
    g_autoptr(GString) ascii = only_ascii ? g_string_new(NULL) : NULL;
    if (ascii) {
        ascii_append(ascii, text, strlen(text));
        text = ascii->str;
    }
    int after = x + text_width(text);
    if (after <= 0 || x >= COLS)
        return after;
    if (x < 0) {
        text = text_skip_columns(text, -x);
        /* A wide character may straddle the edge. */
        if (text_width(text) > after)
            text = g_utf8_next_char(text);
        x = after - text_width(text);
    }
    attrset(attributes[style]);
    mvaddnstr(y, x, text, (int)(text_skip_columns(text, COLS - x) - text));
    attrset(A_NORMAL);
    return after;
}

void tui_line(int y, enum style style, const char *text)
{
    mvhline(y, 0, ' ' | attributes[style], COLS);
    tui_text(y, 0, style, text);
}
