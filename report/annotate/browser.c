#include "report/annotate/browser.h"

#include "report/annotate/counts.h"
#include "report/annotate/listing.h"
#include "report/tui/dialog.h"
#include "report/tui/pane.h"
#include "report/tui/screen.h"

static const char help[] =
    "H               the hottest instruction\n"
    "Tab, Shift-Tab  the next and the previous hot, or marked, instruction\n"
    "Enter           follow a call or a jump, or open a fold\n"
    "Backspace       return from a jump\n"
    "e               events: all, then each alone\n"
    "t               percent, period or samples\n"
    "p               percent of the symbol (local) or of the event (global)\n"
    "b               percent of period or of samples\n"
    "L               set the percent limit, below which code is folded\n"
    "s               source text on or off\n"
    "k               locations: line, full or none\n"
    "l               the hottest source lines on or off\n"
    "o               bytes and addresses, or labels and names\n"
    "M               AT&T or Intel syntax\n" PANE_HELP;

/* One function on the screen. Following a call opens another on top. */
struct browser {
    struct annotator *annotator;
    struct annotation *annotation;
    struct annotate_options built_with; /* the options that `annotation` depends on */
    struct view view;
    struct pane pane;
    gboolean *unfolded;
    GArray *jumped_from; /* guint */
    guint mark;
};

static void lay_out(struct browser *browser)
{
    pane_set_page(&browser->pane, listing_new(&browser->view, browser->unfolded));
}

/* Takes `annotation`. The same function again keeps the cursor, and what was unfolded. */
static void set_annotation(struct browser *browser, struct annotation *annotation)
{
    if (!browser->annotation || browser->annotation->function != annotation->function) {
        g_free(browser->unfolded);
        browser->unfolded = g_new0(gboolean, annotation->instructions->len);
        g_array_set_size(browser->jumped_from, 0);
    }
    g_clear_pointer(&browser->annotation, annotation_free);
    browser->view.annotation = browser->annotation = annotation;
    browser->built_with = browser->annotator->options;
    lay_out(browser);
}

static struct annotation *build(struct browser *browser, function_id function)
{
    g_autoptr(GError) error = NULL;

    tui_busy("Reading the code…");
    struct annotation *annotation = annotation_new(browser->annotator, function, &error);
    if (!annotation)
        tui_show("Annotate", error->message);
    return annotation;
}

static void refresh_all(struct browser *browser)
{
    const struct annotate_options *now = &browser->annotator->options, *then = &browser->built_with;
    struct annotation *again = now->syntax != then->syntax || now->no_source != then->no_source
                                   ? build(browser, browser->annotation->function)
                                   : NULL;

    if (again)
        set_annotation(browser, again);
    else
        lay_out(browser);
}

static void go_to(struct browser *browser, guint instruction)
{
    struct pane *pane = &browser->pane;

    if (page_line_at(pane->page, pane_line_of(pane, instruction))->kind == LINE_FOLD) {
        browser->unfolded[instruction] = TRUE;
        lay_out(browser);
    }
    pane_go(pane, pane_line_of(pane, instruction));
}

static guint find_mark(const struct browser *browser)
{
    const struct annotator *annotator = browser->annotator;
    frame_id frame = annotator->marks->marks[browser->mark].frame;

    return annotation_find(
        browser->annotation,
        annotation_frame_address(browser->annotation, annotator->catalog, frame));
}

static void go_to_mark(struct browser *browser)
{
    const struct annotator *annotator = browser->annotator;

    if (find_mark(browser) == NO_INSTRUCTION) {
        frame_id frame = annotator->marks->marks[browser->mark].frame;
        struct annotation *other = build(browser, annotator->catalog->frames[frame].function);
        if (other)
            set_annotation(browser, other);
    }
    if (find_mark(browser) != NO_INSTRUCTION)
        go_to(browser, find_mark(browser));
}

static void step_marks(struct browser *browser, gboolean backward)
{
    const struct marks *marks = browser->annotator->marks;
    guint first_with_frame;

    do {
        browser->mark = (browser->mark + (backward ? marks->count - 1 : 1)) % marks->count;
        first_with_frame = 0;
        while (marks->marks[first_with_frame].frame != marks->marks[browser->mark].frame)
            first_with_frame++;
    } while (first_with_frame != browser->mark);
    go_to_mark(browser);
}

static void browse(struct annotator *annotator, struct annotation *annotation,
                   const struct view *caller);

static void follow_call(struct browser *browser, guint index)
{
    const struct instruction *instruction = annotation_at(browser->annotation, index);
    gboolean through_stub =
        !instruction->target || (instruction->name && strstr(instruction->name, "@plt"));
    function_id callee = through_stub && instruction->flow == FLOW_CALL
                             ? counts_callee(browser->annotation, browser->annotator, index)
                             : 0;

    if (!callee && !(callee = code_function_at(browser->annotation->code, browser->annotator,
                                               instruction->target))) {
        browser->pane.message = "No target is known";
        return;
    }
    struct annotation *annotation = build(browser, callee);
    if (annotation)
        browse(browser->annotator, annotation, &browser->view);
    refresh_all(browser);
}

