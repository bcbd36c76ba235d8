#include "report/hist/graph.h"

#include "lib/base/numbers.h"

/* How many members ahead their nodes are fetched. */
#define LOOKAHEAD 8UL

/* Which samples a member stands for, and so where it leads. */
enum heading {
    TO_CALLERS, /* those that it was given */
    TO_OWN,     /* the row's own samples below it */
    TO_OTHERS,  /* the other samples below it */
    TO_ALL,     /* all below it */
};

struct member {
    node_id node;
    frame_id frame : 30; /* the node's, since nodes lie far apart in memory */
    uint32_t heading : 2;
    uint32_t first_own, end_own; /* heading down: the row's leaves in the node's subtree */
    struct weight weight;
};

/* A leaf of the row, with the weight of those before it. */
struct own {
    node_id node;
    struct weight before;
};

struct graph {
    struct hist *hist;
    const struct forest *forest;
    struct sort_key key;
    struct grouper names;
    struct id_map places; /* by code: the place of its branch plus one; all 0 between calls */
    row_id row;           /* that `nodes` and `own` are of */
    const node_id *nodes;
    uint32_t n_nodes;
    GArray *own;   /* struct own, in order, and one more for the sum */
    GArray *found; /* struct member: those of the branches being made */
};

struct graph *graph_new(struct hist *hist, const struct sort_key *key)
{
    struct graph *graph = g_new0(struct graph, 1);
    graph->hist = hist;
    graph->forest = &hist->forest;
    graph->key = *key;
    grouper_init(&graph->names, hist->dataset, key, 1, NULL);
    graph->own = g_array_new(FALSE, FALSE, sizeof(struct own));
    graph->found = g_array_new(FALSE, FALSE, sizeof(struct member));
    return graph;
}

void graph_free(struct graph *graph)
{
    grouper_clear(&graph->names);
    id_map_clear(&graph->places);
    g_array_unref(graph->own);
    g_array_unref(graph->found);
    g_free(graph);
}

struct weight graph_whole(const struct graph *graph, row_id row)
{
    return hist_weight(graph->hist, 0, row);
}

static void select_row(struct graph *graph, row_id row)
{
    if (graph->row == row)
        return;
    graph->row = row;
    const struct buckets *rows = &graph->hist->row_nodes;
    graph->nodes = rows->items + rows->ends[row - 1];
    graph->n_nodes = rows->ends[row] - rows->ends[row - 1];

    struct own *own = (struct own *)g_array_set_size(graph->own, graph->n_nodes + 1)->data;
    struct weight before = {};
    guint count = 0;
    for (guint i = 0; i < graph->n_nodes; i++) {
        struct weight self = forest_self(graph->forest, graph->nodes[i]);
        own[count] = (struct own){graph->nodes[i], before};
        count += !weight_is_zero(self);
        weight_add(&before, self);
    }
    own[count] = (struct own){G_MAXUINT32, before};
    g_array_set_size(graph->own, count + 1);
}

/* The first of the row's leaves from `low` to `high` that is not before `node`. */
static uint32_t own_from(const struct graph *graph, node_id node, uint32_t low, uint32_t high)
{
    const struct own *own = (const struct own *)graph->own->data;
    return FIRST_WHERE(i, low, high, own[i].node >= node);
}

/* `node` lies under `above`, and takes its heading. */
static void find_below(struct graph *graph, node_id node, const struct member *above)
{
    struct member member = {node, graph->forest->nodes[node].frame, above->heading, 0,
                            0,    forest_total(graph->forest, node)};
    if (member.heading != TO_ALL) {
        const struct own *own = (const struct own *)graph->own->data;
        node_id end = graph->forest->nodes[node].end;
        member.first_own = own_from(graph, node, above->first_own, above->end_own);
        member.end_own = own_from(graph, end, member.first_own, above->end_own);
        struct weight within =
            weight_less(own[member.end_own].before, own[member.first_own].before);
        member.weight = member.heading == TO_OWN ? within : weight_less(member.weight, within);
    }
    if (!weight_is_zero(member.weight))
        g_array_append_val(graph->found, member);
}

static void find_callees(struct graph *graph, const struct member *member)
{
    const struct node *nodes = graph->forest->nodes;
    node_id end = nodes[member->node].end;
    for (node_id child = member->node + 1; child < end; child = nodes[child].end)
        find_below(graph, child, member);
}

static void find_above(struct graph *graph, node_id node, struct weight weight)
{
    GArray *found = graph->found;
    if (found->len && g_array_index(found, struct member, found->len - 1).node == node)
        weight_add(&g_array_index(found, struct member, found->len - 1).weight, weight);
    else if (!forest_is_root(graph->forest, node))
        g_array_append_val(found, ((struct member){node, graph->forest->nodes[node].frame,
                                                   TO_CALLERS, 0, 0, weight}));
}

static void branch_clear(gpointer data)
{
    struct branch *branch = data;
    g_clear_pointer(&branch->members, g_array_unref);
}

static int compare_branches(gconstpointer left, gconstpointer right)
{
    const struct branch *a = left, *b = right;
    if (a->weight.period != b->weight.period)
        return a->weight.period > b->weight.period ? -1 : 1;
    return strcmp(a->name, b->name);
}

static struct branch *branch_of(struct graph *graph, GArray *branches, const struct member *member)
{
    frame_id frame = member->frame;
    uint32_t code = grouper_code(&graph->names, frame);
    uint32_t place = id_map_get(&graph->places, code);
    if (!place) {
        g_array_append_val(branches, ((struct branch){.frame = frame}));
        place = id_map_set(&graph->places, code, branches->len);
    }
    return &g_array_index(branches, struct branch, place - 1);
}

