/* The -g option, and call graphs as it has them drawn. */
#pragma once

#include "report/hist/graph.h"

enum graph_mode {
    GRAPH_NONE,
    GRAPH_TREE,
    GRAPH_FLAT,
    GRAPH_FRACTAL,
    GRAPH_FOLDED,
};

enum graph_value {
    VALUE_PERCENT,
    VALUE_PERIOD,
    VALUE_COUNT,
};

struct call_graph_options {
    enum graph_mode mode;
    enum graph_order order;
    gboolean order_given, threshold_given;
    enum graph_value value;
    const struct sort_key *key;
    double threshold; /* percent */
    guint limit;      /* of a row's chains or top branches; 0 for all */
};

struct call_graph_options call_graph_defaults(void);

/* Changes `options` by the words of `text`, such as "fractal,2,callee". */
gboolean call_graph_parse(struct call_graph_options *options, const char *text, GError **error);

struct call_graph {
    struct graph *graph;
    struct call_graph_options options;
    uint64_t base_period; /* what percentages are of */
};

/* A branch's figure as the options have it: "12.50%", or a period or count. */
void call_graph_append_value(const struct call_graph *graph, struct weight weight,
                             struct weight parent, GString *text);

void call_graph_print(const struct call_graph *graph, row_id row);

/* The row's chains: [{"stack", "samples", "period", "percent"}]. */
void call_graph_print_json(const struct call_graph *graph, row_id row);

/* Appends a frame to a folded stack, where a semicolon would start another. */
void folded_append_name(GString *line, const char *name);
