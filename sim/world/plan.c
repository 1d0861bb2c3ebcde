#include "sim/world/plan.h"

#include "sim/world/assembly.h"

bool plan_check_request(const Pb__PlanAssignmentsRequest *request, mu_error *error)
{
    return plan_call_check(request, error);
}

/* The definitions go into an empty world, so they are checked and resolved as a scenario's are, under
 * the same paths. */
Pb__PlanAssignmentsResponse *plan_assignments(const Pb__PlanAssignmentsRequest *request, const world_options *options,
                                              arena *arena, mu_error *error)
{
    Pb__Scenario definitions = *PB_DEFAULT(Scenario);
    world_options plain = *options;

    definitions.templates = request->templates;
    definitions.n_templates = request->n_templates;
    definitions.commands = request->commands;
    definitions.n_commands = request->n_commands;
    definitions.attitudes = request->attitudes;
    definitions.n_attitudes = request->n_attitudes;
    definitions.tactics = request->tactics;
    plain.extensions = NULL;

    world *empty = world_create(&definitions, NULL, &plain, error);
    if (empty == NULL)
        return NULL;

    Pb__PlanAssignmentsResponse *response = plan_call_answer(empty->tactics, empty->agents, request, arena, error);
    world_destroy(empty);
    return response;
}