/* Names and keeps the branches that were given members. */
static void keep_filled(struct graph *graph, GArray *branches)
{
    guint kept = 0;
    for (guint i = 0; i < branches->len; i++) {
        struct branch branch = g_array_index(branches, struct branch, i);
        id_map_set(&graph->places, grouper_code(&graph->names, branch.frame), 0);
        if (!branch.members)
            continue;
        struct point point = {NULL, branch.frame};
        branch.name = sort_key_text(&graph->key, graph->hist->dataset, point);
        g_array_index(branches, struct branch, kept++) = branch;
    }
    g_array_set_size(branches, kept);
    g_array_set_clear_func(branches, branch_clear);
}

/* Shares out the members found, and takes their weight from `rest`. */
static GArray *make_branches(struct graph *graph, double least, struct weight *rest)
{
    GArray *branches = g_array_new(FALSE, FALSE, sizeof(struct branch));
    const struct member *found = (const struct member *)graph->found->data;
    for (guint i = 0; i < graph->found->len; i++) {
        weight_add(&branch_of(graph, branches, &found[i])->weight, found[i].weight);
        if (rest)
            *rest = weight_less(*rest, found[i].weight);
    }
    for (guint i = 0; i < graph->found->len; i++) {
        struct branch *branch = branch_of(graph, branches, &found[i]);
        if ((double)branch->weight.period < least)
            continue;
        if (!branch->members)
            branch->members = g_array_new(FALSE, FALSE, sizeof(struct member));
        g_array_append_vals(branch->members, &found[i], 1);
    }
    g_array_set_size(graph->found, 0);
    keep_filled(graph, branches);
    g_array_sort(branches, compare_branches);
    return branches;
}

GArray *graph_roots(struct graph *graph, row_id row, enum graph_order order, double least)
{
    select_row(graph, row);
    const struct forest *forest = graph->forest;
    struct member root = {
        .heading = order == ORDER_CALLER ? TO_OTHERS : TO_ALL,
        .end_own = graph->own->len - 1,
    };
    node_id outermost_end = 0;
    for (guint i = 0; i < graph->n_nodes; i++) {
        node_id node = graph->nodes[i];
        if (!graph->hist->children) {
            if (order == ORDER_CALLEE)
                find_above(graph, node, forest_self(forest, node));
        } else if (node >= outermost_end) {
            outermost_end = forest->nodes[node].end;
            if (order == ORDER_CALLEE)
                find_above(graph, node, forest_total(forest, node));
            else
                find_below(graph, node, &root);
        }
    }
    if (order == ORDER_CALLER && graph->n_nodes) {
        root.heading = TO_OWN;
        root.node = graph->nodes[0];
        while (!forest_is_root(forest, root.node))
            root.node = forest->nodes[root.node].parent;
        find_callees(graph, &root);
    }
    return make_branches(graph, least, NULL);
}

GArray *graph_expand(struct graph *graph, row_id row, const struct branch *branch, double least,
                     struct weight *ending)
{
    select_row(graph, row);
    const struct node *nodes = graph->forest->nodes;
    for (guint i = 0; i < branch->members->len; i++) {
        const struct member *member = &g_array_index(branch->members, struct member, i);
        if (i + 2 * LOOKAHEAD < branch->members->len) {
            __builtin_prefetch(&nodes[member[2 * LOOKAHEAD].node]);
            const struct node *soon = &nodes[member[LOOKAHEAD].node];
            __builtin_prefetch(&nodes[member->heading == TO_CALLERS ? soon->parent : soon->end]);
            __builtin_prefetch(soon + 1);
        }
        if (member->heading == TO_CALLERS)
            find_above(graph, nodes[member->node].parent, member->weight);
        else
            find_callees(graph, member);
    }
    if (ending)
        *ending = branch->weight;
    return make_branches(graph, least, ending);
}

struct level {
    GArray *branches;
    guint next;
    struct weight parent;
};

static void level_clear(gpointer level)
{
    g_array_unref(((struct level *)level)->branches);
}

static double least_under(const struct graph_walk *walk, struct weight parent)
{
    return MAX(walk->least, walk->least_fraction * (double)parent.period);
}

void graph_walk(struct graph *graph, row_id row, const struct graph_walk *walk)
{
    struct weight whole = graph_whole(graph, row);
    if ((double)whole.period < walk->least)
        return;
    /* An input decides how deep stacks are, so this does not recurse. */
    g_autoptr(GArray) levels = g_array_new(FALSE, FALSE, sizeof(struct level));
    g_array_set_clear_func(levels, level_clear);
    struct level roots = {graph_roots(graph, row, walk->order, least_under(walk, whole)), 0, whole};
    g_array_append_val(levels, roots);
    while (levels->len) {
        struct level *level = &g_array_index(levels, struct level, levels->len - 1);
        if (level->next == level->branches->len) {
            g_array_set_size(levels, levels->len - 1);
            continue;
        }
        struct branch *branch = &g_array_index(level->branches, struct branch, level->next++);
        struct graph_step step = {
            .branch = branch,
            .depth = levels->len - 1,
            .parent = level->parent,
            .last = level->next == level->branches->len,
        };
        struct level below = {
            graph_expand(graph, row, branch, least_under(walk, branch->weight), &step.ending), 0,
            branch->weight};
        branch_clear(branch);
        g_array_append_val(levels, below);
        if (!walk->visit(&step, walk->data))
            return;
    }
}
