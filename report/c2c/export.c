#include "report/c2c/export.h"

#include "report/output/json.h"
#include "report/output/record.h"

#include <stdio.h>

static const char *source_of(const struct c2c *c2c)
{
    return c2c->metric == METRIC_ESTIMATED ? "estimated" : "hardware";
}

static void add_counts(struct record *record, const struct c2c *c2c,
                       const struct c2c_counts *counts)
{
    const struct c2c_column *column = NULL;

    while ((column = c2c_column_next(column, c2c->metric, IN_EXPORTS)))
        record_count(record, column->key, c2c_column_value(column, counts));
}

static void add_line(struct record *record, const struct c2c_line *line, const char *data_symbol)
{
    record_address(record, "address", line->address);
    record_text(record, "data_symbol", data_symbol);
    record_text(record, "kind", c2c_line_is_true_sharing(line) ? "true-sharing" : "false-sharing");
    record_real(record, "percent", line->percent);
    record_real(record, "true_sharing_percent", line->true_percent);
    record_text(record, "host", line->host);
    record_count(record, "pid", line->pid);
}

static void add_row(struct record *record, const struct c2c *c2c, const struct c2c_row *row)
{
    record_count(record, "offset", row->offset);
    record_count(record, "size", row->first->size);
    record_text(record, "op", c2c_op_name(row->first->op));
    record_flag(record, "locked", row->first->op & ACCESS_LOCKED);
    record_count(record, "tid", row->tid);
    record_text(record, "comm", row->comm);
    record_count(record, "cpus", row->cpus);
    record_address(record, "code_address", row->code_address);
    record_text(record, "symbol", row->symbol);
    record_text(record, "dso", row->dso);
    record_text(record, "srcline", row->srcline);
    record_text(record, "data", row->data);
    add_counts(record, c2c, &row->counts);
}

static void print_json_line(const struct c2c *c2c, const struct c2c_line *line)
{
    struct record record = {.form = RECORD_JSON}, access = record;

    add_line(&record, line, line->worst->data_symbol);
    record_count(&record, "threads", line->threads);
    record_count(&record, "cpus", line->cpus);
    add_counts(&record, c2c, &line->counts);
    record_member(&record, "accesses");
    putchar('[');
    for (guint i = 0; i < line->rows->len; i++) {
        fputs(i ? ", " : "", stdout);
        add_row(&access, c2c, &g_array_index(line->rows, struct c2c_row, i));
        record_end(&access);
    }
    putchar(']');
    record_end(&record);
}

void c2c_print_json(const struct c2c *c2c, char **header)
{
    struct record document = {.form = RECORD_JSON}, summary = document;

    record_text(&document, "source", source_of(c2c));
    record_member(&document, "header");
    json_print_value(json_strings(header));
    record_member(&document, "summary");
    add_counts(&summary, c2c, &c2c->counts);
    record_end(&summary);
    record_member(&document, "lines");
    putchar('[');
    for (guint i = 0; i < c2c->lines->len; i++) {
        fputs(i ? ",\n" : "\n", stdout);
        print_json_line(c2c, &g_array_index(c2c->lines, struct c2c_line, i));
    }
    puts("]}");
}

static void print_csv_row(enum record_form form, const struct c2c *c2c, guint rank,
                          const struct c2c_line *line, const struct c2c_row *row)
{
    struct record record = {.form = form};

    record_count(&record, "line", rank);
    record_text(&record, "source", source_of(c2c));
    add_line(&record, line, row->data_symbol);
    add_row(&record, c2c, row);
    record_end(&record);
}

void c2c_print_csv(const struct c2c *c2c)
{
    print_csv_row(RECORD_CSV_TITLES, c2c, 0, &(struct c2c_line){},
                  &(struct c2c_row){.first = &(struct access){}});
    for (guint rank = 0; rank < c2c->lines->len; rank++) {
        const struct c2c_line *line = &g_array_index(c2c->lines, struct c2c_line, rank);
        for (guint i = 0; i < line->rows->len; i++)
            print_csv_row(RECORD_CSV, c2c, rank, line,
                          &g_array_index(line->rows, struct c2c_row, i));
    }
}
