#include "report/hist/forest.h"

#include "lib/model/table.h"

void forest_init(struct forest *forest, const struct catalog *catalog)
{
    *forest = (struct forest){
        .catalog = catalog,
        .nodes = g_new0(struct node, 1),
        .before = g_new0(struct weight, 1),
        .places = g_new0(uint32_t, catalog->n_stacks),
    };
}

void forest_clear(struct forest *forest)
{
    g_free(forest->nodes);
    g_free(forest->before);
    g_free(forest->places);
    *forest = (struct forest){};
}

void forest_reset(struct forest *forest)
{
    forest->count = 0;
}

static void *with_room(void *array, size_t *capacity, size_t count, size_t size)
{
    if (count <= *capacity)
        return array;
    g_assert(count < G_MAXINT32);
    *capacity = count + count / 2;
    return g_realloc_n(array, *capacity, size);
}

/* Lists those stacks on the way to `leaf` that no earlier sample reached, callers first. */
static void reach(struct forest *forest, GArray *reached, stack_id leaf)
{
    const struct stack *stacks = forest->catalog->stacks;
    guint first = reached->len, end = first;
    for (stack_id stack = leaf; stack && !forest->places[stack]; stack = stacks[stack].caller) {
        forest->places[stack] = 1;
        end++;
    }
    if (end == first)
        return;
    stack_id *list = (stack_id *)g_array_set_size(reached, end)->data;
    for (stack_id stack = leaf; end > first; stack = stacks[stack].caller)
        list[--end] = stack;
}

/* `places` holds the size of each subtree, until its stack has a node; stack 0 is the root. */
static void place_nodes(struct forest *forest, const stack_id *reached, uint32_t count)
{
    const struct stack *stacks = forest->catalog->stacks;
    uint32_t *places = forest->places;
    for (uint32_t i = count; i--;) {
        __builtin_prefetch(&stacks[reached[i - MIN(i, PREFETCH_DISTANCE)]]);
        places[stacks[reached[i]].caller] += places[reached[i]];
    }

    struct node *nodes = forest->nodes;
    node_id root = places[0] = forest->count;
    nodes[root] = (struct node){0, root, root + 1, nodes[root].leaves_before};
    for (uint32_t i = 0; i < count; i++) {
        __builtin_prefetch(&stacks[reached[MIN(i + PREFETCH_DISTANCE, count - 1)]]);
        struct stack stack = stacks[reached[i]];
        node_id parent = places[stack.caller], node = nodes[parent].end;
        nodes[parent].end += places[reached[i]];
        nodes[node] = (struct node){stack.frame, parent, node + 1, 0};
        places[reached[i]] = node;
    }
    forest->count += count + 1;
    nodes[forest->count] = (struct node){};
}

static void weigh_leaves(struct forest *forest, node_id root, const struct sample *samples,
                         const uint32_t *picked, size_t count)
{
    struct node *nodes = forest->nodes;
    for (size_t i = 0; i < count; i++)
        nodes[forest->places[samples[picked[i]].stack] + 1].leaves_before = 1;
    for (node_id node = root; node < forest->count; node++)
        nodes[node + 1].leaves_before += nodes[node].leaves_before;

    uint32_t first = nodes[root].leaves_before, end = nodes[forest->count].leaves_before;
    struct weight *before = forest->before =
        with_room(forest->before, &forest->leaf_capacity, end + 1UL, sizeof *before);
    memset(before + first + 1, 0, (end - first) * sizeof *before);
    for (size_t i = 0; i < count; i++) {
        const struct sample *sample = &samples[picked[i]];
        weight_add(&before[nodes[forest->places[sample->stack] + 1].leaves_before],
                   (struct weight){sample->samples, sample->period});
    }
    for (uint32_t leaf = first; leaf < end; leaf++)
        weight_add(&before[leaf + 1], before[leaf]);
}

node_id forest_add_tree(struct forest *forest, const struct sample *samples, const uint32_t *picked,
                        size_t count)
{
    g_autoptr(GArray) reached = g_array_new(FALSE, FALSE, sizeof(stack_id));
    for (size_t i = 0; i < count; i++)
        reach(forest, reached, samples[picked[i]].stack);

    node_id root = forest->count;
    forest->nodes = with_room(forest->nodes, &forest->node_capacity, root + 2UL + reached->len,
                              sizeof *forest->nodes);
    place_nodes(forest, (const stack_id *)reached->data, reached->len);
    weigh_leaves(forest, root, samples, picked, count);

    forest->places[0] = 0;
    for (guint i = 0; i < reached->len; i++)
        forest->places[g_array_index(reached, stack_id, i)] = 0;
    return root;
}
