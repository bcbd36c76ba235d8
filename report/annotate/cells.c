#include "report/annotate/cells.h"

#include "lib/base/units.h"
#include "report/output/width.h"

#include <inttypes.h>

#define PERCENT_WIDTH 6
#define MAX_NAME_WIDTH 11
#define MNEMONIC_WIDTH 8
#define BYTES_SHOWN 8

struct view view_of(const struct annotation *annotation, const struct annotate_options *options)
{
    return (struct view){annotation, options, 0, annotation->columns->len};
}

void view_cycle_columns(struct view *view)
{
    guint count = view->annotation->columns->len;
    guint next = view->end_column - view->first_column > 1 ? 0 : view->end_column;

    view->first_column = next < count ? next : 0;
    view->end_column = next < count ? next + 1 : count;
}

double view_percent(const struct view *view, const struct weight *weights, guint index)
{
    const struct event_column *column = annotation_column(view->annotation, index);
    const struct weight *whole = view->options->global ? &column->total : &column->own;

    if (view->options->by_samples || !whole->period)
        return percent_of(weights[index].samples, whole->samples);
    return percent_of(weights[index].period, whole->period);
}

double view_highest_percent(const struct view *view, const struct weight *weights)
{
    double highest = 0;

    for (guint i = view->first_column; i < view->end_column; i++)
        highest = MAX(highest, view_percent(view, weights, i));
    return highest;
}

double view_heat(const struct view *view, const struct weight *weights)
{
    for (guint i = view->first_column; i < view->end_column; i++)
        if (!weight_is_zero(annotation_column(view->annotation, i)->own))
            return view_percent(view, weights, i);
    return 0;
}

static int digits(uint64_t number, unsigned base)
{
    int count = 1;

    while (number /= base)
        count++;
    return count;
}

static int column_width(const struct view *view, guint index)
{
    const struct event_column *column = annotation_column(view->annotation, index);
    const struct annotate_options *options = view->options;
    int width = (options->show_samples ? digits(column->own.samples, 10) : 0) +
                (options->show_period ? digits(column->own.period, 10) + options->show_samples : 0);

    return MAX(MAX(width, PERCENT_WIDTH), MIN(text_width(column->name), MAX_NAME_WIDTH));
}

void cells_add_names(struct page *page, const struct view *view)
{
    for (guint i = view->first_column; i < view->end_column; i++) {
        const char *name = annotation_column(view->annotation, i)->name;
        int end = page->width + 1 + column_width(view, i);
        page_pad(page, MAX(page->width + 1, end - text_width(name)));
        page_add(page, STYLE_BOLD, name);
        page_cut(page, end);
    }
}

static void add_weight(struct page *page, const struct view *view, const struct weight *weights,
                       guint column)
{
    const struct annotate_options *options = view->options;
    const struct weight *weight = &weights[column];
    double percent = view_percent(view, weights, column);
    enum style style = weight_is_zero(*weight) ? STYLE_DIM : style_of_percent(percent);
    int width = 1 + column_width(view, column);

    if (options->show_samples && options->show_period) {
        int period_width = 1 + digits(annotation_column(view->annotation, column)->own.period, 10);
        page_addf(page, style, "%*" PRIu64 "%*" PRIu64, width - period_width, weight->samples,
                  period_width, weight->period);
    } else if (options->show_samples || options->show_period) {
        page_addf(page, style, "%*" PRIu64, width,
                  options->show_samples ? weight->samples : weight->period);
    } else {
        page_addf(page, style, "%*.2f", width, percent);
    }
}

void cells_add_weights(struct page *page, const struct view *view, const struct weight *weights)
{
    gboolean any = FALSE;
    int end = page->width;

    for (guint i = view->first_column; i < view->end_column; i++) {
        any |= weights && !weight_is_zero(weights[i]);
        end += 1 + column_width(view, i);
    }
    for (guint i = view->first_column; any && i < view->end_column; i++)
        add_weight(page, view, weights, i);
    page_pad(page, end);
}

