/*
 * Navigation: turns each agent's GOAL into the WAYPOINT that movement steers at.
 *
 * An agent walks straight where it can, and otherwise asks for a route. Routes are found oldest first, within a budget
 * of work for each tick. Navigation owns the ROUTE fragment, which an agent has only while the terrain has a wall, a
 * cost or congestion, or it has a DETOUR; for the rest, and for flyers, navigation does nothing.
 */
#ifndef SIM_MOVEMENT_NAVIGATION_H
#define SIM_MOVEMENT_NAVIGATION_H

#include "muster/ecs.h"
#include "sim/agents/motion.h"
#include "sim/core/clock.h"
#include "sim/movement/breaches.h"
#include "sim/movement/obstruction.h"

/* The budget, in the router's steps for each second of the world's time. What a tick overspends, later ones repay. */
enum {
    NAVIGATION_WORK_PER_SECOND = 420000,
    NAVIGATION_WORK_PER_AGENT_SECOND = 72,
};

typedef struct navigation navigation;

/* NULL when memory has run out. */
navigation *navigation_create(mu_ecs *ecs, mu_family *agents, terrain *ground, const world_clock *clock);
void navigation_destroy(navigation *self);

/* Gives a new walker what it would otherwise get at its first step, which would move it in storage. */
void navigation_add_fragments(mu_builder *builder, const terrain *ground);

obstruction *navigation_obstruction(const navigation *self);
breaches *navigation_breaches(navigation *self);

/*
 * The processor, which acts before each step of walking. Walking calls it again between the steps of a long tick. In
 * mid-step it only goes on finding the routes that the last tick had no budget for.
 */
void navigation_step(void *context);

#endif
