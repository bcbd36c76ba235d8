#include "report/tui/browser.h"

#include "lib/base/numbers.h"
#include "report/input/time.h"
#include "report/tui/dialog.h"
#include "report/tui/function.h"
#include "report/tui/outline.h"
#include "report/tui/screen.h"
#include "report/tui/strip.h"

#include <inttypes.h>

#define STRIP_TOP 1
#define LEAST_LINES_FOR_STRIP 12

static const char help[] =
    OUTLINE_TREE_HELP "a            annotate the function\n"
                      "c            its callers and callees\n"
                      "p t o d      zoom into a process, thread, container or library\n"
                      "z            zoom into any key's value\n"
                      "T            choose a time range on the strip\n"
                      "Esc          zoom out\n"
                      "Tab S-Tab    next or previous event\n"
                      "s H          change the sort keys; nest them or not\n"
                      "A            rank by children or by self\n"
                      "G            turn call graphs over: from the caller or the callee\n"
                      "n L          show samples; set a percent limit\n"
                      "r            read the input again\n" OUTLINE_HELP;

struct browser {
    struct session session;
    struct outline outline;
    struct strip *strip;
    gboolean strip_stale;
};

static void show_report(struct browser *browser)
{
    struct report *report = browser->session.report;
    outline_show(&browser->outline, report->sheet, report->graph.graph ? &report->graph : NULL);
}

static gboolean apply(struct browser *browser, const struct choices *choices)
{
    const struct choices *old = &browser->session.choices;
    gboolean other_samples = choices->n_zooms != old->n_zooms || choices->event != old->event ||
                             choices->reloads != old->reloads;
    g_autoptr(GError) error = NULL;
    tui_busy("Working...");
    if (!session_apply(&browser->session, choices, &error)) {
        tui_show("Cannot show that", error->message);
        return FALSE;
    }
    browser->strip_stale |= other_samples;
    show_report(browser);
    return TRUE;
}

/* Loads more of the data if need be. That starts the outline afresh, and renumbers frames. */
static gboolean require(struct browser *browser, unsigned needs)
{
    struct choices choices = browser->session.choices;
    if (!(needs & ~browser->session.dataset->options.profile.needs))
        return TRUE;
    int cursor = browser->outline.list.cursor;
    choices.options.dataset.profile.needs |= needs;
    if (!apply(browser, &choices))
        return FALSE;
    browser->outline.list.cursor = cursor;
    return TRUE;
}

static char *title_of(const struct session *session)
{
    const struct shown_event *event = dataset_event(session->dataset, 0);
    const struct hist *hist = session->report->hists->pdata[0];
    GString *title = g_string_new(NULL);
    g_string_printf(title, "%s, %" PRIu64 " samples", event->name, hist->totals[0].samples);
    for (guint i = 0; i < session->choices.n_zooms; i++) {
        const struct zoom *zoom = &session->choices.zooms[i];
        g_autofree char *start = time_format(zoom->range.start_ns, "%T");
        g_autofree char *end = time_format(zoom->range.end_ns, "%T");
        if (zoom->filter.text)
            g_string_append_printf(title, " > %s %s", zoom->filter.key.name, zoom->filter.text);
        else
            g_string_append_printf(title, " > %s to %s", start, end);
    }
    static const char *const warnings[] = {"Gap",     "Lost", "Truncated",
                                           "Thinned", "Note", "Filters"};
    for (guint i = 0; i < G_N_ELEMENTS(warnings); i++) {
        char **line = (char **)session->report->sheet->header->pdata;
        while (*line && !g_str_has_prefix(*line, warnings[i]))
            line++;
        if (*line)
            g_string_append_printf(title, "  [%s]", warnings[i]);
    }
    return g_string_free(title, FALSE);
}

static void draw(gpointer data)
{
    struct browser *browser = data;
    g_autofree char *title = title_of(&browser->session);
    int top = LINES >= LEAST_LINES_FOR_STRIP ? STRIP_TOP + STRIP_HEIGHT : STRIP_TOP;
    erase();
    tui_line(0, STYLE_BAR, title);
    if (top > STRIP_TOP && browser->strip && !browser->strip_stale)
        strip_draw(browser->strip, STRIP_TOP);
    outline_draw(&browser->outline, top, LINES - top - 1);
    tui_line(LINES - 1, STYLE_BAR,
             "? help  a annotate  c callers  z zoom  T time  s sort  / search  i info  q quit");
}

