#include "report/tui/function.h"

#include "report/annotate/annotate.h"
#include "report/tui/dialog.h"
#include "report/tui/outline.h"
#include "report/tui/screen.h"

static const char help[] =
    OUTLINE_TREE_HELP "c            callers and callees of the function under the cursor\n"
                      "a            annotate it\n" OUTLINE_HELP;

static const enum graph_order orders[] = {ORDER_CALLEE, ORDER_CALLEES_ONLY};

/* An inlined function has no code of its own: it is seen in one that it was inlined into. */
static function_id holder_of(const struct catalog *catalog, frame_id frame)
{
    function_id function = catalog->frames[frame].function;
    for (stack_id id = catalog->n_stacks;
         function_is_inlined(&catalog->functions[function]) && --id;) {
        const struct stack *stack = &catalog->stacks[id];
        if (stack->frame == frame) {
            frame = catalog->stacks[stack->caller].frame;
            function = catalog->frames[frame].function;
        }
    }
    return function;
}

void function_annotate(const struct session *session, frame_id frame)
{
    struct dataset *dataset = session->dataset;
    function_id function = holder_of(dataset->catalog, frame);
    g_autoptr(selection) selection = session_narrowed(session);
    annotate_browse(
        selection, profile_function_name(dataset->profile, function),
        profile_object_name(dataset->profile, dataset->catalog->functions[function].object),
        dataset_event(dataset, 0)->name, &dataset->options.code);
}

/* Two rows, both the function's: one opens upwards and one downwards. */
static struct sheet *calls_sheet(const struct session *session, struct hist *hist, row_id row)
{
    struct sheet *sheet = sheet_new();
    const struct sort_key *symbol = sort_key_named("symbol");
    for (char **line = (char **)session->report->sheet->header->pdata; *line; line++)
        sheet_add_header(sheet, "%s", *line);
    sheet_add_column(sheet, COLUMN_PERCENT, "children_percent", "Children");
    sheet_add_column(sheet, COLUMN_PERCENT, "self_percent", "Self");
    sheet_add_column(sheet, COLUMN_KEY, symbol->name, symbol->title);
    for (guint i = 0; i < G_N_ELEMENTS(orders); i++) {
        struct cell *cells = sheet_add_row(sheet, 0, row);
        uint64_t base = session->report->graph.base_period;
        cells[0].real = percent_of(hist_sum(hist, 0, row)->children.period, base);
        cells[1].real = percent_of(hist_sum(hist, 0, row)->self.period, base);
        cells[2].text = sort_key_text(symbol, hist->dataset, hist_row(hist, row)->point);
        cells[2].tag = orders[i] == ORDER_CALLEE ? "Callers of " : "Callees of ";
    }
    return sheet;
}

static row_id row_of(struct hist *hist, frame_id frame)
{
    uint32_t code = grouper_code(&hist->grouper, frame);
    row_id row = hist->rows.count - 1;
    while (row && hist_row(hist, row)->code != code)
        row--;
    return row;
}

static void browse_calls(const struct session *session, struct hist *hist,
                         const struct call_graph *graph, frame_id frame)
{
    g_autoptr(sheet) sheet = calls_sheet(session, hist, row_of(hist, frame));
    struct outline outline = {.help = help, .orders = orders};
    outline_show(&outline, sheet, graph);
    outline_expand_top(&outline);
    for (int key = 0; key != 'q' && key != KEY_ESCAPE;) {
        erase();
        tui_line(0, STYLE_BAR, "Callers and callees");
        outline_draw(&outline, 1, LINES - 2);
        tui_line(LINES - 1, STYLE_BAR,
                 "Enter expand  c callers and callees  a annotate  ? help  q back");
        key = tui_key();
        if (outline_key(&outline, key))
            key = 0;
        else if (key == 'a')
            function_annotate(session, outline_frame(&outline) ?: frame);
        else if (key == 'c' && outline_frame(&outline))
            browse_calls(session, hist, graph, outline_frame(&outline));
    }
    outline_clear(&outline);
}

void function_show_calls(const struct session *session, frame_id frame)
{
    const struct sort_key *symbol = sort_key_named("symbol");
    g_autoptr(hist) hist = session_hist(session, symbol, NULL, TRUE, TRUE);
    if (!row_of(hist, frame))
        return;
    g_autoptr(graph) graph = graph_new(hist, symbol);
    struct call_graph calls = session->report->graph;
    calls.graph = graph;
    browse_calls(session, hist, &calls, frame);
}
