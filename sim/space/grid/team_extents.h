/* The ground that each team's bodies cover. */
#ifndef SIM_SPACE_GRID_TEAM_EXTENTS_H
#define SIM_SPACE_GRID_TEAM_EXTENTS_H

#include "sim/core/simd.h"
#include "sim/space/grid/box_tree.h"
#include "sim/space/grid/neighbours.h"

static inline box_node box_of_body(const void *context, uint32_t index)
{
    const neighbours *grid = context;
    const vec2 place = neighbour_position(grid, index);

    return (box_node){place, place, .teams = 1U << grid->team[index] % 32};
}

/* Joins a range of bodies to their teams' boxes. An empty box runs from infinity down to minus infinity. */
SIMD_DECLARE(void, team_extents_grow, const neighbours *grid, uint32_t first, uint32_t end, box_node *extents);

#endif