/* The strip costs another pass over the input, so the rows are shown first. */
static void load_strip(struct browser *browser)
{
    const struct session *session = &browser->session;
    refresh();
    g_clear_pointer(&browser->strip, strip_free);
    if (source_can_read_again(session->selection))
        browser->strip = strip_load(session->selection, session->dataset, session->filters, NULL);
    browser->strip_stale = FALSE;
}

static void zoom_in(struct browser *browser, struct zoom zoom)
{
    struct choices choices = browser->session.choices;
    if (choices.n_zooms == MAX_ZOOMS) {
        tui_show("Cannot zoom", "That is as far as zooms go. Esc zooms out.");
        return;
    }
    choices.zooms[choices.n_zooms++] = zoom;
    apply(browser, &choices);
}

/* What picks out the samples of the line under the cursor, in texts that outlive the dataset. */
static GArray *cursor_filters(const struct browser *browser)
{
    const struct sheet_row *row = outline_row(&browser->outline);
    const GArray *keys = browser->session.choices.options.keys;
    const struct cell *cells = row->cells + browser->outline.sheet->n_figures;
    frame_id frame = outline_frame(&browser->outline);
    GArray *filters = g_array_new(FALSE, FALSE, sizeof(struct key_filter));
    for (guint i = 0; i < keys->len && cells[i].text; i++) {
        struct key_filter filter = {g_array_index(keys, struct sort_key, i),
                                    g_intern_string(cells[i].text), FALSE};
        if (!frame || filter.key.scope != SCOPE_FRAME)
            g_array_append_val(filters, filter);
    }
    for (guint i = 0; frame && i < 2; i++) {
        struct key_filter filter = {*sort_key_named(i ? "symbol" : "dso"), NULL, FALSE};
        filter.text = g_intern_string(
            sort_key_text(&filter.key, browser->session.dataset, (struct point){NULL, frame}));
        g_array_append_val(filters, filter);
    }
    return filters;
}

static int compare_rows(gconstpointer a, gconstpointer b, gpointer hist)
{
    uint64_t first = hist_weight(hist, 0, *(const row_id *)a).period;
    uint64_t second = hist_weight(hist, 0, *(const row_id *)b).period;
    return COMPARE(second, first);
}

/* A point with one of the key's values in the line under the cursor; asks if it has several. */
static gboolean pick_value(struct browser *browser, const struct sort_key *key, unsigned needs,
                           struct point *point)
{
    if (!outline_row(&browser->outline))
        return FALSE;
    g_autoptr(GArray) filters = cursor_filters(browser);
    gboolean children =
        browser->session.choices.options.children || outline_frame(&browser->outline);
    if (!require(browser, key->needs | needs))
        return FALSE;
    g_autoptr(hist) hist = session_hist(&browser->session, key, filters, children, FALSE);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(row_id));
    for (row_id row = 1; row < hist->rows.count; row++)
        g_array_append_val(rows, row);
    g_array_sort_with_data(rows, compare_rows, hist);

    g_autoptr(GPtrArray) labels = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    for (guint i = 0; i < rows->len; i++) {
        row_id row = g_array_index(rows, row_id, i);
        double percent = percent_of(hist_weight(hist, 0, row).period,
                                    browser->session.report->graph.base_period);
        const char *text = sort_key_text(key, hist->dataset, hist_row(hist, row)->point);
        g_ptr_array_add(labels, g_strdup_printf("%6.2f%%  %s", percent, text));
    }
    int picked =
        rows->len > 1 ? tui_menu(key->title, (const char **)labels->pdata, 0) : (int)rows->len - 1;
    if (picked >= 0)
        *point = hist_row(hist, g_array_index(rows, row_id, picked))->point;
    return picked >= 0;
}

static void zoom_into(struct browser *browser, const char *name)
{
    const struct sort_key *key = sort_key_named(name);
    struct point point;
    if (!pick_value(browser, key, 0, &point))
        return;
    const char *text = sort_key_text(key, browser->session.dataset, point);
    zoom_in(browser, (struct zoom){.filter = {*key, g_intern_string(text), FALSE}});
}

static void choose_zoom(struct browser *browser)
{
    static const char *const names[] = {"tgid", "pid",  "comm", "container", "pod",
                                        "unit", "host", "dso",  "state",     NULL};
    int picked = tui_menu("Zoom into", names, 0);
    draw(browser);
    if (picked >= 0)
        zoom_into(browser, names[picked]);
}