static void follow(struct browser *browser)
{
    struct page_line line = *pane_current(&browser->pane);
    const struct instruction *instruction = annotation_at(browser->annotation, line.item);

    if (line.kind == LINE_LINK) {
        go_to(browser, line.item);
    } else if (line.kind == LINE_FOLD) {
        const struct page *page = browser->pane.page;
        guint next = browser->pane.list.cursor + 1;
        guint end = next < page->lines->len ? page_line_at(page, next)->item
                                            : browser->annotation->instructions->len;
        for (guint i = line.item; i < end; i++)
            browser->unfolded[i] = TRUE;
        lay_out(browser);
    } else if (line.kind != LINE_ITEM || instruction->flow == FLOW_NEXT ||
               instruction->flow == FLOW_SYSCALL || instruction->flow == FLOW_RETURN) {
        browser->pane.message = "Enter follows a call or a jump";
    } else if (instruction->jumps_to != NO_INSTRUCTION) {
        g_array_append_val(browser->jumped_from, line.item);
        go_to(browser, instruction->jumps_to);
    } else {
        follow_call(browser, line.item);
    }
}

static void return_from_jump(struct browser *browser)
{
    GArray *from = browser->jumped_from;

    if (!from->len)
        return;
    go_to(browser, g_array_index(from, guint, from->len - 1));
    g_array_set_size(from, from->len - 1);
}

static void ask_limit(struct browser *browser)
{
    if (!tui_ask_limit(&browser->annotator->options.percent_limit))
        return;
    memset(browser->unfolded, 0, browser->annotation->instructions->len * sizeof(gboolean));
    lay_out(browser);
}

static char **header_lines(const struct browser *browser, gboolean whole)
{
    const struct marks *marks = browser->annotator->marks;
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();

    if (marks)
        g_strv_builder_add(lines, marks->title);
    if (whole)
        annotator_describe(browser->annotator, "", lines);
    listing_describe(&browser->view, lines);
    return g_strv_builder_end(lines);
}

/* Every jump has its arrow while the cursor is on it, even one for which no lane was free. */
static void draw_current_jump(const struct browser *browser)
{
    const struct pane *pane = &browser->pane;
    guint target = annotation_at(browser->annotation, pane_current(pane)->item)->jumps_to;

    if (pane_current(pane)->kind != LINE_ITEM || target == NO_INSTRUCTION)
        return;
    int from = pane->list.cursor, to = pane_line_of(pane, target);
    int x = listing_margin(&browser->view) - pane->list.left;
    for (int line = MAX(MIN(from, to), pane->list.top);
         line <= MIN(MAX(from, to), pane->list.top + pane->list.height - 1); line++)
        if (line != from)
            tui_text(pane->first_row + line - pane->list.top, x, STYLE_ACCENT,
                     line != to  ? "┃"
                     : to > from ? "┗"
                                 : "┏");
}

static void draw(struct browser *browser)
{
    g_auto(GStrv) header = header_lines(browser, FALSE);
    g_autoptr(page) heading = listing_heading(&browser->view);
    g_autofree char *status = place_describe(
        annotation_at(browser->annotation, pane_current(&browser->pane)->item)->place, COLS);

    pane_draw(&browser->pane, header, heading, status);
    draw_current_jump(browser);
}

static void act(struct browser *browser, int key)
{
    struct annotate_options *options = &browser->annotator->options;

    if (key == KEY_ENTER) {
        follow(browser);
    } else if (key == KEY_BACKSPACE) {
        return_from_jump(browser);
    } else if (key == 'i') {
        g_auto(GStrv) header = header_lines(browser, TRUE);
        tui_show_header(header);
    } else if (key == 'L') {
        ask_limit(browser);
    } else if (key == 'e') {
        view_cycle_columns(&browser->view);
        lay_out(browser);
    } else if (annotate_options_toggle(options, key)) {
        refresh_all(browser);
        if (key == 'l' && options->line_summary)
            pane_go(&browser->pane, 1);
    }
}

/* The hottest instruction; of a cold part that was asked for by its own name, that part's. */
static void go_to_start(struct browser *browser)
{
    const struct annotation *annotation = browser->annotation;
    const struct code_part *asked =
        code_part_of(annotation->code, browser->annotator->catalog, annotation->function);
    guint first = annotation_find(annotation, asked->address), best = first;

    pane_go_hottest(&browser->pane);
    if (!first)
        return;
    for (guint i = first; i < annotation->instructions->len; i++)
        if (view_heat(&browser->view, annotation_weights(annotation, i)) >
            view_heat(&browser->view, annotation_weights(annotation, best)))
            best = i;
    go_to(browser, best);
}

static void browse(struct annotator *annotator, struct annotation *annotation,
                   const struct view *caller)
{
    struct browser browser = {.annotator = annotator,
                              .view = caller ? *caller : view_of(annotation, &annotator->options),
                              .pane.help = help,
                              .jumped_from = g_array_new(FALSE, FALSE, sizeof(guint))};
    gboolean visits_marks = annotator->marks && !caller;

    set_annotation(&browser, annotation);
    draw(&browser);
    if (visits_marks)
        go_to_mark(&browser);
    else if (annotator->options.line_summary)
        pane_go(&browser.pane, 1);
    else
        go_to_start(&browser);
    for (;;) {
        draw(&browser);
        int key = tui_key();
        if (key == 'q' || key == KEY_ESCAPE)
            break;
        if (visits_marks && (key == '\t' || key == KEY_BTAB))
            step_marks(&browser, key == KEY_BTAB);
        else if (!pane_key(&browser.pane, key))
            act(&browser, key);
    }
    pane_clear(&browser.pane);
    g_array_unref(browser.jumped_from);
    g_free(browser.unfolded);
    annotation_free(browser.annotation);
}

gboolean browser_run(struct annotator *annotator, struct annotation *annotation, GError **error)
{
    if (!tui_enter(error)) {
        annotation_free(annotation);
        return FALSE;
    }
    browse(annotator, annotation, NULL);
    tui_leave();
    return TRUE;
}
