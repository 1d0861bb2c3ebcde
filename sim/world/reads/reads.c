/* The methods that a world answers by itself, one row each. None changes any state. */
#include <assert.h>

#include "muster/v1/methods.h"
#include "muster/v1/requests.pb-c.h"
#include "proto/support/page.h"
#include "sim/agents/attributes.h"
#include "sim/agents/buffs.h"
#include "sim/behaviour/lod.h"
#include "sim/movement/lanes/lanes.h"
#include "sim/movement/squads/squads.h"
#include "sim/queries/query.h"
#include "sim/queries/trace.h"
#include "sim/space/paths/grid_path.h"
#include "sim/space/terrain/relief.h"
#include "sim/tactics/tactics.h"
#include "sim/trees/trees.h"
#include "sim/world/parts.h"
#include "sim/world/reads/agents.h"

typedef struct question {
    world *world;
    const void *request;
    void *response; /* empty, for a reader to fill and return */
    arena *arena;
    mu_error *error;
} question;

static const char *id_of(const question *asked)
{
    return ((const Pb__GetByIdRequest *)asked->request)->id;
}

static void *filled(const question *asked, bool answered)
{
    return answered ? asked->response : NULL;
}

static void *get_template(const question *asked)
{
    return message_clone(asked->arena, templates_get(&asked->world->agents->templates, id_of(asked), asked->error));
}

static void *list_templates(const question *asked)
{
    const template_table *all = &asked->world->agents->templates;
    PAGE_BY_ID(asked->arena, all->definitions.items, all->definitions.count,
               (const Pb__ListTemplatesRequest *)asked->request, (Pb__ListTemplatesResponse *)asked->response,
               templates);
    return asked->response;
}

static void *get_command(const question *asked)
{
    return message_clone(asked->arena, commands_get(&asked->world->agents->commands, id_of(asked), asked->error));
}

static void *list_commands(const question *asked)
{
    size_t count = 0;
    Pb__Command **all = commands_list(&asked->world->agents->commands, asked->arena, &count);
    if (!asked->arena->failed)
        PAGE_BY_ID(asked->arena, all, count, (const Pb__ListCommandsRequest *)asked->request,
                   (Pb__ListCommandsResponse *)asked->response, commands);
    return asked->response;
}

static void *get_buff(const question *asked)
{
    return message_clone(asked->arena, buffs_get(asked->world->agents, id_of(asked), asked->error));
}

static void *list_buffs(const question *asked)
{
    buffs_list(asked->world->agents, asked->request, asked->arena, asked->response);
    return asked->response;
}

static Pb__Squad *with_attributes(const question *asked, Pb__Squad *squad)
{
    if (!asked->arena->failed)
        attributes_describe_squad(asked->world->agents, squads_find(asked->world->squads, squad->id), asked->arena,
                                  squad);
    return squad;
}

static void *get_squad(const question *asked)
{
    Pb__Squad *squad = NULL;

    if (!squads_get(asked->world->squads, id_of(asked), asked->arena, &squad, asked->error))
        return NULL;
    squads_list_slots(asked->world->squads, squad, asked->arena);
    return with_attributes(asked, squad);
}

static void *list_squads(const question *asked)
{
    const Pb__ListSquadsRequest *request = asked->request;
    Pb__ListSquadsResponse *response = asked->response;
    const squads *all = asked->world->squads;
    uint32_t first = 0;
    response->total_size = squads_count(all);
    while (first < response->total_size && strcmp(squads_name_at(all, first), request->page_token) <= 0)
        first++;
    uint32_t count = min_u32(response->total_size - first, page_size(request->page_size));
    response->squads = ARENA_NEW(asked->arena, Pb__Squad *, count);
    for (; response->squads != NULL && response->n_squads < count; response->n_squads++)
        response->squads[response->n_squads] =
            with_attributes(asked, squads_describe_at(all, first + (uint32_t)response->n_squads, asked->arena));
    if (first + count < response->total_size)
        response->next_page_token = arena_text(asked->arena, squads_name_at(all, first + count - 1));
    return response;
}

static void *get_obstacle(const question *asked)
{
    return filled(
        asked, terrain_get_obstacle(asked->world->terrain, id_of(asked), asked->arena, asked->response, asked->error));
}

