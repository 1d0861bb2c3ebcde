/* What the planner's tests share: a small world, and its assignments as text. Texts are JSON as in worlds.h. */
#ifndef TESTS_UNIT_SIM_TACTICS_PLANNING_H
#define TESTS_UNIT_SIM_TACTICS_PLANNING_H

#include "tests/support/worlds.h"

#define TEXT(...) arena_print(test_arena(), __VA_ARGS__)

#define OWN_TEAM "'assigneeSources': [{'team': {}}]"
#define AGAINST_TEAM_2 OWN_TEAM ", 'targetSources': [{'team': {'team': 2}}]"
#define POST(x, y) "{'location': {'x': " #x ", 'y': " #y "}}"
#define POSTS(items) "'targetSources': [{'targets': {'items': [" items "]}}]"
#define ONE_EACH "'tactics': {'maxAssigneesPerTarget': 1}"

/*
 * A scenario with these fields, the squads alpha and bravo, and the templates walker, fighter, nurse and post. None of
 * them does anything of its own accord.
 */
Pb__Scenario *planning_scenario(const char *fields);
world *planning_world(const char *fields);

/* Returns the new agent's id. `fields` are further ones of the Spawn, and may be empty. */
uint32_t place_agent(world *battle, const char *template, uint32_t team, double x, double y, const char *fields);

/* A session of team 1, with these batches and further fields. */
const char *session_text(const char *id, const char *batches, const char *fields);
const Pb__Session *start_session(world *battle, const char *id, const char *batches, const char *fields);
const Pb__Session *replan_session(world *battle, const char *id);
const Pb__Session *get_session(world *battle, const char *id);

const Pb__ListAssignmentsResponse *list_assignments(world *battle, const char *request);

/* "1>agent/4 2>cell/5,5,0", with "(stale)" or "(replaced)" after one that has ended. */
const char *assignments_text(const Pb__ListAssignmentsResponse *list);

/* The same for all that are active, and for all. */
const char *active_assignments(world *battle);
const char *all_assignments(world *battle);

/* Starts a session, gives its active_assignments, and stops it. */
const char *try_session(world *battle, const char *batches, const char *fields);

/* How many events of a type, such as "ASSIGNMENT_STALE", there have been. */
size_t count_events(world *battle, const char *type);

#endif
