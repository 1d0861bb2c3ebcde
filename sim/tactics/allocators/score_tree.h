/*
 * Finds, among points that can be removed, the one with the best offset - slope * distance, ties going to the lowest
 * index. The points are packed along a Hilbert curve into a tree with 16 children a node, so that a vector kernel
 * bounds all of a node's children at once. Bounds shrink as points go. The tree lives in the caller's arena.
 */
#ifndef SIM_TACTICS_ALLOCATORS_SCORE_TREE_H
#define SIM_TACTICS_ALLOCATORS_SCORE_TREE_H

#include "sim/tactics/allocators/contest.h"

enum {
    TREE_FAN_BITS = 4,
    TREE_FAN = 1 << TREE_FAN_BITS,
    TREE_MAX_HEIGHT = 7
};

/* An empty place, in a leaf or a node, has the offset NO_SCORE and finite coordinates. */
typedef struct tree_leaf {
    float x[TREE_FAN];
    float y[TREE_FAN];
    float offset[TREE_FAN];
    int32_t index[TREE_FAN];
} tree_leaf;

typedef struct tree_node {
    float min_x[TREE_FAN];
    float min_y[TREE_FAN];
    float max_x[TREE_FAN];
    float max_y[TREE_FAN];
    float offset[TREE_FAN];  /* the highest below each child */
    int32_t index[TREE_FAN]; /* the lowest that could have the child's best score */
} tree_node;

typedef struct score_tree {
    const struct tree_kernels *kernels;
    falloff falloff;
    uint32_t height; /* levels of nodes above the leaves */
    tree_leaf *leaves;
    tree_node *nodes[TREE_MAX_HEIGHT]; /* from the leaves' parents up */
} score_tree;

typedef struct tree_point {
    uint32_t index;
    float offset;  /* one with NO_SCORE is left out */
    uint32_t slot; /* where the tree put it */
} tree_point;

/* One agent's search of a block's targets, or one target's search of its agents. */
typedef struct tree_search {
    const contest *contest;
    const contest_block *block;
    uint32_t searcher;
    bool by_agent;
    vec2 from;
    float offset; /* added to each point's */

    /* A point is found if it scores more, or the same with a lower index. They then become the point's. */
    float score;
    uint32_t index;
    bool found;
    uint32_t steps; /* added to */
} tree_search;

typedef struct tree_kernels {
    void (*search)(const score_tree *tree, tree_search *search);
    void (*remove)(score_tree *tree, uint32_t slot);
    void (*summarize)(score_tree *tree, uint32_t leaf_count);

    /* The places along the curve of TREE_FAN cells, whose coordinates have `bits` bits. */
    void (*follow_curve)(const int32_t *x, const int32_t *y, uint32_t bits, int32_t *places);
} tree_kernels;

SIMD_DECLARE(const tree_kernels *, score_tree_kernels, void);

/* `places` is by index. `spare` has room for twice as many numbers as there are points. */
bool score_tree_build(score_tree *tree, falloff falloff, tree_point *points, uint32_t count, const vec2 *places,
                      uint64_t *spare, const allocation *run);

#endif