static void *list_obstacles(const question *asked)
{
    return filled(asked, terrain_list_obstacles(asked->world->terrain, asked->request, asked->arena, asked->response,
                                                asked->error));
}

static void *get_lane(const question *asked)
{
    return lanes_get(asked->world->lanes, id_of(asked), asked->arena, asked->error);
}

static void *list_lanes(const question *asked)
{
    return filled(asked, lanes_list(asked->world->lanes, asked->request, asked->arena, asked->response, asked->error));
}

static void *get_terrain(const question *asked)
{
    const Pb__GetTerrainRequest *request = asked->request;

    return filled(asked, terrain_describe(asked->world->terrain, !request->omit_elevations, asked->arena,
                                          asked->response, asked->error));
}

static void *find_path(const question *asked)
{
    return filled(asked,
                  grid_path_find(asked->world->terrain, asked->request, asked->arena, asked->response, asked->error));
}

static void *trace(const question *asked)
{
    return filled(asked,
                  trace_answer(&asked->world->queries, asked->request, asked->arena, asked->response, asked->error));
}

static void add_states(const question *asked, Pb__Agent *const *shown, size_t count)
{
    for (size_t i = 0; i < count && !asked->arena->failed; i++)
        shown[i]->state = arena_text(asked->arena, trees_state_of(asked->world->trees, shown[i]->id));
}

static void *get_agent(const question *asked)
{
    Pb__Agent *response = asked->response;
    if (!read_agent(&(agent_reader){asked->world->agents, asked->world->squads}, asked->request, asked->arena, response,
                    asked->error))
        return NULL;
    add_states(asked, &response, 1);
    return response;
}

static void *inspect_agent(const question *asked)
{
    uint32_t id = ((const Pb__InspectAgentRequest *)asked->request)->id;
    Pb__Inspection *inspection = state_inspect(asked->world->agents->family, id, asked->arena);
    if (inspection == NULL)
        mu_fail(asked->error, MU_NOT_FOUND, "no agent with the id %u is alive", id);
    else
        buffs_name_inspected(asked->world->agents, asked->arena, inspection);
    return inspection;
}

static void *list_agents(const question *asked)
{
    Pb__ListAgentsResponse *response = asked->response;
    if (!read_agents(&(agent_reader){asked->world->agents, asked->world->squads}, asked->request, asked->arena,
                     response, asked->error))
        return NULL;
    add_states(asked, response->agents, response->n_agents);
    return response;
}

static void *get_state_tree(const question *asked)
{
    return trees_get(asked->world->trees, id_of(asked), asked->arena, asked->error);
}

static void *list_state_trees(const question *asked)
{
    trees_list(asked->world->trees, asked->request, asked->arena, asked->response);
    return asked->response;
}

static void *explain_agent(const question *asked)
{
    return filled(
        asked, trees_explain_agent(asked->world->trees, asked->request, asked->arena, asked->response, asked->error));
}

static void *get_objective(const question *asked)
{
    return objectives_get(&asked->world->objectives, id_of(asked), asked->arena, asked->error);
}

static void *list_objectives(const question *asked)
{
    objectives_list(&asked->world->objectives, asked->request, asked->arena, asked->response);
    return asked->response;
}

static void *get_lod(const question *asked)
{
    return lod_get(&asked->world->lod, asked->arena);
}

static void *list_inputs(const question *asked)
{
    return filled(asked,
                  schedule_list(&asked->world->schedule, asked->request, asked->arena, asked->response, asked->error));
}

static void *list_events(const question *asked)
{
    Pb__ListEventsResponse *response = asked->response;

    if (!events_list(asked->world->events, asked->request, asked->arena, response, asked->error) ||
        asked->arena->failed)
        return NULL;
    for (size_t index = 0; index < response->n_events; index++) {
        Pb__Vector *position = response->events[index]->position;

        if (position != NULL)
            position->z = terrain_elevation(asked->world->terrain, vector_ground(position));
    }
    return response;
}

static void *run_query(const question *asked)
{
    return filled(asked,
                  query_answer(&asked->world->queries, asked->request, asked->arena, asked->response, asked->error));
}

