/*
 * Call trees with weights: for each set of samples, the part of the catalog's prefix tree that they
 * reach. Nodes are in preorder, so a subtree is a range and its weight is one subtraction.
 */
#pragma once

#include "report/input/profile.h"
#include "report/input/weight.h"

typedef uint32_t node_id;

/* A tree's root stands for no frame, and is its own parent. */
struct node {
    frame_id frame;
    node_id parent;
    node_id end;            /* of its subtree; the first child is the next node */
    uint32_t leaves_before; /* how many earlier nodes are the leaf of a sample; most are not */
};

struct forest {
    const struct catalog *catalog;
    struct node *nodes; /* one more than `count`, to hold the last `leaves_before` */
    node_id count;
    struct weight *before; /* for each number of leaves, the weight of the first so many */
    uint32_t *places;      /* by stack; all 0 between calls */
    size_t node_capacity, leaf_capacity;
};

void forest_init(struct forest *forest, const struct catalog *catalog);
void forest_clear(struct forest *forest);

/* Adds the tree of `samples[picked[i]]`, for each i below `count`. Returns its root. */
node_id forest_add_tree(struct forest *forest, const struct sample *samples, const uint32_t *picked,
                        size_t count);

/* Drops every tree, and keeps the memory. */
void forest_reset(struct forest *forest);

static inline gboolean forest_is_root(const struct forest *forest, node_id node)
{
    return forest->nodes[node].parent == node;
}

static inline struct weight forest_between(const struct forest *forest, node_id first, node_id end)
{
    return weight_less(forest->before[forest->nodes[end].leaves_before],
                       forest->before[forest->nodes[first].leaves_before]);
}

/* The samples whose leaf is `node`. */
static inline struct weight forest_self(const struct forest *forest, node_id node)
{
    return forest_between(forest, node, node + 1);
}

static inline struct weight forest_total(const struct forest *forest, node_id node)
{
    return forest_between(forest, node, forest->nodes[node].end);
}