static void choose_range(struct browser *browser)
{
    struct zoom zoom = {};
    if (browser->strip && strip_choose(browser->strip, STRIP_TOP, draw, browser, &zoom.range))
        zoom_in(browser, zoom);
}

static void open_function(struct browser *browser, int key)
{
    struct point point;
    if (pick_value(browser, sort_key_named("symbol"), key == 'c' ? NEED_CALLERS : 0, &point))
        (key == 'c' ? function_show_calls : function_annotate)(&browser->session, point.frame);
}

static void switch_event(struct browser *browser, int step)
{
    const struct dataset *dataset = browser->session.dataset;
    g_autofree char *list = profile_event_names(dataset->profile, NULL, 0);
    g_auto(GStrv) names = g_strsplit(list, ", ", -1);
    int count = (int)g_strv_length(names), index = 0;
    while (index + 1 < count && !g_str_equal(names[index], dataset_event(dataset, 0)->name))
        index++;
    struct choices choices = browser->session.choices;
    choices.event = g_intern_string(names[(index + count + step) % count]);
    apply(browser, &choices);
}

static void change_sort(struct browser *browser)
{
    struct choices choices = browser->session.choices;
    g_autoptr(GString) current = g_string_new(NULL);
    for (guint i = 0; i < choices.options.keys->len; i++)
        g_string_append_printf(current, "%s%s", i ? "," : "",
                               g_array_index(choices.options.keys, struct sort_key, i).name);
    g_autofree char *label = g_strdup_printf("Sort by (now %s): ", current->str);
    g_autofree char *typed = tui_prompt(label, NULL);
    if (!typed || !*typed)
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) keys = choices.options.keys = sort_keys_parse(typed, current->str, &error);
    if (keys)
        apply(browser, &choices);
    else
        tui_show("Cannot sort", error->message);
}

/* Makes the change that `key` stands for. FALSE if there is none. */
static gboolean change_choices(const struct session *session, struct choices *choices, int key)
{
    struct report_options *options = &choices->options;
    if (key == 'H') {
        options->hierarchy = !options->hierarchy;
    } else if (key == 'A') {
        options->children = !options->children;
    } else if (key == 'n') {
        options->show_samples = !options->show_samples;
    } else if (key == 'G') {
        options->graph.order =
            session->report->graph.options.order == ORDER_CALLER ? ORDER_CALLEE : ORDER_CALLER;
        options->graph.order_given = TRUE;
    } else if (key == 'r') {
        choices->reloads++;
    } else if ((key == KEY_ESCAPE || key == KEY_BACKSPACE) && choices->n_zooms) {
        choices->n_zooms--;
    } else if (key == 'L') {
        return tui_ask_limit(&options->percent_limit);
    } else {
        return FALSE;
    }
    return TRUE;
}

static void act(struct browser *browser, int key)
{
    static const char *const zoom_keys[] = {
        ['p'] = "tgid", ['t'] = "pid", ['o'] = "container", ['d'] = "dso"};
    struct choices choices = browser->session.choices;
    if (key == 'a' || key == 'c')
        open_function(browser, key);
    else if (key < (int)G_N_ELEMENTS(zoom_keys) && zoom_keys[key])
        zoom_into(browser, zoom_keys[key]);
    else if (key == 'z')
        choose_zoom(browser);
    else if (key == 'T')
        choose_range(browser);
    else if (key == '\t' || key == KEY_BTAB)
        switch_event(browser, key == '\t' ? 1 : -1);
    else if (key == 's')
        change_sort(browser);
    else if (change_choices(&browser->session, &choices, key))
        apply(browser, &choices);
}

gboolean browse_report(const struct selection *selection, const struct report_options *options,
                       GError **error)
{
    struct browser browser = {
        .session.command_line = selection, .outline.help = help, .strip_stale = TRUE};
    gboolean started =
        session_apply(&browser.session, &(struct choices){.options = *options}, error) &&
        tui_enter(error);
    if (started) {
        show_report(&browser);
        for (int key = 0; key != 'q';) {
            draw(&browser);
            if (browser.strip_stale) {
                load_strip(&browser);
                continue;
            }
            key = tui_key();
            if (!outline_key(&browser.outline, key))
                act(&browser, key);
        }
        tui_leave();
    }
    outline_clear(&browser.outline);
    g_clear_pointer(&browser.strip, strip_free);
    session_clear(&browser.session);
    return started;
}
