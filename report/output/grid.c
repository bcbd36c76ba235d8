#include "report/output/grid.h"

#include "report/output/width.h"

/* One long C++ name must not push every row's later columns off the screen. */
#define PADDED_WIDTH_MAX 48

struct grid_column {
    const char *title;
    int width;
    gboolean right;
};

struct grid_row {
    enum style style;
    double heat;
};

struct grid {
    GArray *columns;  /* struct grid_column */
    GArray *rows;     /* struct grid_row */
    GPtrArray *cells; /* char *, row after row */
};

struct grid *grid_new(void)
{
    struct grid *grid = g_new(struct grid, 1);

    grid->columns = g_array_new(FALSE, FALSE, sizeof(struct grid_column));
    grid->rows = g_array_new(FALSE, FALSE, sizeof(struct grid_row));
    grid->cells = g_ptr_array_new_with_free_func(g_free);
    return grid;
}

void grid_free(struct grid *grid)
{
    g_array_unref(grid->columns);
    g_array_unref(grid->rows);
    g_ptr_array_unref(grid->cells);
    g_free(grid);
}

void grid_row(struct grid *grid, enum style style, double heat)
{
    g_array_append_vals(grid->rows, &(struct grid_row){style, heat}, 1);
}

static void add_cell(struct grid *grid, const char *title, gboolean right, char *text)
{
    if (grid->rows->len == 1) {
        struct grid_column column = {title, text_width(title), right};
        g_array_append_val(grid->columns, column);
    }

    struct grid_column *column =
        &g_array_index(grid->columns, struct grid_column, grid->cells->len % grid->columns->len);
    column->width = MAX(column->width, MIN(text_width(text), PADDED_WIDTH_MAX));
    g_ptr_array_add(grid->cells, text);
}

void grid_left(struct grid *grid, const char *title, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    add_cell(grid, title, FALSE, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void grid_right(struct grid *grid, const char *title, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    add_cell(grid, title, TRUE, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

/* With no `cells`, the titles. */
static char *join(const struct grid *grid, char *const *cells)
{
    GString *line = g_string_new(NULL);

    for (guint i = 0; i < grid->columns->len; i++) {
        const struct grid_column *column = &g_array_index(grid->columns, struct grid_column, i);
        const char *text = cells ? cells[i] : column->title;
        g_string_append(line, "  ");
        if (column->right)
            g_string_append_printf(line, "%*s", column->width, text);
        else
            text_append_padded(line, text, column->width);
    }
    return g_strchomp(g_string_free(line, FALSE));
}

void grid_write_titles(const struct grid *grid, struct page *page)
{
    g_autofree char *text = join(grid, NULL);

    page_add_label(page, STYLE_DIM, "%s", text);
}

void grid_write_rows(const struct grid *grid, struct page *page)
{
    for (size_t i = 0; i < grid->rows->len; i++) {
        const struct grid_row *row = &g_array_index(grid->rows, struct grid_row, i);
        g_autofree char *text = join(grid, (char **)grid->cells->pdata + i * grid->columns->len);
        page_begin_line(page, LINE_ITEM, i)->heat = row->heat;
        page_add(page, row->style, text);
    }
}
