/* Searches of the neighbour grid. neighbour_sort.c builds it. */
#include "sim/space/grid/neighbours.h"

#include <stddef.h>

enum {
    NEAREST_FEW = 4,
    SHORT_SPAN = 32,       /* a stretch of a row this short is cheaper to scan than to trim */
    LEAST_PILE = 96,       /* bodies in a stretch of a row */
    PILE_SAMPLE = 16,      /* bodies of such a stretch, after which a search for the nearest leaves it */
    PILE_GROUPS = 128,     /* that it looks through for them */
    PILE_SQUARE_RADII = 2, /* of ground for each body; the densest packing has 3.5 */
};

typedef struct span {
    uint32_t first, end;
} span;

uint32_t neighbours_lower_bound(const neighbours *grid, uint32_t key)
{
    uint32_t bucket = key >> grid->bucket_shift;
    uint32_t first = grid->bucket_first[bucket];
    uint32_t end = grid->bucket_first[bucket + 1];

    while (first < end) {
        uint32_t middle = first + (end - first) / 2;

        if (grid->entries[middle] >> 32 < key)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

/* The bodies of a row that are within `reach` of x, and perhaps a few others. */
static inline span row_span(const neighbours *grid, const size_class *size, int32_t row, float x, float reach)
{
    uint32_t row_key = size->base + (uint32_t)(row * size->columns);
    uint32_t low = row_key + (uint32_t)size_class_column(size, x - reach);
    uint32_t high = row_key + (uint32_t)size_class_column(size, x + reach);
    span found = {grid->bucket_first[low >> grid->bucket_shift], grid->bucket_first[(high >> grid->bucket_shift) + 1]};

    if (found.end - found.first > SHORT_SPAN)
        found = (span){neighbours_lower_bound(grid, low), neighbours_lower_bound(grid, high + 1)};
    return found;
}

/* How far from a centre the sorted place of a body can be, if it is now within `radius`. It allows for rounding. */
static inline float sorted_reach(const neighbours *grid, const size_class *size, float radius, bool to_edge)
{
    return (radius + (to_edge ? size->widest : 0) + grid->slack) * 1.0001F + 0.01F;
}

static inline float distance_squared(const neighbours *grid, uint32_t index, vec2 centre)
{
    float x = grid->x[index] - centre.x;
    float y = grid->y[index] - centre.y;

    return x * x + y * y;
}

typedef struct disc_search {
    vec2 centre;
    float radius;
    bool to_edge;
    neighbour_visitor *visit;
    void *context;
    uint32_t weighings_left;
} disc_search;

static bool visit_span(const neighbours *grid, disc_search *search, span bodies)
{
    uint32_t count = min_u32(bodies.end > bodies.first ? bodies.end - bodies.first : 0, search->weighings_left);

    search->weighings_left -= count;
    for (uint32_t index = bodies.first; index < bodies.first + count; index++) {
        float limit = search->to_edge ? search->radius + grid->radius[index] : search->radius;

        if (distance_squared(grid, index, search->centre) <= limit * limit && !search->visit(search->context, index))
            return false;
    }
    return search->weighings_left > 0;
}

static bool visit_class(const neighbours *grid, const size_class *size, disc_search *search, span whole)
{
    vec2 centre = vec2_subtract(search->centre, grid->origin);
    float reach = sorted_reach(grid, size, search->radius, search->to_edge);
    int32_t low = size_class_row(size, centre.y - reach);
    int32_t high = size_class_row(size, centre.y + reach);
    uint32_t seen = whole.first;

    if ((uint32_t)(high - low) * 2 >= size->count)
        return visit_span(grid, search, whole);
    for (int32_t row = low; row <= high; row++) {
        span bodies = row_span(grid, size, row, centre.x, reach);

        /* Where bodies are sparse one bucket spans several rows, and nobody must be visited twice. */
        if (bodies.first < seen)
            bodies.first = seen;
        if (bodies.end > seen)
            seen = bodies.end;
        if (!visit_span(grid, search, bodies))
            return false;
    }
    return true;
}

static void visit_disc(const neighbours *grid, disc_search *search)
{
    span whole = {0, 0};

    for (const size_class *size = grid->classes; size < grid->classes + grid->class_count; size++) {
        whole = (span){whole.end, whole.end + size->count};
        if (size->count > 0 && !visit_class(grid, size, search, whole))
            return;
    }
}

void neighbours_touching(const neighbours *grid, vec2 centre, float radius, neighbour_visitor *visit, void *context)
{
    neighbours_touching_among(grid, centre, radius, UINT32_MAX, visit, context);
}

void neighbours_touching_among(const neighbours *grid, vec2 centre, float radius, uint32_t most,
                               neighbour_visitor *visit, void *context)
{
    visit_disc(grid, &(disc_search){centre, radius, true, visit, context, most});
}

void neighbours_within(const neighbours *grid, vec2 centre, float radius, neighbour_visitor *visit, void *context)
{
    visit_disc(grid, &(disc_search){centre, radius, false, visit, context, UINT32_MAX});
}

/* Bodies are ranked by distance, and then by id. */
typedef struct ranked_body {
    float distance;
    uint32_t id, index;
} ranked_body;

static inline bool ranks_before(ranked_body one, ranked_body other)
{
    return one.distance < other.distance || (one.distance == other.distance && one.id < other.id);
}

/* It keeps the best `wanted` of the bodies that rank after `passed` and that `accept`, if any, takes. */
typedef struct nearest_state {
    const neighbours *grid;
    const nearest_search *search;
    bool (*accept)(void *context, uint32_t index);
    uint32_t team_bits; /* as in group_teams */
    ranked_body passed;
    uint32_t wanted, count;
    ranked_body best[NEAREST_FEW];
    float distance; /* of the last that is wanted, or the search's radius */
    int32_t visits_left;
} nearest_state;

static void keep(nearest_state *state, ranked_body body)
{
    uint32_t place = min_u32(state->count, state->wanted - 1);

    state->count = place + 1;
    for (; place > 0 && ranks_before(body, state->best[place - 1]); place--)
        state->best[place] = state->best[place - 1];
    state->best[place] = body;
    if (state->count == state->wanted)
        state->distance = state->best[state->count - 1].distance;
}

static void weigh(nearest_state *state, uint32_t index)
{
    const neighbours *grid = state->grid;
    const nearest_search *search = state->search;
    float distance = sqrtf(distance_squared(grid, index, search->centre));

    if (search->to_edge)
        distance -= grid->radius[index];
    if ((distance > state->distance) | (search->teams && !team_set_has(search->teams, grid->team[index])))
        return;

    const ranked_body body = {distance, grid->id[index], index};

    if (!ranks_before(state->passed, body) ||
        (state->count == state->wanted && !ranks_before(body, state->best[state->count - 1])))
        return;
    if (state->accept == NULL || state->accept(search->context, index))
        keep(state, body);
}

/* Groups without a wanted team are passed over, so looking for enemies from within an army is cheap. */
static void weigh_span(nearest_state *state, span bodies)
{
    for (uint32_t first = bodies.first, end; first < bodies.end && state->visits_left > 0; first = end) {
        end = (first / NEIGHBOURS_GROUP + 1) * NEIGHBOURS_GROUP;
        end = end < bodies.end ? end : bodies.end;
        state->visits_left--;
        if (!(state->grid->group_teams[first / NEIGHBOURS_GROUP] & state->team_bits))
            continue;
        state->visits_left -= (int32_t)(end - first);
        for (uint32_t index = first; index < end; index++)
            weigh(state, index);
    }
}

/* Takes a few of the wanted bodies, outward from the one at `middle`. */
static __attribute__((noinline)) void sample_pile(nearest_state *state, span bodies, uint32_t middle)
{
    const uint32_t *teams = state->grid->group_teams;
    const uint32_t first = bodies.first / NEIGHBOURS_GROUP, last = (bodies.end - 1) / NEIGHBOURS_GROUP;
    const uint32_t start = min_u32(max_u32(middle / NEIGHBOURS_GROUP, first), last);
    const uint32_t steps = min_u32(2 * (last - first) + 1, PILE_GROUPS);
    uint32_t sampled = 0;

    for (uint32_t step = 0; sampled < PILE_SAMPLE && step < steps && state->visits_left > 0; step++) {
        uint32_t group = step % 2 ? start - step / 2 - 1 : start + step / 2;

        state->visits_left--;
        if (group < first || group > last || !(teams[group] & state->team_bits))
            continue;
        span part = {max_u32(group * NEIGHBOURS_GROUP, bodies.first),
                     min_u32((group + 1) * NEIGHBOURS_GROUP, bodies.end)};
        weigh_span(state, part);
        sampled += part.end - part.first;
    }
}

/* A row of a pile costs no more than one of a packed crowd. */
static inline void weigh_row(nearest_state *state, const size_class *size, int32_t row, float x, float reach)
{
    const span bodies = row_span(state->grid, size, row, x, reach);
    const uint32_t count = bodies.end - bodies.first;

    if (count < LEAST_PILE ||
        (float)count * PILE_SQUARE_RADII * size->narrowest * size->narrowest * size->rows_per_metre < 2 * reach) {
        weigh_span(state, bodies);
        return;
    }
    uint32_t key = size->base + (uint32_t)(row * size->columns + size_class_column(size, x));
    sample_pile(state, bodies, neighbours_lower_bound(state->grid, key));
}

/* Rows are taken outward from the centre, and the search narrows with each find. */
static void weigh_class(nearest_state *state, const size_class *size)
{
    const neighbours *grid = state->grid;
    vec2 centre = vec2_subtract(state->search->centre, grid->origin);
    int32_t middle = size_class_row(size, centre.y);

    for (int32_t step = 0; state->visits_left > 0; step++) {
        float reach = sorted_reach(grid, size, state->distance, state->search->to_edge);
        bool below = middle - step >= size_class_row(size, centre.y - reach);
        bool above = step > 0 && middle + step <= size_class_row(size, centre.y + reach);

        if (step > 0 && !below && !above)
            return;
        if (below)
            weigh_row(state, size, middle - step, centre.x, reach);
        if (above)
            weigh_row(state, size, middle + step, centre.x, reach);
    }
}

static uint32_t fold_teams(const team_set *teams)
{
    uint64_t bits = teams ? teams->bits[0] | teams->bits[1] | teams->bits[2] | teams->bits[3] : UINT64_MAX;

    return (uint32_t)(bits | bits >> 32);
}

static void weigh_all(nearest_state *state)
{
    const neighbours *grid = state->grid;
    span whole = {0, 0};

    state->count = 0;
    state->distance = state->search->radius;
    for (const size_class *size = grid->classes; size < grid->classes + grid->class_count; size++) {
        whole = (span){whole.end, whole.end + size->count};
        state->visits_left = NEIGHBOURS_MAX_VISITS;
        if (size->count <= SHORT_SPAN)
            weigh_span(state, whole);
        else
            weigh_class(state, size);
    }
}

uint32_t neighbours_nearest(const neighbours *grid, const nearest_search *search)
{
    nearest_state state = {grid, search, NULL, fold_teams(search->teams), {-INFINITY}, NEAREST_FEW};

    if (search->nearest_first) {
        weigh_all(&state);
        for (uint32_t place = 0; place < state.count; place++)
            if (search->accept(search->context, state.best[place].index))
                return state.best[place].index;
        if (state.count < NEAREST_FEW)
            return NEIGHBOUR_NONE;
        state.passed = state.best[NEAREST_FEW - 1];
    }
    state.accept = search->accept;
    state.wanted = 1;
    weigh_all(&state);
    return state.count > 0 ? state.best[0].index : NEIGHBOUR_NONE;
}
