#include "sim/perception/scouting.h"

#include "sim/core/parallel.h"
#include "sim/space/grid/team_extents.h"

enum {
    MEASURE_GRAIN = 8192
};

/* With fewer than these, making an aid costs more than it saves. */
enum {
    MANY_BODIES = 1024,
    BODIES_FOR_EACH_FAR_LOOKER = 256,
    BODIES_FOR_EACH_LOOKER = 64,
};

void scouting_create(scouting *scouts, const agent_store *agents, const neighbours *grid)
{
    *scouts = (scouting){
        .agents = agents,
        .grid = grid,
        .lookers = mu_query_create(agents->ecs, &(mu_query_def){agents->family, .all = {&ATTENTION}}),
        .far_lookers = mu_query_create(agents->ecs, &(mu_query_def){agents->family, .all = {&FAR_SIGHTED}}),
    };
}

void scouting_destroy(scouting *scouts)
{
    if (scouts->agents == NULL)
        return;
    mu_free(scouts->agents->memory, scouts->extents);
    mu_free(scouts->agents->memory, scouts->tree.order);
    mu_free(scouts->agents->memory, scouts->tree.nodes);
}

static void measure_range(void *context, uint32_t first, uint32_t end, uint32_t worker)
{
    const scouting *scouts = context;
    const neighbours *grid = scouts->grid;
    box_node *extents = scouts->extents + worker * scouts->agents->teams.records.count;

    SIMD_CHOOSE(grid->simd, team_extents_grow)(grid, first, end, extents);
}

/* Each worker has a row of extents, and the others are then joined into the first. */
static bool measure_teams(scouting *scouts)
{
    const agent_store *agents = scouts->agents;
    uint32_t teams = agents->teams.records.count;
    uint32_t count = teams * parallel_workers(agents->host);

    if (!MEMORY_SCRATCH(agents->memory, scouts->extents, count))
        return false;
    for (uint32_t index = 0; index < count; index++)
        scouts->extents[index] = (box_node){{INFINITY, INFINITY}, {-INFINITY, -INFINITY}};
    parallel_ranges(agents->host, scouts->grid->count, MEASURE_GRAIN, measure_range, scouts);
    for (uint32_t index = teams; index < count; index++)
        scouts->extents[index % teams] = box_node_join(scouts->extents[index % teams], scouts->extents[index]);
    return true;
}

static void grow_tree(scouting *scouts)
{
    const neighbours *grid = scouts->grid;
    mu_memory *memory = scouts->agents->memory;
    box_tree *tree = &scouts->tree;

    if (!MEMORY_SCRATCH(memory, tree->order, 2 * grid->count) ||
        !MEMORY_SCRATCH(memory, tree->nodes, 2 * box_tree_leaves(grid->count)))
        return;
    for (; tree->count < grid->count; tree->count++)
        tree->order[tree->count] =
            box_tree_key(scouts->agents->terrain, neighbour_position(grid, tree->count), tree->count);
    box_tree_build(tree, box_of_body, grid);
}

void scouting_prepare(scouting *scouts)
{
    scouts->has_extents = false;
    scouts->tree.count = 0;
    scouts->widest = 0;
    for (uint32_t index = 0; index < scouts->grid->class_count; index++)
        if (scouts->grid->classes[index].count > 0)
            scouts->widest = max_float(scouts->widest, scouts->grid->classes[index].widest);

    uint32_t bodies = scouts->grid->count;
    if (bodies < MANY_BODIES)
        return;
    scouts->has_extents = mu_query_count(scouts->lookers) > bodies / BODIES_FOR_EACH_LOOKER && measure_teams(scouts);
    if (mu_query_count(scouts->far_lookers) > bodies / BODIES_FOR_EACH_FAR_LOOKER)
        grow_tree(scouts);
}

/* The wanted teams that have agents, less those known to be out of range. */
static team_set teams_in_range(const scouting *scouts, const nearest_search *search)
{
    float reach = search->radius + (search->to_edge ? scouts->widest + 0.01F : 0);
    team_set teams;

    for (uint32_t word = 0; word < COUNT_OF(teams.bits); word++) {
        teams.bits[word] = search->teams->bits[word] & scouts->agents->teams.present.bits[word];
        for (uint64_t left = scouts->has_extents ? teams.bits[word] : 0; left != 0; left &= left - 1) {
            uint32_t bit = (uint32_t)__builtin_ctzll(left);
            if (box_node_distance(&scouts->extents[word * 64 + bit], search->centre) > reach)
                teams.bits[word] &= ~(UINT64_C(1) << bit);
        }
    }
    return teams;
}

typedef struct far_search {
    const neighbours *grid;
    const nearest_search *search;
    uint32_t teams; /* as in a box_node */
    uint32_t best;  /* an id */
    float distance;
    float widest; /* 0 unless it measures to edges */
} far_search;

static inline float promise(void *context, const box_node *node)
{
    const far_search *state = context;

    return node->teams & state->teams ? state->distance + state->widest - box_node_distance(node, state->search->centre)
                                      : -1;
}

static inline bool weigh(void *context, uint32_t index)
{
    far_search *state = context;
    const nearest_search *search = state->search;
    float distance = vec2_distance(neighbour_position(state->grid, index), search->centre) -
                     (search->to_edge ? state->grid->radius[index] : 0);
    uint32_t id = state->grid->id[index];
    bool better = distance < state->distance || (distance == state->distance && (state->best == 0 || id < state->best));

    if (better && team_set_has(search->teams, state->grid->team[index]) && search->accept(search->context, index)) {
        state->best = id;
        state->distance = distance;
    }
    return true;
}

uint32_t scouting_nearest(const scouting *scouts, nearest_search search)
{
    team_set teams = teams_in_range(scouts, &search);
    uint64_t folded = teams.bits[0] | teams.bits[1] | teams.bits[2] | teams.bits[3];

    if (folded == 0)
        return 0;
    search.teams = &teams;
    if (scouts->tree.count > 0 && search.radius > SCOUTING_FAR_SIGHT &&
        (!search.to_edge || scouts->agents->rules->sees_edges)) {
        far_search state = {scouts->grid,
                            &search,
                            (uint32_t)(folded | folded >> 32),
                            0,
                            search.radius,
                            search.to_edge ? scouts->widest : 0};

        box_tree_search(&scouts->tree, promise, weigh, &state);
        return state.best;
    }

    uint32_t index = neighbours_nearest(scouts->grid, &search);
    return index == NEIGHBOUR_NONE ? 0 : scouts->grid->id[index];
}
