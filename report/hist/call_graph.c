#include "report/hist/call_graph.h"

#include "lib/base/error.h"
#include "lib/base/numbers.h"
#include "report/output/json.h"
#include "report/output/options.h"
#include "report/output/output.h"
#include "report/output/record.h"

#include <inttypes.h>
#include <stdio.h>

#define DEFAULT_THRESHOLD 0.5
#define MARGIN "            "

struct call_graph_options call_graph_defaults(void)
{
    return (struct call_graph_options){
        .mode = GRAPH_TREE,
        .key = sort_key_named("symbol"),
        .threshold = DEFAULT_THRESHOLD,
    };
}

static gboolean parse_word(struct call_graph_options *options, const char *word)
{
    static const char *const modes[] = {"none", "graph", "flat", "fractal", "folded", NULL};
    static const char *const orders[] = {"callee", "caller", NULL};
    static const char *const values[] = {"percent", "period", "count", NULL};
    static const char *const keys[] = {"function", "address", "srcline", NULL};
    const struct sort_key *frame_keys[] = {sort_key_named("symbol"), sort_key_named("symoff"),
                                           &sort_key_call_site};
    int index;
    if ((index = options_choose("", word, modes, NULL)) >= 0) {
        options->mode = index;
    } else if ((index = options_choose("", word, orders, NULL)) >= 0) {
        options->order = index;
        options->order_given = TRUE;
    } else if ((index = options_choose("", word, values, NULL)) >= 0) {
        options->value = index;
    } else if ((index = options_choose("", word, keys, NULL)) >= 0) {
        options->key = frame_keys[index];
    }
    return index >= 0;
}

gboolean call_graph_parse(struct call_graph_options *options, const char *text, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    guint numbers = 0;
    for (char **word = words; *word; word++) {
        guint64 limit;
        if (!*g_strstrip(*word) || parse_word(options, *word))
            continue;
        if (++numbers == 1 && options_percent("", *word, &options->threshold, NULL)) {
            options->threshold_given = TRUE;
            continue;
        }
        if (numbers != 2 || !g_ascii_string_to_unsigned(*word, 10, 0, G_MAXUINT, &limit, NULL))
            return fail_usage(error,
                              "--call-graph: '%s' is none of graph, flat, fractal, folded, none; "
                              "caller, callee; function, address, srcline; percent, period, count; "
                              "a threshold from 0 to 100, and after it a limit",
                              *word);
        options->limit = limit;
    }
    return TRUE;
}

void call_graph_append_value(const struct call_graph *graph, struct weight weight,
                             struct weight parent, GString *text)
{
    uint64_t whole = graph->options.mode == GRAPH_FRACTAL ? parent.period : graph->base_period;
    char figure[32];
    if (graph->options.value == VALUE_PERCENT)
        snprintf(figure, sizeof figure, "%.2f%%", percent_of(weight.period, whole));
    else
        snprintf(figure, sizeof figure, "%" PRIu64,
                 graph->options.value == VALUE_COUNT ? weight.samples : weight.period);
    g_string_append(text, figure);
}

static double least_period(const struct call_graph *graph)
{
    return graph->options.threshold / 100 * (double)graph->base_period;
}

struct tree_printer {
    const struct call_graph *graph;
    GString *margin, *figure;
    GArray *margin_lengths; /* gsize, by depth */
    guint forks;            /* branches printed at the first fork */
    guint fork_depth;
};

static void print_fork(struct tree_printer *printer, const struct graph_step *step)
{
    const struct call_graph *graph = printer->graph;
    const char *margin = printer->margin->str;
    call_graph_append_value(graph, step->branch->weight, step->parent,
                            g_string_truncate(printer->figure, 0));
    printf("%s|\n%s%c--", margin, margin, step->last ? ' ' : '|');
    output_styled(style_of_percent(percent_of(step->branch->weight.period, graph->base_period)),
                  "%s", printer->figure->str);
    fputs("--", stdout);
    g_string_append(printer->margin, step->last ? "           " : "|          ");
}

static gboolean print_branch(const struct graph_step *step, gpointer data)
{
    struct tree_printer *printer = data;
    g_array_set_size(printer->margin_lengths, step->depth + 1);
    g_string_truncate(printer->margin, g_array_index(printer->margin_lengths, gsize, step->depth));

    if (!weight_is_zero(weight_less(step->parent, step->branch->weight))) {
        printer->fork_depth = MIN(printer->fork_depth, step->depth);
        guint limit = printer->graph->options.limit;
        if (step->depth == printer->fork_depth && printer->forks++ == limit && limit)
            return FALSE;
        print_fork(printer, step);
    } else if (step->depth == 0) {
        fputs(MARGIN "|\n" MARGIN "---", stdout);
        g_string_append(printer->margin, "   ");
    } else {
        fputs(printer->margin->str, stdout);
    }
    puts(step->branch->name);
    g_array_append_val(printer->margin_lengths, printer->margin->len);
    return TRUE;
}

