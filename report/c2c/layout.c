#include "report/c2c/layout.h"

#include "report/c2c/bytes.h"
#include "report/input/weight.h"
#include "report/output/grid.h"

#include <inttypes.h>

#define DATA_SYMBOLS_MAX 3
/* A verdict that rests on less of the cost than this also gives the other kind's part. */
#define CLEAR_VERDICT_PERCENT 90

static char *hardware_totals(const struct c2c *c2c)
{
    GString *text = g_string_new(NULL);
    const struct c2c_column *column = NULL;

    while ((column = c2c_column_next(column, c2c->metric, IN_SUMMARY)))
        g_string_append_printf(text, "%s%s %" PRIu64, text->len ? ", " : "", column->title,
                               c2c_column_value(column, &c2c->counts));
    return g_string_free(text, FALSE);
}

char *c2c_summary(const struct c2c *c2c)
{
    return g_strdup_printf("Contended lines: %u (%u shown), with %.2f%% of all %s",
                           c2c->n_contended, c2c->lines->len, percent_of(c2c->cost, c2c->whole),
                           c2c->metric == METRIC_ESTIMATED ? "CPU time"
                                                           : c2c_metric_name(c2c->metric));
}

char **c2c_header(const struct c2c *c2c)
{
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    gboolean estimated = c2c->metric == METRIC_ESTIMATED;
    uint64_t samples = c2c->counts.of[C2C_SAMPLES];
    struct shown_event event = {
        .name = EVENT_MEM,
        .unit = estimated ? UNIT_NANOSECONDS : UNIT_COUNT,
        .total = {.samples = samples,
                  .range_samples = samples,
                  .period = c2c->counts.of[C2C_PERIOD]},
    };
    g_auto(GStrv) profile_lines = profile_header(c2c->profile, &event, 1);
    g_autofree char *summary = c2c_summary(c2c);

    g_strv_builder_addv(lines, (const char **)profile_lines);
    if (estimated) {
        g_strv_builder_add(lines, "Source: estimated from timer samples, not counted by hardware");
    } else {
        g_autofree char *totals = hardware_totals(c2c);
        header_add(lines, "Source: hardware; %s", totals);
    }
    if (c2c->has_other_source)
        header_add(lines, "The input also has samples for --mem %s",
                   estimated ? "hardware" : "estimated");
    g_strv_builder_add(lines, summary);
    return g_strv_builder_end(lines);
}

static void add_counts(struct grid *grid, const struct c2c *c2c, enum c2c_place place,
                       const struct c2c_counts *counts)
{
    const struct c2c_column *column = NULL;

    while ((column = c2c_column_next(column, c2c->metric, place)))
        grid_right(grid, column->title, "%" PRIu64, c2c_column_value(column, counts));
}

static const char *verdict_of(const struct c2c_line *line)
{
    return c2c_line_is_true_sharing(line) ? "true sharing" : "false sharing";
}

static char *data_symbols_of(const struct c2c_line *line)
{
    GString *text = g_string_new(NULL);
    const char *previous = "";
    unsigned count = 0;

    for (guint i = 0; i < line->rows->len && count <= DATA_SYMBOLS_MAX; i++) {
        const char *name = g_array_index(line->rows, struct c2c_row, i).data_symbol;
        if (g_str_equal(name, previous))
            continue;
        g_string_append_printf(text, "%s%s", count ? ", " : "",
                               count < DATA_SYMBOLS_MAX ? name : "...");
        previous = name;
        count++;
    }
    return g_string_free(text, FALSE);
}

static void add_why_none(struct page *page, const struct c2c *c2c)
{
    if (c2c->n_contended)
        page_add_label(page, STYLE_PLAIN, "No contended cache line reaches --percent-limit.");
    else if (c2c->counts.of[C2C_SAMPLES])
        page_add_label(page, STYLE_PLAIN, "No contended cache lines.");
    else
        page_add_label(
            page, STYLE_PLAIN,
            "No contended cache lines: the selection has no samples of shared memory, or was "
            "recorded with --mem off.");
}

