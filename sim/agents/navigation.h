/*
 * Navigation: turns each agent's GOAL into the WAYPOINT that movement steers at.
 *
 * An agent walks straight where it can, and otherwise asks for a route. Routes are found oldest first, within a budget
 * of work for each tick. Navigation owns the ROUTE fragment, which agents have only while the terrain has a wall or a
 * cost; on plain terrain it does nothing.
 */
#ifndef SIM_AGENTS_NAVIGATION_H
#define SIM_AGENTS_NAVIGATION_H

#include "muster/ecs.h"
#include "sim/space/terrain.h"

/* The budget, in the router's steps for each second of the world's time. What a tick overspends, later ones repay. */
enum {
    NAVIGATION_WORK_PER_SECOND = 600000,
    NAVIGATION_WORK_PER_AGENT_SECOND = 180,
};

typedef struct navigation navigation;

/* Registers "navigation" in MU_PHASE_MOVE; call it before movement_create. Returns NULL when memory has run out. */
navigation *navigation_create(mu_ecs *ecs, mu_family *agents, terrain *ground, float tick_seconds);
void navigation_destroy(navigation *self);

#endif
