/* `lookback diff --annotate`. */
#include "lib/base/error.h"
#include "report/annotate/cells.h"
#include "report/annotate/choice.h"
#include "report/annotate/export.h"
#include "report/annotate/side_by_side.h"
#include "report/tui/dialog.h"
#include "report/tui/pane.h"
#include "report/tui/screen.h"

#define NARROWEST_SIDE 10

static const char help[] = "H               the line that changed most\n"
                           "Tab, Shift-Tab  the next and the previous line, by change\n"
                           "e               the next event\n"
                           "o               bytes and addresses, or labels and names\n" PANE_HELP
                           "\nA line marked < has code only in the build before, and one marked > "
                           "only in the build after.\n";

struct pair {
    struct annotator *annotators[N_SIDES];
    struct annotation *annotations[N_SIDES];
    struct comparison *comparison;
};

static void pair_clear(struct pair *pair)
{
    g_clear_pointer(&pair->comparison, comparison_free);
    for (enum side side = 0; side < N_SIDES; side++) {
        g_clear_pointer(&pair->annotations[side], annotation_free);
        g_clear_pointer(&pair->annotators[side], annotator_free);
    }
}

/* Leaves both sides with the events that both have, in one order. The header lists the others. */
static gboolean keep_common_events(struct pair *pair, GError **error)
{
    GArray *before = pair->annotators[BEFORE]->events, *after = pair->annotators[AFTER]->events;
    guint n_before = before->len;

    for (guint i = 0; i < after->len;) {
        guint match = 0;
        while (match < n_before &&
               !g_str_equal(g_array_index(before, struct shown_event, match).name,
                            g_array_index(after, struct shown_event, i).name))
            match++;
        if (match == n_before) {
            g_array_remove_index(after, i);
            continue;
        }
        struct shown_event common = g_array_index(before, struct shown_event, match);
        g_array_append_val(before, common);
        i++;
    }
    g_array_remove_range(before, 0, n_before);
    return after->len || fail(error, "the two sides have no event in common");
}

static gboolean load_pair(struct pair *pair, const struct selection *const *selections,
                          const char *symbol, const struct annotate_options *options,
                          GError **error)
{
    for (enum side side = 0; side < N_SIDES; side++)
        if (!(pair->annotators[side] = annotator_load(selections[side], options, error)))
            return FALSE;
    if (!keep_common_events(pair, error))
        return FALSE;
    for (enum side side = 0; side < N_SIDES; side++) {
        struct annotator *annotator = pair->annotators[side];
        g_autoptr(GArray) candidates = candidates_find(annotator, symbol, selections[side], error);
        /* Often only one side's range holds two builds, and then --candidate is meant for it. */
        if (candidates && candidates->len == 1)
            annotator->options.candidate = 0;
        function_id function =
            candidates ? candidates_pick(annotator, candidates, symbol, error) : 0;
        if (!function || !(pair->annotations[side] = annotation_new(annotator, function, error))) {
            g_prefix_error(error, "%s: ", side == BEFORE ? "before" : "after");
            return FALSE;
        }
    }
    pair->comparison = comparison_new(pair->annotations[BEFORE], pair->annotations[AFTER]);
    return TRUE;
}

static char **header_lines(const struct pair *pair, gboolean whole)
{
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();

    if (whole) {
        annotator_describe(pair->annotators[BEFORE], "Before: ", lines);
        annotator_describe(pair->annotators[AFTER], "After: ", lines);
    }
    comparison_describe(pair->comparison, lines);
    return g_strv_builder_end(lines);
}

static void draw(const struct pair *pair, struct side_by_side *layout, struct pane *pane)
{
    const struct aligned_line *line = comparison_line(pair->comparison, pane_current(pane)->item);
    const struct place *place = (line->sides[AFTER] ?: line->sides[BEFORE])->place;
    g_autofree char *status = place_describe(place, COLS);
    g_auto(GStrv) header = header_lines(pair, FALSE);
    g_autoptr(page) heading = side_by_side_heading(layout);

    pane_draw(pane, header, heading, status);
}

static void lay_out(struct side_by_side *layout, struct pane *pane)
{
    layout->left_width = MAX(COLS / 2 - 1, NARROWEST_SIDE);
    pane_set_page(pane, side_by_side_new(layout));
}

static void browse(const struct pair *pair)
{
    struct annotate_options *options = &pair->annotators[AFTER]->options;
    struct side_by_side layout = {pair->comparison, options, 0, 0};
    struct pane pane = {.help = help};
    g_auto(GStrv) header = header_lines(pair, TRUE);

    lay_out(&layout, &pane);
    draw(pair, &layout, &pane);
    pane_go_hottest(&pane);
    for (int key = 0; key != 'q' && key != KEY_ESCAPE;) {
        draw(pair, &layout, &pane);
        if (pane_key(&pane, key = tui_key()))
            continue;
        if (key == 'e')
            layout.column = (layout.column + 1) % pair->annotators[AFTER]->events->len;
        else if (key == 'o')
            annotate_options_toggle(options, key);
        else if (key == 'i')
            tui_show_header(header);
        if (key == 'e' || key == 'o' || key == KEY_RESIZE)
            lay_out(&layout, &pane);
    }
    pane_clear(&pane);
}

static void print(const struct pair *pair, enum format format)
{
    g_auto(GStrv) header = header_lines(pair, TRUE);

    if (format == FORMAT_JSON) {
        comparison_print_json(pair->comparison, header);
    } else if (format == FORMAT_CSV) {
        comparison_print_csv(pair->comparison, header);
    } else {
        struct side_by_side layout = {pair->comparison, &pair->annotators[AFTER]->options, 0, 0};
        g_autoptr(page) lines = side_by_side_new(&layout);
        g_autoptr(page) heading = side_by_side_heading(&layout);
        output_print_header(header);
        page_print(heading);
        page_print(lines);
    }
}

gboolean annotate_diff(const struct selection *before, const struct selection *after,
                       const char *symbol, const struct annotate_options *options,
                       const struct output *output, GError **error)
{
    __attribute__((cleanup(pair_clear))) struct pair pair = {};

    if (!(output->format & ANNOTATE_FORMATS))
        return fail_usage(error, "--annotate has the formats text, json and csv");
    if (!load_pair(&pair, (const struct selection *[]){before, after}, symbol, options, error))
        return FALSE;
    if (output->format != FORMAT_TUI) {
        output_begin(output);
        print(&pair, output->format);
        return TRUE;
    }
    if (!tui_enter(error))
        return FALSE;
    browse(&pair);
    tui_leave();
    return TRUE;
}
