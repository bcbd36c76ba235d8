#include "report/tui/outline.h"

#include "lib/base/text.h"
#include "report/tui/dialog.h"
#include "report/tui/screen.h"

#define INDENT 3
#define MARK_WIDTH 2

struct line {
    guint row;
    guint level; /* in the outline: a line's own are the deeper ones after it */
    int indent;  /* of a branch, in columns */
    gboolean open, leaf;
    GArray *siblings; /* struct branch; NULL on a row's own line */
    guint index;      /* among them */
    struct weight parent;
};

static struct line *line_at(const struct outline *outline, guint index)
{
    return &g_array_index(outline->lines, struct line, index);
}

static const struct branch *branch_of(const struct line *line)
{
    return line->siblings ? &g_array_index(line->siblings, struct branch, line->index) : NULL;
}

/* A branch with all its parent's weight only carries the chain on, and has no figure of its own. */
static gboolean carries_on(const struct line *line)
{
    return line->siblings && weight_is_zero(weight_less(line->parent, branch_of(line)->weight));
}

static void line_clear(gpointer line)
{
    g_clear_pointer(&((struct line *)line)->siblings, g_array_unref);
}

/* These two push lines onto a stack, so the last comes first. */
static void push_rows(const struct outline *outline, guint first, guint depth, GArray *stack)
{
    const struct sheet *sheet = outline->sheet;
    guint end = first;
    while (end < sheet->rows->len && sheet_row(sheet, end)->depth >= depth)
        end++;
    while (end-- > first) {
        const struct sheet_row *row = sheet_row(sheet, end);
        struct line line = {end, depth, .leaf = !outline->graph && sheet_is_leaf(sheet, row)};
        if (row->depth == depth && outline->matches[end])
            g_array_append_val(stack, line);
    }
}

static void push_branches(const struct outline *outline, const struct line *line, GArray *stack)
{
    const struct call_graph *graph = outline->graph;
    const struct sheet_row *row = sheet_row(outline->sheet, line->row);
    const struct branch *branch = branch_of(line);
    enum graph_order order = outline->orders ? outline->orders[line->row] : graph->options.order;
    g_autoptr(GArray) branches = branch ? graph_expand(graph->graph, row->id, branch, 0, NULL)
                                        : graph_roots(graph->graph, row->id, order, 0);
    for (guint i = branches->len; i--;) {
        struct line child = {
            .row = line->row,
            .level = line->level + 1,
            .siblings = g_array_ref(branches),
            .index = i,
            .parent = branch ? branch->weight : graph_whole(graph->graph, row->id),
        };
        if (branch)
            child.indent = line->indent + (carries_on(line) && carries_on(&child) ? 0 : INDENT);
        else
            child.indent = (int)(row->depth + 1) * INDENT;
        g_array_append_val(stack, child);
    }
}

static void push_children(const struct outline *outline, struct line *line, GArray *stack)
{
    const struct sheet_row *row = sheet_row(outline->sheet, line->row);
    guint before = stack->len;
    if (!sheet_is_leaf(outline->sheet, row))
        push_rows(outline, line->row + 1, row->depth + 1, stack);
    else if (outline->graph)
        push_branches(outline, line, stack);
    line->open = stack->len > before;
    line->leaf = !line->open;
}

enum reach {
    REACH_CHAINS, /* open only what merely carries a chain on */
    REACH_ROWS,
    REACH_ALL,
};

static gboolean should_open(const struct outline *outline, const struct line *line,
                            enum reach reach)
{
    const struct sheet_row *row = sheet_row(outline->sheet, line->row);
    if (!sheet_is_leaf(outline->sheet, row))
        return reach >= REACH_ROWS;
    if (!outline->graph || reach != REACH_ALL)
        return carries_on(line);
    struct weight weight =
        line->siblings ? branch_of(line)->weight : graph_whole(outline->graph->graph, row->id);
    return percent_of(weight.period, outline->graph->base_period) >=
           outline->graph->options.threshold;
}

/* Moves the lines on `stack`, and those that they open into, to the outline at `place`. */
static void insert_lines(struct outline *outline, guint place, GArray *stack, enum reach reach)
{
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(struct line));
    while (stack->len) {
        struct line line = g_array_index(stack, struct line, stack->len - 1);
        g_array_set_size(stack, stack->len - 1);
        if (should_open(outline, &line, reach))
            push_children(outline, &line, stack);
        g_array_append_val(lines, line);
    }
    g_array_insert_vals(outline->lines, place, lines->data, lines->len);
}

static void collapse(struct outline *outline, guint index)
{
    guint end = index + 1;
    while (end < outline->lines->len &&
           line_at(outline, end)->level > line_at(outline, index)->level)
        end++;
    g_array_remove_range(outline->lines, index + 1, end - index - 1);
    line_at(outline, index)->open = FALSE;
}

static void expand(struct outline *outline, guint index, enum reach reach)
{
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(struct line));
    collapse(outline, index);
    push_children(outline, line_at(outline, index), stack);
    insert_lines(outline, index + 1, stack, reach);
}

/* Starts again from the top rows, with the cursor on the one that it was in. */
static void rebuild(struct outline *outline, enum reach reach)
{
    guint row = outline_row(outline) ? line_at(outline, outline->list.cursor)->row : 0;
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(struct line));
    g_array_set_size(outline->lines, 0);
    push_rows(outline, 0, 0, stack);
    insert_lines(outline, 0, stack, reach);
    outline->list.cursor = 0;
    for (guint i = 0; i < outline->lines->len && line_at(outline, i)->row <= row; i++) {
        if (!line_at(outline, i)->siblings)
            outline->list.cursor = (int)i;
    }
}

