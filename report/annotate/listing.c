#include "report/annotate/listing.h"

#include "report/annotate/arrows.h"
#include "report/annotate/hot_lines.h"

#include <inttypes.h>

#define CONTEXT 3 /* instructions kept on each side of a hot one */
#define SHORTEST_FOLD 3

struct writer {
    const struct view *view;
    struct page *page;
    struct arrows *arrows;
    const struct place *previous; /* the last one shown */
};

static gboolean *choose_shown(const struct view *view, const gboolean *unfolded)
{
    const struct annotation *annotation = view->annotation;
    guint count = annotation->instructions->len, cold = 0;
    gboolean *shown = g_new0(gboolean, count);

    for (guint i = 0; i < count; i++) {
        shown[i] |= unfolded && unfolded[i];
        if (annotation_at(annotation, i)->marked ||
            view_highest_percent(view, annotation_weights(annotation, i)) >=
                view->options->percent_limit)
            for (guint near = i - MIN(i, CONTEXT); near < MIN(i + CONTEXT + 1, count); near++)
                shown[near] = TRUE;
    }
    for (guint i = 0; i <= count; i++) {
        if (i < count && !shown[i]) {
            cold++;
            continue;
        }
        for (guint back = 1; cold < SHORTEST_FOLD && back <= cold; back++)
            shown[i - back] = TRUE;
        cold = 0;
    }
    return shown;
}

static void begin_above(struct writer *writer, enum line_kind kind, guint instruction,
                        const struct weight *weights)
{
    page_begin_line(writer->page, kind, instruction);
    cells_add_weights(writer->page, writer->view, weights);
    page_addf(writer->page, STYLE_DIM, " │%s ", arrows_above(writer->arrows, instruction));
}

/* Returns the first instruction after the fold. It keeps its counts, so that columns add up. */
static guint write_fold(struct writer *writer, guint first, const gboolean *shown)
{
    const struct annotation *annotation = writer->view->annotation;
    g_autofree struct weight *sums = g_new0(struct weight, annotation->columns->len);
    guint end = first;

    while (end < annotation->instructions->len && !shown[end] &&
           annotation_at(annotation, end)->part == annotation_at(annotation, first)->part)
        annotation_add_weights(annotation, end++, sums);
    begin_above(writer, LINE_FOLD, first, sums);
    page_addf(writer->page, STYLE_DIM, "… %u instruction%s folded", end - first,
              end - first == 1 ? "" : "s");
    writer->previous = NULL;
    return end;
}

static void add_inline_origin(struct page *page, const struct place *place, gboolean with_file,
                              gboolean with_line)
{
    const struct place *call = place_outermost(place);

    if (call == place)
        return;
    page_addf(page, STYLE_DIM, "  // %s", place->function);
    if (with_file)
        page_addf(page, STYLE_DIM, " in %s", place->file);
    page_add(page, STYLE_DIM, ", inlined");
    if (with_line)
        page_addf(page, STYLE_DIM, " at %s:%u", call->file, call->line);
}

static gboolean line_jumps(const struct place *previous, const struct place *place)
{
    return !previous || previous->path != place->path || place->line - previous->line > 1;
}

static void write_place(struct writer *writer, guint instruction, const struct place *place)
{
    const struct annotate_options *options = writer->view->options;
    g_autofree char *text = options->no_source ? NULL : place_text(place);
    gboolean numbered = options->location != LOCATION_NONE;
    gboolean named = options->location == LOCATION_FULL && line_jumps(writer->previous, place);
    struct page *page = writer->page;

    writer->previous = place;
    if (named) {
        begin_above(writer, LINE_LABEL, instruction, NULL);
        page_addf(page, STYLE_ACCENT, "%s:%u", place->path, place->line);
    }
    if (text) {
        begin_above(writer, LINE_LABEL, instruction, NULL);
        if (numbered)
            page_addf(page, STYLE_DIM, "%u", place->line);
        cells_add_source(page, place, numbered, text);
    } else if (options->location == LOCATION_LINE) {
        begin_above(writer, LINE_LABEL, instruction, NULL);
        page_addf(page, STYLE_DIM, "%s:%u", place->file, place->line);
    } else if (!named) {
        return;
    }
    add_inline_origin(page, place, text != NULL, numbered);
}

static void write_instruction(struct writer *writer, guint index)
{
    const struct annotation *annotation = writer->view->annotation;
    const struct instruction *instruction = annotation_at(annotation, index);
    const struct weight *weights = annotation_weights(annotation, index);

    if (instruction->place && instruction->place->line && instruction->place != writer->previous)
        write_place(writer, index, instruction->place);
    page_begin_line(writer->page, LINE_ITEM, index)->heat = view_heat(writer->view, weights);
    cells_add_weights(writer->page, writer->view, weights);
    page_add(writer->page, STYLE_MARKED, instruction->marked ? "*" : " ");
    page_addf(writer->page, STYLE_DIM, "│%s  ", arrows_beside(writer->arrows, index));
    cells_add_instruction(writer->page, writer->view, index);
}