static void *get_plan(const question *asked)
{
    return tactics_get_plan(asked->world->tactics, id_of(asked), asked->arena, asked->error);
}

static void *list_plans(const question *asked)
{
    return tactics_list_plans(asked->world->tactics, asked->request, asked->arena, asked->error);
}

static void *get_session(const question *asked)
{
    return tactics_get_session(asked->world->tactics, id_of(asked), asked->arena, asked->error);
}

static void *list_sessions(const question *asked)
{
    return tactics_list_sessions(asked->world->tactics, asked->request, asked->arena, asked->error);
}

static void *explain_session(const question *asked)
{
    return tactics_explain_session(asked->world->tactics, asked->request, asked->arena, asked->error);
}

static void *list_assignments(const question *asked)
{
    return tactics_list_assignments(asked->world->tactics, asked->request, asked->arena, asked->error);
}

static void *list_reservations(const question *asked)
{
    return tactics_list_reservations(asked->world->tactics, asked->request, asked->arena, asked->error);
}

static void *(*const READERS[METHOD_COUNT])(const question *) = {
    [METHOD_GET_TEMPLATE] = get_template,
    [METHOD_LIST_TEMPLATES] = list_templates,
    [METHOD_GET_COMMAND] = get_command,
    [METHOD_LIST_COMMANDS] = list_commands,
    [METHOD_GET_BUFF] = get_buff,
    [METHOD_LIST_BUFFS] = list_buffs,
    [METHOD_GET_SQUAD] = get_squad,
    [METHOD_LIST_SQUADS] = list_squads,
    [METHOD_GET_OBSTACLE] = get_obstacle,
    [METHOD_LIST_OBSTACLES] = list_obstacles,
    [METHOD_GET_LANE] = get_lane,
    [METHOD_LIST_LANES] = list_lanes,
    [METHOD_GET_TERRAIN] = get_terrain,
    [METHOD_FIND_PATH] = find_path,
    [METHOD_TRACE] = trace,
    [METHOD_GET_AGENT] = get_agent,
    [METHOD_INSPECT_AGENT] = inspect_agent,
    [METHOD_LIST_AGENTS] = list_agents,
    [METHOD_GET_STATE_TREE] = get_state_tree,
    [METHOD_LIST_STATE_TREES] = list_state_trees,
    [METHOD_EXPLAIN_AGENT] = explain_agent,
    [METHOD_GET_OBJECTIVE] = get_objective,
    [METHOD_LIST_OBJECTIVES] = list_objectives,
    [METHOD_GET_LOD] = get_lod,
    [METHOD_LIST_INPUTS] = list_inputs,
    [METHOD_LIST_EVENTS] = list_events,
    [METHOD_RUN_QUERY] = run_query,
    [METHOD_GET_PLAN] = get_plan,
    [METHOD_LIST_PLANS] = list_plans,
    [METHOD_GET_SESSION] = get_session,
    [METHOD_LIST_SESSIONS] = list_sessions,
    [METHOD_EXPLAIN_SESSION] = explain_session,
    [METHOD_LIST_ASSIGNMENTS] = list_assignments,
    [METHOD_LIST_RESERVATIONS] = list_reservations,
};

bool world_answers(int method)
{
    return method >= 0 && method < METHOD_COUNT && READERS[method] != NULL;
}

void *world_read(world *self, int method, const void *request, arena *arena, mu_error *error)
{
    assert(world_answers(method) && !self->timeline.clock.ticking);
    if (!world_check_sound(self, error) || !message_check(request, NULL, error))
        return NULL;
    if (self->rules->version < RULES_NEWEST && !message_check_since(request, self->rules->version, NULL, error))
        return NULL;
    question asked = {self, request, message_new(arena, schema_methods[method].response), arena, error};
    void *response = asked.response == NULL ? NULL : READERS[method](&asked);
    if (!arena->failed && !memory_failed(&self->memory))
        return response;
    /* A read allocates only scratch, so the world is as sound as it was. */
    memory_clear_failure(&self->memory);
    movement_disturb(self->movement);
    error_out_of_memory(error);
    return NULL;
}
