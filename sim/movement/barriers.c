#include "sim/movement/barriers.h"

enum {
    MOST_WEIGHINGS = 128
};

static const float SOFTNESS = 0.5F;    /* of the smaller radius: how far two bodies may overlap */
static const float INSIDE = 0.3F;      /* of the two radii: bodies that are nearer already are left to part */
static const float TOLERANCE = 0.001F; /* metres */

void barriers_add(barriers *self, vec2 place, float distance, float share)
{
    const vec2 toward = vec2_subtract(place, self->from);

    if (self->count < BARRIERS_MAX)
        self->items[self->count++] =
            (barrier){vec2_unit(toward, (vec2){0, 0}), max_float(vec2_length(toward) - distance, 0) * share};
}

typedef struct barrier_search {
    barriers *found;
    const movement *bodies;
    const crowd *step;
    uint32_t index;
} barrier_search;

static bool consider_body(void *context, uint32_t other)
{
    const barrier_search *search = context;
    const crowd *step = search->step;
    const neighbours *grid = step->grid;
    const uint32_t own = search->index;
    const float radii = grid->radius[own] + grid->radius[other];
    const vec2 place = neighbour_position(grid, other);

    if ((other >= neighbours_first_aloft(grid)) != (own >= neighbours_first_aloft(grid)) ||
        vec2_distance(place, search->found->from) < radii * INSIDE)
        return true;

    const bool stranger = (step->stance[own] ^ step->stance[other]) >> STANCE_PARTY_SHIFT != 0;
    if (step->give[other] == 0 || (stranger && step->give[other] < step->give[own] * AVOIDANCE_OVERBEARING))
        barriers_add(search->found, place, radii - SOFTNESS * min_float(grid->radius[own], grid->radius[other]),
                     step->stance[other] & STANCE_WALKING ? 0.5F : 1);
    return search->found->count < BARRIERS_MAX;
}

void barriers_add_bodies(barriers *self, const movement *bodies, const crowd *step, uint32_t index, float metres)
{
    barrier_search search = {self, bodies, step, index};
    const float radius = step->grid->radius[index];

    neighbours_touching_among(step->grid, self->from, radius + min_float(metres, neighbours_sight(radius)),
                              MOST_WEIGHINGS, consider_body, &search);
}

static float excess_of(const barriers *self, const barrier *edge, vec2 to)
{
    return vec2_dot(vec2_subtract(to, self->from), edge->toward) - edge->room;
}

void barriers_hold_back(const barriers *self, vec2 *to, vec2 *velocity)
{
    for (const barrier *edge = self->items; edge < self->items + self->count; edge++) {
        const float excess = excess_of(self, edge, *to);

        if (excess > 0) {
            *to = vec2_advance(*to, edge->toward, -excess);
            *velocity = vec2_advance(*velocity, edge->toward, -max_float(vec2_dot(*velocity, edge->toward), 0));
        }
    }

    /* Sliding along one can take it past another. It then goes as far that way as all of them allow. */
    for (const barrier *edge = self->items; edge < self->items + self->count; edge++) {
        const float excess = excess_of(self, edge, *to);

        if (excess > TOLERANCE)
            *to = vec2_advance(self->from, vec2_subtract(*to, self->from), edge->room / (edge->room + excess));
    }
}

bool barriers_allow(const barriers *self, vec2 to)
{
    for (const barrier *edge = self->items; edge < self->items + self->count; edge++)
        if (excess_of(self, edge, to) > 2 * TOLERANCE)
            return false;
    return true;
}