static void add_address(struct page *page, const struct view *view,
                        const struct instruction *instruction)
{
    const GArray *parts = view->annotation->code->parts;
    /* A kernel's addresses would fill a fifth of the screen. Its own messages give offsets too. */
    gboolean relative = instruction->address > UINT32_MAX && !view->options->raw;
    uint64_t highest = 0, start = g_array_index(parts, struct code_part, instruction->part).address;

    for (guint i = 0; i < parts->len; i++) {
        const struct code_part *part = &g_array_index(parts, struct code_part, i);
        highest = MAX(highest, (relative ? 0 : part->address) + g_bytes_get_size(part->bytes));
    }
    page_addf(page, STYLE_DIM, relative ? " +%0*" PRIx64 " " : " %*" PRIx64 " ",
              digits(highest, 16), instruction->address - (relative ? start : 0));
}

static void add_raw(struct page *page, const struct instruction *instruction, enum style style)
{
    g_autofree char *text = instruction_text(instruction);
    int end = page->width + 3 * BYTES_SHOWN;

    for (unsigned i = 0; i < instruction->length; i++)
        page_addf(page, STYLE_DIM, " %02x", instruction->bytes[i]);
    page_pad(page, end);
    page_addf(page, style, " %s", text);
}

static void add_operands(struct page *page, const struct annotation *annotation,
                         const struct instruction *instruction, enum style style)
{
    if (instruction->jumps_to != NO_INSTRUCTION) {
        page_addf(page, STYLE_ACCENT, "L%u",
                  annotation_at(annotation, instruction->jumps_to)->label);
    } else if (instruction->target && instruction->name) {
        page_add(page, STYLE_ACCENT, instruction->name);
    } else {
        page_add(page, style, instruction->operands);
        if (instruction->name)
            page_addf(page, STYLE_ACCENT, "  # %s", instruction->name);
        else if (instruction->reference)
            page_addf(page, STYLE_DIM, "  # %#" PRIx64, instruction->reference);
    }
}

void cells_add_instruction(struct page *page, const struct view *view, guint index)
{
    const struct annotation *annotation = view->annotation;
    const struct instruction *instruction = annotation_at(annotation, index);
    double percent = view_highest_percent(view, annotation_weights(annotation, index));
    enum style style = instruction->marked ? STYLE_MARKED : style_of_percent(percent);

    add_address(page, view, instruction);
    if (view->options->raw) {
        add_raw(page, instruction, style);
        return;
    }
    int start = page->width + (annotation->n_labels ? digits(annotation->n_labels, 10) + 3 : 1);
    if (instruction->label)
        page_addf(page, STYLE_ACCENT, "L%u:", instruction->label);
    page_pad(page, start);
    if (!instruction->mnemonic || !*instruction->operands) {
        g_autofree char *text = instruction_text(instruction);
        page_add(page, style, text);
        return;
    }
    page_addf(page, style, "%-*s ", MNEMONIC_WIDTH - 1, instruction->mnemonic);
    add_operands(page, annotation, instruction, style);
}

void cells_add_source(struct page *page, const struct place *place, gboolean numbered,
                      const char *text)
{
    if (place_flag(place) != ' ')
        page_addf(page, STYLE_MARKED, "%c ", place_flag(place));
    else if (numbered)
        page_add(page, STYLE_DIM, ": ");
    page_add(page, STYLE_BOLD, text);
}

char *place_text(const struct place *place)
{
    char *text = place->source ? source_file_line(place->source, place->line) : NULL;

    return text ? g_strchug(text) : NULL;
}

char place_flag(const struct place *place)
{
    enum source_state state = place->source ? place->source->state : SOURCE_FOUND;

    return state == SOURCE_CHANGED ? '!' : state == SOURCE_NEWER ? '?' : ' ';
}

char *place_describe(const struct place *place, int columns)
{
    if (!place)
        return g_strdup("No source line");
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s:%u", place->path, place->line);
    /* The end of a long path says more than its start. */
    int excess = text_width(text->str) - columns;
    if (excess > 0)
        g_string_prepend(
            g_string_erase(text, 0, text_skip_columns(text->str, excess + 2) - text->str), "…");
    g_string_append_printf(text, "  %s", place->function);
    while ((place = place->inlined_at))
        g_string_append_printf(text, " ← %s:%u", place->file, place->line);
    return g_string_free(text, FALSE);
}

char *period_format(enum event_unit unit, uint64_t period)
{
    return unit == UNIT_NANOSECONDS && period ? duration_format(period)
                                              : g_strdup_printf("%" PRIu64, period);
}