static void print_tree(const struct call_graph *graph, row_id row)
{
    g_autoptr(GString) margin = g_string_new(MARGIN);
    g_autoptr(GString) figure = g_string_new(NULL);
    g_autoptr(GArray) lengths = g_array_new(FALSE, FALSE, sizeof(gsize));
    g_array_append_val(lengths, margin->len);
    struct tree_printer printer = {graph, margin, figure, lengths, 0, G_MAXUINT};
    struct graph_walk walk = {
        .order = graph->options.order, .visit = print_branch, .data = &printer};
    if (graph->options.mode == GRAPH_FRACTAL)
        walk.least_fraction = graph->options.threshold / 100;
    else
        walk.least = least_period(graph);
    graph_walk(graph->graph, row, &walk);
    if (lengths->len > 1)
        putchar('\n');
}

struct chain {
    struct weight weight;
    const char **names; /* ended by NULL */
};

struct chain_finder {
    GPtrArray *path;
    GArray *chains;
    double least;
};

static gboolean find_chain(const struct graph_step *step, gpointer data)
{
    struct chain_finder *finder = data;
    g_ptr_array_set_size(finder->path, (gint)step->depth);
    g_ptr_array_add(finder->path, (gpointer)step->branch->name);
    if (!weight_is_zero(step->ending) && (double)step->ending.period >= finder->least) {
        g_ptr_array_add(finder->path, NULL);
        struct chain chain = {step->ending,
                              g_memdup2(finder->path->pdata, finder->path->len * sizeof(char *))};
        g_array_append_val(finder->chains, chain);
    }
    return TRUE;
}

static void chain_clear(gpointer chain)
{
    g_free(((struct chain *)chain)->names);
}

static int compare_chains(gconstpointer left, gconstpointer right)
{
    const struct chain *a = left, *b = right;
    return COMPARE(b->weight.period, a->weight.period);
}

/* The row's whole stacks that pass the threshold, heaviest first. */
static GArray *find_chains(const struct call_graph *graph, row_id row)
{
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    GArray *chains = g_array_new(FALSE, FALSE, sizeof(struct chain));
    g_array_set_clear_func(chains, chain_clear);
    struct chain_finder finder = {path, chains, least_period(graph)};
    graph_walk(graph->graph, row,
               &(struct graph_walk){graph->options.order, finder.least, 0, find_chain, &finder});
    g_array_sort(chains, compare_chains);
    if (graph->options.limit && graph->options.limit < chains->len)
        g_array_set_size(chains, graph->options.limit);
    return chains;
}

void folded_append_name(GString *line, const char *name)
{
    gsize start = line->len;
    g_string_append(line, name);
    for (char *c = line->str + start; (c = strchr(c, ';'));)
        *c = ':';
}

static void print_chain(const struct call_graph *graph, const struct chain *chain)
{
    gboolean folded = graph->options.mode == GRAPH_FOLDED;
    g_autoptr(GString) text = g_string_new(folded ? "" : MARGIN);
    call_graph_append_value(graph, chain->weight, chain->weight, text);
    for (const char **name = chain->names; *name; name++) {
        if (folded)
            folded_append_name(g_string_append_c(text, name == chain->names ? ' ' : ';'), *name);
        else
            g_string_append(g_string_append(text, "\n" MARGIN "    "), *name);
    }
    puts(folded ? text->str : g_string_append_c(text, '\n')->str);
}

void call_graph_print(const struct call_graph *graph, row_id row)
{
    if (graph->options.mode == GRAPH_TREE || graph->options.mode == GRAPH_FRACTAL) {
        print_tree(graph, row);
        return;
    }
    g_autoptr(GArray) chains = find_chains(graph, row);
    for (guint i = 0; i < chains->len; i++)
        print_chain(graph, &g_array_index(chains, struct chain, i));
}

void call_graph_print_json(const struct call_graph *graph, row_id row)
{
    g_autoptr(GArray) chains = find_chains(graph, row);
    putchar('[');
    for (guint i = 0; i < chains->len; i++) {
        const struct chain *chain = &g_array_index(chains, struct chain, i);
        struct record record = {.form = RECORD_JSON};
        fputs(i ? ", " : "", stdout);
        record_member(&record, "stack");
        for (const char **name = chain->names; *name; name++) {
            fputs(name == chain->names ? "[" : ", ", stdout);
            json_print_text(*name);
        }
        putchar(']');
        record_count(&record, "samples", chain->weight.samples);
        record_count(&record, "period", chain->weight.period);
        record_real(&record, "percent", percent_of(chain->weight.period, graph->base_period));
        record_end(&record);
    }
    putchar(']');
}
