#include "report/tui/strip.h"

#include "lib/base/units.h"
#include "report/hist/hist.h"
#include "report/input/time.h"
#include "report/output/width.h"
#include "report/tui/screen.h"

#include <math.h>

#define MOST_SLICES 120
#define LONG_STEP 10
#define NO_MARK (-1)

struct strip {
    GArray *slices; /* struct span; never empty */
    double *periods;
    int cursor, mark; /* slices; NO_MARK outside strip_choose() */
};

static const struct span *slice_at(const struct strip *strip, int index)
{
    return &g_array_index(strip->slices, struct span, index);
}

static struct span outer_span(const GArray *spans)
{
    return (struct span){g_array_index(spans, struct span, 0).start_ns,
                         g_array_index(spans, struct span, spans->len - 1).end_ns};
}

/* The shortest round length that cuts the range into few enough slices. */
static uint64_t round_quantum(struct span whole)
{
    static const uint64_t steps_ms[] = {10,    50,    100,    500,    1000,   5000,    10000,
                                        30000, 60000, 120000, 300000, 600000, 1800000, 3600000};
    uint64_t least_ms = (whole.end_ns - whole.start_ns) / NS_PER_MS / MOST_SLICES, step_ms = 0;
    for (guint i = 0; i < G_N_ELEMENTS(steps_ms) && step_ms <= least_ms; i++)
        step_ms = steps_ms[i];
    return (least_ms / step_ms + 1) * step_ms * NS_PER_MS;
}

struct strip *strip_load(const struct selection *selection, const struct dataset *shown,
                         const GArray *filters, GError **error)
{
    struct dataset_options options = shown->options;
    options.profile.time_quantum_ns = round_quantum(outer_span(shown->profile->covered));
    options.profile.needs = NEED_TIME | key_filters_needs(filters);
    options.inlines = FALSE;
    g_autoptr(dataset) dataset = dataset_load(selection, &options, error);
    if (!dataset)
        return NULL;

    struct strip *strip = g_new(struct strip, 1);
    const GArray *slices = dataset->profile->slices;
    *strip =
        (struct strip){g_array_copy((GArray *)(slices->len ? slices : shown->profile->covered)),
                       NULL, NO_MARK, NO_MARK};
    strip->periods = g_new0(double, strip->slices->len);
    g_autoptr(hist) hist =
        hist_new(dataset, &(struct hist_options){sort_key_named("time"), 1, filters, FALSE, FALSE});
    for (row_id row = 1; row < hist->rows.count; row++)
        strip->periods[hist_row(hist, row)->point.sample->slice] +=
            (double)hist_weight(hist, 0, row).period;
    return strip;
}

void strip_free(struct strip *strip)
{
    g_array_unref(strip->slices);
    g_free(strip->periods);
    g_free(strip);
}

static struct span chosen_span(const struct strip *strip)
{
    int other = strip->mark == NO_MARK ? strip->cursor : strip->mark;
    return (struct span){slice_at(strip, MIN(strip->cursor, other))->start_ns,
                         slice_at(strip, MAX(strip->cursor, other))->end_ns};
}

static int column_of(const struct strip *strip, int64_t ns)
{
    struct span whole = outer_span(strip->slices);
    double share = (double)(ns - whole.start_ns) / (double)MAX(whole.end_ns - whole.start_ns, 1);
    return CLAMP((int)(share * COLS), 0, COLS);
}

/* The columns of a span: at least one. */
static void columns_of(const struct strip *strip, struct span span, int *first, int *end)
{
    *first = MIN(column_of(strip, span.start_ns), COLS - 1);
    *end = MAX(column_of(strip, span.end_ns), *first + 1);
}

static void draw_bars(const struct strip *strip, int top)
{
    static const char *const bars[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    g_autofree double *rates = g_new0(double, COLS);
    double highest = 0;
    int first, end;
    for (guint i = 0; i < strip->slices->len; i++) {
        const struct span *slice = slice_at(strip, (int)i);
        double rate = strip->periods[i] / (double)MAX(slice->end_ns - slice->start_ns, 1);
        highest = MAX(highest, rate);
        for (columns_of(strip, *slice, &first, &end); first < end; first++)
            rates[first] = MAX(rates[first], rate);
    }

    first = end = 0;
    if (strip->cursor != NO_MARK)
        columns_of(strip, chosen_span(strip), &first, &end);
    for (int x = 0; x < COLS; x++) {
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): COLS is as it was above
        int height = rates[x] > 0 ? (int)ceil(rates[x] / highest * 8) : 0;
        gboolean chosen = x >= first && x < end;
        tui_text(top, x, chosen ? STYLE_MARKED : STYLE_ACCENT, bars[height]);
        tui_text(top + 1, x, STYLE_MARKED, chosen ? "^" : " ");
    }
}

static char *time_label(const struct strip *strip, int64_t ns)
{
    const struct span *slice = slice_at(strip, 0);
    gboolean brief = slice->end_ns - slice->start_ns < (int64_t)NS_PER_S;
    char *label = time_format(ns, brief ? "%T.%f" : "%F %T");
    if (brief)
        label[strlen("00:00:00.000")] = '\0';
    return label;
}

void strip_draw(const struct strip *strip, int top)
{
    draw_bars(strip, top);
    if (strip->cursor != NO_MARK)
        return;
    g_autofree char *start = time_label(strip, outer_span(strip->slices).start_ns);
    g_autofree char *end = time_label(strip, outer_span(strip->slices).end_ns);
    if (tui_text(top + 1, 0, STYLE_DIM, start) < COLS - text_width(end))
        tui_text(top + 1, COLS - text_width(end), STYLE_DIM, end);
}

static void draw_choice(const struct strip *strip)
{
    struct span span = chosen_span(strip);
    g_autofree char *start = time_label(strip, span.start_ns);
    g_autofree char *length = duration_format(span.end_ns - span.start_ns);
    g_autofree char *text =
        g_strdup_printf("%s +%s  Arrows move  Space marks  Enter zooms  Esc", start, length);
    tui_line(LINES - 1, STYLE_BAR, text);
}

static int step_of(int key, int count)
{
    switch (key) {
    case KEY_LEFT:
    case KEY_RIGHT:
        return key == KEY_LEFT ? -1 : 1;
    case KEY_PPAGE:
    case KEY_NPAGE:
        return key == KEY_PPAGE ? -LONG_STEP : LONG_STEP;
    case KEY_HOME:
    case KEY_END:
        return key == KEY_HOME ? -count : count;
    default:
        return 0;
    }
}

gboolean strip_choose(struct strip *strip, int top, void (*redraw)(gpointer), gpointer data,
                      struct span *range)
{
    int count = (int)strip->slices->len, key = 0;
    for (strip->cursor = 0; key != KEY_ENTER && key != KEY_ESCAPE && key != 'q';) {
        redraw(data);
        strip_draw(strip, top);
        draw_choice(strip);
        key = tui_key();
        strip->cursor = CLAMP(strip->cursor + step_of(key, count), 0, count - 1);
        if (key == ' ')
            strip->mark = strip->mark == NO_MARK ? strip->cursor : NO_MARK;
    }
    *range = chosen_span(strip);
    strip->cursor = strip->mark = NO_MARK;
    return key == KEY_ENTER;
}