void c2c_write_ranking(struct page *heading, struct page *page, const struct c2c *c2c)
{
    g_autoptr(grid) grid = grid_new();

    if (!c2c->lines->len) {
        add_why_none(page, c2c);
        return;
    }
    for (guint i = 0; i < c2c->lines->len; i++) {
        const struct c2c_line *line = &g_array_index(c2c->lines, struct c2c_line, i);
        g_autofree char *data = data_symbols_of(line);
        grid_row(grid, style_of_percent(line->percent), line->percent);
        grid_right(grid, "Line", "%u", i);
        grid_right(grid, "Cost", "%.2f%%", line->percent);
        grid_left(grid, "Verdict", "%s", verdict_of(line));
        grid_left(grid, "Data", "%s", data);
        add_counts(grid, c2c, IN_LINES, &line->counts);
        grid_right(grid, "Threads", "%u", line->threads);
        grid_right(grid, "CPUs", "%u", line->cpus);
        grid_left(grid, "Address", "0x%" PRIx64, line->address);
        grid_left(grid, "Process", "%u %s", line->pid, line->worst->comm);
    }
    grid_write_titles(grid, heading);
    grid_write_rows(grid, page);
}

static void add_advice(struct page *page, const struct c2c_line *line)
{
    double percent = line->true_percent;

    if (c2c_line_is_true_sharing(line))
        page_add_label(
            page, STYLE_PLAIN,
            "  Threads use the same bytes: split the data by thread, or write it less often.");
    else
        page_add_label(page, STYLE_PLAIN,
                       "  Threads use different bytes: move them to separate %d-byte lines.",
                       CACHE_LINE);
    if (MAX(percent, 100 - percent) < CLEAR_VERDICT_PERCENT)
        page_add_label(page, STYLE_PLAIN, "  %.0f%% of the cost is true sharing, and %.0f%% false.",
                       percent, 100 - percent);
}

static void add_rows(struct page *page, const struct c2c *c2c, const struct c2c_line *line)
{
    g_autoptr(grid) grid = grid_new();

    for (guint i = 0; i < line->rows->len; i++) {
        const struct c2c_row *row = &g_array_index(line->rows, struct c2c_row, i);
        double percent = percent_of(row->cost, line->cost);
        grid_row(grid, style_of_percent(percent), percent);
        grid_right(grid, "Share", "%.2f%%", percent);
        grid_right(grid, "Offset", "0x%02x", row->offset);
        grid_left(grid, "Op", "%s",
                  row->first->op & ACCESS_LOCKED ? "locked" : c2c_op_name(row->first->op));
        add_counts(grid, c2c, IN_ROWS, &row->counts);
        grid_right(grid, "Thread", "%u", row->tid);
        grid_right(grid, "CPUs", "%u", row->cpus);
        grid_left(grid, "Data", "%s", row->data);
        grid_right(grid, "Code", "0x%" PRIx64, row->code_address);
        grid_left(grid, "Function", "%s", row->symbol);
        grid_left(grid, "Source", "%s", *row->srcline ? row->srcline : row->dso);
    }
    grid_write_titles(grid, page);
    grid_write_rows(grid, page);
}

void c2c_write_detail(struct page *page, const struct c2c *c2c, const struct c2c_line *line)
{
    g_autofree char *data = data_symbols_of(line);

    page_add_label(page, STYLE_BOLD, "Line %td: %s of %s at 0x%" PRIx64 " in process %u%s%s",
                   line - (const struct c2c_line *)c2c->lines->data, verdict_of(line), data,
                   line->address, line->pid, *line->host ? " on " : "", line->host);
    add_advice(page, line);
    page_begin_line(page, LINE_LABEL, 0);
    c2c_write_bytes(page, line);
    page_begin_line(page, LINE_LABEL, 0);
    add_rows(page, c2c, line);
}