static void write_summary(struct page *page, const struct view *view)
{
    g_autoptr(GPtrArray) lines = hot_lines_new(view);

    for (guint i = 0; i <= lines->len + 1; i++) {
        const struct hot_line *line = i && i <= lines->len ? lines->pdata[i - 1] : NULL;
        page_begin_line(page, LINE_LINK, line ? line->instruction : 0);
        cells_add_weights(page, view, line ? line->weights : NULL);
        page_add(page, STYLE_DIM, " │");
        if (!i)
            page_add(page, STYLE_BOLD,
                     lines->len ? " Hottest source lines" : " No hot source lines");
        if (!line)
            continue;
        g_autofree char *text = view->options->no_source ? NULL : place_text(line->place);
        page_addf(page, STYLE_ACCENT, " %s:%u",
                  view->options->location == LOCATION_FULL ? line->place->path : line->place->file,
                  line->place->line);
        if (text)
            cells_add_source(page, line->place, TRUE, text);
    }
}

struct page *listing_new(const struct view *view, const gboolean *unfolded)
{
    const struct annotation *annotation = view->annotation;
    g_autofree gboolean *shown = choose_shown(view, unfolded);
    g_autoptr(arrows) arrows = arrows_new(annotation, shown);
    struct writer writer = {view, page_new(), arrows, NULL};

    if (view->options->line_summary)
        write_summary(writer.page, view);
    for (guint i = 0; i < annotation->instructions->len;) {
        guint part = annotation_at(annotation, i)->part;
        if (annotation->code->parts->len > 1 &&
            (!i || annotation_at(annotation, i - 1)->part != part)) {
            begin_above(&writer, LINE_LABEL, i, NULL);
            page_addf(writer.page, STYLE_ACCENT, "%s:", annotation_part_name(annotation, part));
            writer.previous = NULL;
        }
        if (shown[i])
            write_instruction(&writer, i++);
        else
            i = write_fold(&writer, i, shown);
    }
    return writer.page;
}

static const char *measure_name(const struct annotate_options *options)
{
    if (options->show_samples || options->show_period)
        return !options->show_period   ? "samples"
               : options->show_samples ? "samples, period"
                                       : "period";
    if (options->global)
        return options->by_samples ? "% of all samples (global)" : "% of all period (global)";
    return options->by_samples ? "% of the symbol's samples (local)"
                               : "% of the symbol's period (local)";
}

struct page *listing_heading(const struct view *view)
{
    struct page *page = page_new();

    page_begin_line(page, LINE_LABEL, 0);
    cells_add_names(page, view);
    page_addf(page, STYLE_DIM, " │ %s", measure_name(view->options));
    return page;
}

int listing_margin(const struct view *view)
{
    g_autoptr(page) page = page_new();

    page_begin_line(page, LINE_LABEL, 0);
    cells_add_names(page, view);
    return page->width + 1;
}

static void describe_column(const struct view *view, guint index, GString *text)
{
    const struct annotation *annotation = view->annotation;
    const struct event_column *column = annotation_column(annotation, index);
    g_autofree char *period = period_format(column->unit, column->own.period);

    g_string_printf(text, "Column %u: %s, %" PRIu64 " sample%s, period %s, %.2f%% of the event",
                    index - view->first_column + 1, column->name, column->own.samples,
                    column->own.samples == 1 ? "" : "s", period,
                    percent_of(column->own.period, column->total.period));
    if (column->at_calls)
        g_string_append(text, ", at the calls that blocked");
    for (guint part = 1; part < annotation->code->parts->len; part++) {
        uint64_t samples = annotation_part_weight(annotation, part, index).samples;
        if (samples)
            g_string_append_printf(text, "; %" PRIu64 " of them in %s", samples,
                                   annotation_part_name(annotation, part));
    }
}

void listing_describe(const struct view *view, GStrvBuilder *lines)
{
    g_autoptr(GString) text = g_string_new(NULL);

    header_add(lines, "Symbol: %s in %s", view->annotation->symbol, view->annotation->object);
    for (guint i = view->first_column; i < view->end_column; i++) {
        describe_column(view, i, text);
        g_strv_builder_add(lines, text->str);
    }
    for (guint i = 0; i < view->annotation->notes->len; i++)
        g_strv_builder_add(lines, view->annotation->notes->pdata[i]);
}
