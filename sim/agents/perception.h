/* Who sees whom. An agent perceives another whose centre is within its radius and angle, if no wall is in the way. */
#ifndef SIM_AGENTS_PERCEPTION_H
#define SIM_AGENTS_PERCEPTION_H

#include "sim/agents/agents.h"

/* Whether one living agent perceives another now. One that is asleep, or lacks the trait, perceives nobody. */
bool perception_sees(const agents *self, mu_view observer, mu_view other);

/* Fog of war: a team's own agents and those that they perceive, by rising id. On the world's thread, between ticks. */
mu_ids perception_visible_to(agents *self, uint8_t team, arena *arena);

/* The same question about one place, such as a projectile's, given the grid of movement_survey. */
bool perception_team_sees(const agents *self, const neighbours *grid, uint8_t team, vec2 place);

#endif
