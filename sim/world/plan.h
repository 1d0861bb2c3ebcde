/* PlanAssignments, which needs no world of the caller's. It keeps nothing, and any thread may call it. */
#ifndef SIM_WORLD_PLAN_H
#define SIM_WORLD_PLAN_H

#include "sim/tactics/call/call.h"
#include "sim/world/world.h"

/* The checks that need no planning. Their time is in proportion to the request's size. */
bool plan_check_request(const Pb__PlanAssignmentsRequest *request, mu_error *error);

/* Answers a request that has passed those, in the arena, under the newest rules. The options' extensions
 * are not used. */
Pb__PlanAssignmentsResponse *plan_assignments(const Pb__PlanAssignmentsRequest *request, const world_options *options,
                                              arena *arena, mu_error *error);

#endif
