/* Shorthand for tests of agents, on top of worlds.h. The texts are printf formats in the same style. */
#ifndef TESTS_SUPPORT_BATTLES_H
#define TESTS_SUPPORT_BATTLES_H

#include "tests/support/worlds.h"

/* A world with these templates and `dummy`, which has 1,000 health and nothing else. */
world *test_world_of(const char *templates, ...) MU_PRINTF(1);

/* Spawns one agent and returns its id. `more` is further fields of the Spawn, each after a comma. */
uint32_t test_spawn(world *battle, const char *name, uint32_t team, double x, double y);
uint32_t test_spawn_with(world *battle, const char *name, uint32_t team, double x, double y, const char *more);

/* `fields` are those of the Order or the Update beside its selector. */
const Pb__InputResult *test_order(world *battle, uint32_t id, const char *fields, ...) MU_PRINTF(3);
void test_order_attack(world *battle, uint32_t id, uint32_t target);
void test_order_to(world *battle, uint32_t id, const char *command, double x, double y);
void test_update(world *battle, uint32_t id, const char *fields, ...) MU_PRINTF(3);

/* A wall along x = 55 to 56, from one y to another. */
void test_wall(world *battle, double low, double high);

/* 0 for one that is not alive. */
float test_health(world *battle, uint32_t id);
bool test_holds(world *battle, uint32_t id, const char *tag);
float test_distance(world *battle, uint32_t id, double x, double y);

const Pb__ListEventsResponse *test_events(world *battle, const char *type);
const Pb__World *test_summary(world *battle);

#endif
