#include "report/annotate/side_by_side.h"

#include "report/annotate/cells.h"

#include <inttypes.h>

#define PERIOD_WIDTH 8
#define MAX_LEFT_WIDTH 100

static uint64_t distance(uint64_t a, uint64_t b)
{
    return MAX(a, b) - MIN(a, b);
}

/* "cpu-clock 120ms → 480ms (+360ms, +300%)" */
static char *change_text(const struct event_column *column, uint64_t before, uint64_t after)
{
    g_autofree char *from = period_format(column->unit, before),
                    *to = period_format(column->unit, after);
    g_autofree char *change = period_format(column->unit, distance(before, after));
    GString *text = g_string_new(NULL);

    g_string_printf(text, "%s %s → %s", column->name, from, to);
    if (before == after)
        return g_string_free(text, FALSE);
    g_string_append_printf(text, " (%c%s", after > before ? '+' : '-', change);
    if (before)
        g_string_append_printf(text, ", %+.0f%%", 100.0 * ((double)after / (double)before - 1));
    return g_string_free(g_string_append_c(text, ')'), FALSE);
}

/* Of the function's weight in whichever build has more. */
static double share_of(const struct comparison *comparison, guint column, uint64_t period)
{
    uint64_t whole = MAX(annotation_column(comparison->sides[BEFORE], column)->own.period,
                         annotation_column(comparison->sides[AFTER], column)->own.period);

    return percent_of(period, whole);
}

static void add_instruction(struct page *page, const struct side_by_side *layout, enum side side,
                            guint index)
{
    const struct annotation *annotation = layout->comparison->sides[side];
    struct view view = {annotation, layout->options, layout->column, layout->column + 1};
    uint64_t period = annotation_weights(annotation, index)[layout->column].period;
    g_autofree char *text =
        period_format(annotation_column(annotation, layout->column)->unit, period);

    page_addf(page, style_of_percent(share_of(layout->comparison, layout->column, period)), "%*s",
              PERIOD_WIDTH, period ? text : "");
    cells_add_instruction(page, &view, index);
}

static int needed_width(const struct side_by_side *layout)
{
    g_autoptr(page) page = page_new();
    int width = 0;

    for (guint i = 0; i < layout->comparison->sides[BEFORE]->instructions->len; i++) {
        page_begin_line(page, LINE_ITEM, 0);
        add_instruction(page, layout, BEFORE, i);
        width = MAX(width, page->width);
    }
    return MIN(width, MAX_LEFT_WIDTH);
}

static void add_statement(struct page *page, const struct statement *statement)
{
    if (!statement->place) {
        page_add(page, STYLE_DIM, "(no line)");
        return;
    }
    page_addf(page, STYLE_ACCENT, "%s:%u", statement->place->file, statement->place->line);
    if (statement->text)
        cells_add_source(page, statement->place, TRUE, statement->text);
}

static void write_source(struct page *page, const struct side_by_side *layout, guint index)
{
    const struct aligned_line *line = comparison_line(layout->comparison, index);
    const struct statement *before = line->sides[BEFORE], *after = line->sides[AFTER];
    gboolean edited = aligned_line_was_edited(line);

    page_begin_line(page, LINE_LABEL, index)->heat =
        share_of(layout->comparison, layout->column,
                 distance(aligned_weight(line, BEFORE, layout->column).period,
                          aligned_weight(line, AFTER, layout->column).period));
    if (!after || edited) {
        page_add(page, STYLE_MARKED, "< ");
        add_statement(page, before);
    }
    if (!after)
        return;
    if (edited)
        page_begin_line(page, LINE_LABEL, index);
    page_add(page, STYLE_MARKED, edited || !before ? "> " : "  ");
    add_statement(page, after);
    if (!edited && before && before->place && after->place &&
        before->place->line != after->place->line)
        page_addf(page, STYLE_DIM, "  // was line %u", before->place->line);
}

/* Returns the line's highest percentage. */
static double write_changes(struct page *page, const struct comparison *comparison, guint index)
{
    const struct aligned_line *line = comparison_line(comparison, index);
    double highest = 0;

    for (guint i = 0; i < comparison->sides[AFTER]->columns->len; i++) {
        uint64_t before = aligned_weight(line, BEFORE, i).period,
                 after = aligned_weight(line, AFTER, i).period;
        if (!before && !after)
            continue;
        g_autofree char *text =
            change_text(annotation_column(comparison->sides[AFTER], i), before, after);
        gboolean matters =
            style_of_percent(share_of(comparison, i, distance(before, after))) == STYLE_HOT;
        page_begin_line(page, LINE_LABEL, index);
        page_addf(page,
                  !matters         ? STYLE_PLAIN
                  : after > before ? STYLE_HOT
                                   : STYLE_WARM,
                  "    %s", text);
        highest = MAX(highest, share_of(comparison, i, MAX(before, after)));
    }
    return highest;
}

static void write_instructions(struct page *page, const struct side_by_side *layout, guint index)
{
    const struct aligned_line *line = comparison_line(layout->comparison, index);
    const struct statement *before = line->sides[BEFORE], *after = line->sides[AFTER];
    guint n_before = before ? before->instructions->len : 0,
          n_after = after ? after->instructions->len : 0;

    for (guint i = 0; i < MAX(n_before, n_after); i++) {
        page_begin_line(page, LINE_ITEM, index);
        if (i < n_before)
            add_instruction(page, layout, BEFORE, g_array_index(before->instructions, guint, i));
        page_cut(page, layout->left_width);
        page_pad(page, layout->left_width);
        page_add(page, STYLE_DIM, " │");
        if (i < n_after)
            add_instruction(page, layout, AFTER, g_array_index(after->instructions, guint, i));
    }
}

struct page *side_by_side_new(struct side_by_side *layout)
{
    struct page *page = page_new();

    if (!layout->left_width)
        layout->left_width = needed_width(layout);
    for (guint i = 0; i < layout->comparison->lines->len; i++) {
        write_source(page, layout, i);
        if (write_changes(page, layout->comparison, i) >= layout->options->percent_limit)
            write_instructions(page, layout, i);
    }
    return page;
}

struct page *side_by_side_heading(const struct side_by_side *layout)
{
    const char *event = annotation_column(layout->comparison->sides[AFTER], layout->column)->name;
    struct page *page = page_new();

    page_begin_line(page, LINE_LABEL, 0);
    page_addf(page, STYLE_BOLD, "Before: %s", event);
    page_pad(page, layout->left_width);
    page_add(page, STYLE_DIM, " │ ");
    page_addf(page, STYLE_BOLD, "After: %s", event);
    return page;
}

void comparison_describe(const struct comparison *comparison, GStrvBuilder *lines)
{
    const struct annotation *before = comparison->sides[BEFORE], *after = comparison->sides[AFTER];

    header_add(lines, "Symbol: %s in %s → %s", after->symbol, before->object, after->object);
    for (guint i = 0; i < after->columns->len; i++) {
        const struct event_column *from = annotation_column(before, i),
                                  *to = annotation_column(after, i);
        g_autofree char *change = change_text(to, from->own.period, to->own.period);
        header_add(lines, "Change: %s, %" PRIu64 " → %" PRIu64 " samples", change,
                   from->own.samples, to->own.samples);
    }
    for (enum side side = 0; side < N_SIDES; side++)
        for (guint i = 0; i < comparison->sides[side]->notes->len; i++)
            header_add(lines, "%s: %s", side == BEFORE ? "Before" : "After",
                       (const char *)comparison->sides[side]->notes->pdata[i]);
}