static gboolean row_holds(const struct sheet *sheet, const struct sheet_row *row, const char *text)
{
    for (guint i = sheet->n_figures; i < sheet->columns->len && row->cells[i].text; i++) {
        if (strcasestr(row->cells[i].text, text))
            return TRUE;
    }
    return FALSE;
}

/* A row has the keys of those above it, so a match keeps all beneath it, and also those above. */
static void apply_search(struct outline *outline)
{
    const struct sheet *sheet = outline->sheet;
    outline->matches = g_realloc(outline->matches, sheet->rows->len + 1);
    guint wanted_above = 0;
    for (guint i = sheet->rows->len; i--;) {
        const struct sheet_row *row = sheet_row(sheet, i);
        outline->matches[i] =
            !outline->search || row->depth < wanted_above || row_holds(sheet, row, outline->search);
        if (outline->matches[i])
            wanted_above = row->depth;
    }
    rebuild(outline, outline->search ? REACH_ROWS : REACH_CHAINS);
}

void outline_show(struct outline *outline, const struct sheet *sheet,
                  const struct call_graph *graph)
{
    if (!outline->lines) {
        outline->lines = g_array_new(FALSE, FALSE, sizeof(struct line));
        g_array_set_clear_func(outline->lines, line_clear);
    }
    g_array_set_size(outline->lines, 0);
    g_clear_pointer(&outline->layout, layout_free);
    outline->sheet = sheet;
    outline->graph = graph;
    outline->list = (struct tui_list){};
    apply_search(outline);
}

void outline_clear(struct outline *outline)
{
    g_clear_pointer(&outline->lines, g_array_unref);
    g_clear_pointer(&outline->layout, layout_free);
    g_free(outline->matches);
    g_free(outline->search);
}

void outline_expand_top(struct outline *outline)
{
    for (guint index = outline->lines->len; index--;)
        expand(outline, index, REACH_CHAINS);
}

struct pen {
    int y, x;
    gboolean selected;
};

static void draw_stretch(enum style style, const char *text, gpointer data)
{
    struct pen *pen = data;
    pen->x = tui_text(pen->y, pen->x, pen->selected ? STYLE_SELECTED : style, text);
}

static void draw_line(struct outline *outline, const struct line *line, struct pen pen)
{
    if (pen.selected)
        tui_line(pen.y, STYLE_SELECTED, "");
    gboolean plain = line->leaf || (line->open && carries_on(line));
    pen.x += line->indent;
    draw_stretch(STYLE_PLAIN, plain ? "  " : line->open ? "- " : "+ ", &pen);
    const struct branch *branch = branch_of(line);
    if (!branch) {
        layout_row(outline->layout, sheet_row(outline->sheet, line->row), draw_stretch, &pen);
        return;
    }
    if (!carries_on(line)) {
        g_autoptr(GString) figure = g_string_new(NULL);
        call_graph_append_value(outline->graph, branch->weight, line->parent, figure);
        double percent = percent_of(branch->weight.period, outline->graph->base_period);
        draw_stretch(style_of_percent(percent), g_string_append_c(figure, ' ')->str, &pen);
    }
    draw_stretch(STYLE_PLAIN, branch->name, &pen);
}

void outline_draw(struct outline *outline, int top, int height)
{
    if (!outline->layout || outline->layout_width != COLS) {
        g_clear_pointer(&outline->layout, layout_free);
        outline->layout = layout_new(outline->sheet, COLS);
        outline->layout_width = COLS;
    }
    struct tui_list *list = &outline->list;
    tui_list_fit(list, (int)outline->lines->len, height - 1);
    int end =
        tui_text(top, MARK_WIDTH - list->left, STYLE_BOLD, layout_titles(outline->layout, FALSE));
    if (outline->search)
        tui_text(top, tui_text(top, end, STYLE_MARKED, "  /"), STYLE_MARKED, outline->search);
    if (!list->count)
        tui_text(top + 1, MARK_WIDTH, STYLE_DIM, "No rows. `i` tells what the data covers.");
    for (int i = list->top; i < MIN(list->count, list->top + list->height); i++)
        draw_line(outline, line_at(outline, i),
                  (struct pen){top + 1 + i - list->top, -list->left, i == list->cursor});
}

static void set_search(struct outline *outline, const char *typed)
{
    g_free(outline->search);
    outline->search = *typed ? text_printable(typed) : NULL;
    apply_search(outline);
}

gboolean outline_key(struct outline *outline, int key)
{
    guint cursor = outline->list.cursor;
    gboolean toggle = key == KEY_ENTER || key == '+';
    if ((toggle || key == 'e') && outline_row(outline)) {
        if (toggle && line_at(outline, cursor)->open)
            collapse(outline, cursor);
        else
            expand(outline, cursor, toggle ? REACH_CHAINS : REACH_ALL);
    } else if (key == 'E' || key == 'C') {
        rebuild(outline, key == 'E' ? REACH_ALL : REACH_CHAINS);
    } else if (key == '/') {
        g_autofree char *typed = tui_prompt("Search: ", NULL);
        if (typed)
            set_search(outline, typed);
    } else if (key == KEY_ESCAPE && outline->search) {
        set_search(outline, "");
    } else if (key == 'i') {
        tui_show_header((char **)outline->sheet->header->pdata);
    } else {
        return tui_help_key(key, outline->help) || tui_list_key(&outline->list, key);
    }
    return TRUE;
}

const struct sheet_row *outline_row(const struct outline *outline)
{
    guint cursor = outline->list.cursor;
    return cursor < outline->lines->len ? sheet_row(outline->sheet, line_at(outline, cursor)->row)
                                        : NULL;
}

frame_id outline_frame(const struct outline *outline)
{
    const struct branch *branch =
        outline_row(outline) ? branch_of(line_at(outline, outline->list.cursor)) : NULL;
    return branch ? branch->frame : 0;
}
