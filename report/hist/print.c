#include "report/hist/print.h"

#include "report/hist/layout.h"
#include "report/output/json.h"
#include "report/output/record.h"

#include <stdio.h>

static void print_stretch(enum style style, const char *text, gpointer)
{
    if (style == STYLE_PLAIN)
        fputs(text, stdout);
    else
        output_styled(style, "%s", text);
}

static void print_text(const struct sheet *sheet, const struct call_graph *graph, gboolean quiet)
{
    g_autoptr(layout) layout = layout_new(sheet, 0);
    if (!quiet) {
        output_print_header((char **)sheet->header->pdata);
        g_autofree char *titles = g_strdup(layout_titles(layout, FALSE));
        output_print_header((char *[]){titles, (char *)layout_titles(layout, TRUE), NULL});
    }
    for (guint i = 0; i < sheet->rows->len && !ferror(stdout); i++) {
        const struct sheet_row *row = sheet_row(sheet, i);
        fputs("  ", stdout);
        layout_row(layout, row, print_stretch, NULL);
        putchar('\n');
        if (graph && sheet_is_leaf(sheet, row))
            call_graph_print(graph, row->id);
    }
}

static void print_cell(struct record *record, const struct column *column, const struct cell *cell)
{
    if (column->kind == COLUMN_COUNT)
        record_count(record, column->name, cell->count);
    else if (column->kind == COLUMN_FLAG)
        record_flag(record, column->name, cell->count != 0);
    else if (column->kind != COLUMN_KEY)
        record_real(record, column->name, cell->real);
    else if (cell->text || record->form != RECORD_JSON)
        record_text(record, column->name, cell->text);
}

static void print_json(const struct sheet *sheet, const struct call_graph *graph)
{
    json_t *head = json_copy(sheet->summary);
    json_object_set_new(head, "header", json_strings((char **)sheet->header->pdata));
    putchar('{');
    json_print_members(head);
    fputs(", \"rows\": [\n", stdout);

    for (guint i = 0; i < sheet->rows->len; i++) {
        const struct sheet_row *row = sheet_row(sheet, i);
        const struct sheet_row *next = i + 1 < sheet->rows->len ? row + 1 : NULL;
        struct record record = {.form = RECORD_JSON};
        for (guint place = 0; place < sheet->columns->len; place++) {
            guint column = (sheet->n_figures + place) % sheet->columns->len; /* keys first */
            print_cell(&record, sheet_column(sheet, column), &row->cells[column]);
        }
        gboolean leaf = sheet_is_leaf(sheet, row);
        if (!leaf) {
            record_member(&record, "rows");
            putchar('[');
        } else if (graph) {
            record_member(&record, "chains");
            call_graph_print_json(graph, row->id);
        }
        guint open_levels = row->depth + !leaf, next_depth = next ? next->depth : 0;
        if (leaf)
            record_end(&record);
        for (; open_levels > next_depth; open_levels--)
            fputs("]}", stdout);
        fputs(next && next_depth <= row->depth ? ",\n" : "\n", stdout);
    }
    puts("]}");
}

static void print_csv_line(const struct sheet *sheet, const struct sheet_row *row,
                           enum record_form form)
{
    struct record record = {.form = form};
    if (sheet->hierarchy)
        record_count(&record, "level", row->depth);
    for (guint i = 0; i < sheet->columns->len; i++)
        print_cell(&record, sheet_column(sheet, i), &row->cells[i]);
    record_end(&record);
}

static void print_csv(const struct sheet *sheet, gboolean quiet)
{
    if (!quiet)
        output_print_notes((char **)sheet->header->pdata);
    g_autofree struct cell *blank = g_new0(struct cell, sheet->columns->len);
    print_csv_line(sheet, &(struct sheet_row){.cells = blank}, RECORD_CSV_TITLES);
    for (guint i = 0; i < sheet->rows->len; i++)
        print_csv_line(sheet, sheet_row(sheet, i), RECORD_CSV);
}

void sheet_print(const struct sheet *sheet, const struct call_graph *graph,
                 const struct output *output, gboolean quiet)
{
    output_begin(output);
    if (output->format == FORMAT_JSON)
        print_json(sheet, graph);
    else if (output->format == FORMAT_CSV)
        print_csv(sheet, quiet);
    else
        print_text(sheet, graph, quiet);
}
