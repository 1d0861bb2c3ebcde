/* The tasks that give orders: a command to agents, and a destination to a squad. */
#include "sim/agents/abilities.h"
#include "sim/space/shapes.h"
#include "sim/trees/tasks.h"

/* ---- An order's target: something fixed, a query's best item, or an anchor ---- */

typedef struct target_choice {
    const char *fixed_field; /* NULL unless that is set */
    const Pb__SpatialQuery *query;
    const Pb__SpatialQuery__Anchor *anchor;
} target_choice;

static bool check_target(const definition_check *check, target_choice choice, const mu_path *path)
{
    const char *other = choice.fixed_field != NULL ? choice.fixed_field : "query";

    if (choice.query != NULL && choice.fixed_field != NULL)
        return mu_invalid(check->error, path, "query", "cannot go with \"%s\"; give one or the other", other);
    if (choice.anchor != NULL && (choice.fixed_field != NULL || choice.query != NULL))
        return mu_invalid(check->error, path, "anchor", "cannot go with \"%s\"; give one or the other", other);
    if (choice.query != NULL)
        return query_check(check->space, choice.query, check->asker, PATH_FIELD(path, "query"), check->error);
    return query_check_anchor(choice.anchor, check->asker, PATH_FIELD(path, "anchor"), check->error);
}

/* For a target that is a query or an anchor. */
static bool find_target(const task_call *call, target_choice choice, query_item *item)
{
    if (choice.query != NULL) {
        query_result best = subject_query(call->subject, choice.query);

        if (best.count == 0)
            return mu_fail(call->reason, MU_NOT_FOUND, "its query found nothing");
        *item = best.items[0];
        return true;
    }

    anchor found;

    if (!subject_find_anchor(call->subject, choice.anchor, &found))
        return mu_fail(call->reason, MU_NOT_FOUND, "there is nobody at its anchor");
    *item = (query_item){found.agent.id, found.place, 0};
    return true;
}

/* ---- Commands ---- */

static target_choice target_of_command(const Pb__TreeTask__Command *task)
{
    return (target_choice){task->target != NULL ? "target" : NULL, task->query, task->anchor};
}

static bool check_command(const tree_checking *checking, const Pb__TreeTask *whole, const mu_path *path)
{
    const Pb__TreeTask__Command *task = whole->command;
    const definition_check *check = &checking->check;
    const command_table *commands = &checking->all->agents->commands;
    uint16_t command = 0;

    if (PB_HAS(task, tag) && check->asker == ASKER_AGENT)
        return mu_invalid(check->error, path, "tag",
                          "picks among a team's or squad's agents, but this tree has no \"team\" or \"squad\"");
    if (task->target != NULL && task->target->score != 0)
        return mu_invalid(check->error, path, "target.score", "is only for a session's list of targets; leave it out");
    if (!check_target(check, target_of_command(task), path))
        return false;
    if (!check->against_world)
        return true;
    if (!commands_resolve(commands, task->command, path, "command", &command, check->error))
        return false;

    const action_kind *action = commands_choose(commands, command, 0).action;

    if (task->query != NULL)
        return !action->needs_agent || query_yields_agents(check->space, task->query) ||
               mu_invalid(check->error, path, "query", "must find agents for the command \"%s\"", task->command);
    if (task->anchor != NULL)
        return !action->needs_agent || query_anchor_can_be_agent(task->anchor, check->asker) ||
               mu_invalid(check->error, path, "anchor", "must be an agent for the command \"%s\"", task->command);
    return action->targetless || action->target_is_optional || task->target != NULL ||
           mu_invalid(check->error, path, "target",
                      "is required by the command \"%s\", unless there is a \"query\" or an \"anchor\"", task->command);
}

/* Every agent has refused the order. If it is for an ability, the first one may show why. */
static task_progress fail_refused(const task_call *call, uint32_t first, const char *name)
{
    const agent_store *agents = call->subject->agents;
    const mu_view agent = agents_view(agents, first);
    const uint16_t command = commands_find(&agents->commands, name);
    char cause[4 * TEXT_MAX_ID_LENGTH];

    if (commands_ability(&agents->commands, command) == NULL ||
        abilities_obstacle(agents, agent, command) == OBSTACLE_NONE)
        return task_fail(call, "no agent can obey \"%s\" now, or its target is not a valid one", name);
    abilities_explain(agents, agent, command, cause, sizeof cause);
    return task_fail(call, "agent %u %s", first, cause);
}

static task_progress give(const task_call *call, mu_ids ids, const char *command, Pb__Target *target)
{
    trees *all = call->runner->all;
    Pb__Selector selector = PB__SELECTOR__INIT;
    Pb__Order order = PB__ORDER__INIT;
    order_result result = {0};

    selector.ids = (uint32_t *)ids.items;
    selector.n_ids = ids.count;
    order.agents = &selector;
    order.command = (char *)command;
    order.target = target;
    subject_charge(call->subject, ids.count + all->agents->commands.definitions.count / NAMES_PER_UNIT);
    tasks_charge_sessions(call->subject);
    if (ids.count == 0)
        return task_fail(call, "there is no agent to give \"%s\" to", command);
    if (!orders_give(all->orders, &order, NULL, &call->subject->scratch, &result, call->reason))
        return TASKS_FAILED;
    tactics_release(all->planner, result.unassigned);
    if (result.count == 0)
        return fail_refused(call, ids.items[0], command);
    return TASKS_UNDER_WAY;
}

static task_progress start_command(const task_call *call)
{
    const Pb__TreeTask__Command *task = call->task->command;
    const bool searches = task->query != NULL || task->anchor != NULL;
    Pb__Target found = PB__TARGET__INIT;
    Pb__Vector place = PB__VECTOR__INIT;
    query_item item = {0};

    if (searches && !find_target(call, target_of_command(task), &item))
        return TASKS_FAILED;
    place.x = item.place.x;
    place.y = item.place.y;
    found.agent = item.agent;
    found.location = item.agent != 0 ? NULL : &place;
    return give(call, subject_agents(call->subject, task->tag), task->command, searches ? &found : task->target);
}

/* Those whose current order is the task's command. One that a client has ordered otherwise is not the tree's. */
static mu_ids obeying(const task_call *call)
{
    const agent_store *agents = call->subject->agents;
    uint16_t command = commands_find(&agents->commands, call->task->command->command);
    mu_ids all = subject_agents(call->subject, call->task->command->tag);
    uint32_t *ids = arena_take(&call->subject->scratch, all.count, sizeof *ids);
    uint32_t count = 0;

    for (uint32_t i = 0; ids != NULL && i < all.count; i++) {
        mu_view agent = agents_view(agents, all.items[i]);

        if (agents_ordered(agents, agent) && agents_task(agents, agent)->command == command)
            ids[count++] = agent.id;
    }
    return (mu_ids){ids, count};
}

static task_progress review_command(const task_call *call)
{
    return obeying(call).count > 0 ? TASKS_UNDER_WAY : TASKS_DONE;
}

static void stop_command(const task_call *call)
{
    mu_ids ids = obeying(call);

    for (uint32_t at = 0; at < ids.count; at++)
        orders_finish(call->runner->all->orders, ids.items[at], PB__EVENT__OUTCOME__CANCELLED);
}

const task_kind COMMAND_TASK = {"command", check_command, start_command, review_command, stop_command};

/* ---- Squads ---- */

static target_choice target_of_squad(const Pb__TreeTask__Squad *task)
{
    return (target_choice){task->destination != NULL ? "destination" : NULL, task->query, task->anchor};
}

static bool is_a_march(const Pb__TreeTask__Squad *task)
{
    return task->destination != NULL || task->query != NULL || task->anchor != NULL;
}

static bool gives_stance(const Pb__TreeTask__Squad *task)
{
    return task->stance != PB__SQUAD__STANCE__STANCE_UNSPECIFIED;
}

static bool check_squad(const tree_checking *checking, const Pb__TreeTask *whole, const mu_path *path)
{
    const Pb__TreeTask__Squad *task = whole->squad;
    const definition_check *check = &checking->check;

    if (text_is_empty(task->id) && check->asker == ASKER_TEAM)
        return mu_invalid(check->error, path, "id", "is required in a team's tree; give a squad's id");
    if (!is_a_march(task) && !PB_HAS(task, facing) && task->formation == NULL && !gives_stance(task))
        return mu_invalid(check->error, path, NULL,
                          "changes nothing; give a destination, query, anchor, facing, formation or stance");
    if (!check_target(check, target_of_squad(task), path))
        return false;
    if (!check->against_world)
        return true;
    if (!text_is_empty(task->id) &&
        !squads_resolve(check->space->squads, task->id, path, "id", &(uint32_t){0}, check->error))
        return false;
    return task->destination == NULL ||
           terrain_check_place(check->space->agents->terrain, vector_ground(task->destination), path, "destination",
                               check->error);
}

/* The squad as it is defined now, in the scratch; or NULL, with the reason. */
static Pb__Squad *read_squad(const task_call *call)
{
    const squads *all = call->subject->space->squads;
    const char *name = text_is_empty(call->task->squad->id) ? call->subject->squad : call->task->squad->id;
    Pb__Squad *squad = NULL;

    if (text_is_empty(name))
        name = squads_name(all, subject_squad(call->subject));
    if (text_is_empty(name))
        task_fail(call, "its agent is in no squad");
    else if (squads_get(all, name, &call->subject->scratch, &squad, call->reason) && !call->subject->scratch.failed)
        return squad;
    return NULL;
}

static task_progress start_squad(const task_call *call)
{
    const Pb__TreeTask__Squad *task = call->task->squad;
    Pb__Squad *squad = read_squad(call);
    Pb__Vector place = PB__VECTOR__INIT;
    query_item item = {0};

    if (squad == NULL ||
        (is_a_march(task) && task->destination == NULL && !find_target(call, target_of_squad(task), &item)))
        return TASKS_FAILED;
    place.x = item.place.x;
    place.y = item.place.y;
    if (is_a_march(task)) {
        squad->destination = task->destination != NULL ? task->destination : &place;
        squad->has_facing_case = PB_DEFAULT(Squad)->has_facing_case;
    }
    if (PB_HAS(task, facing))
        PB_SET(squad, facing, task->facing);
    if (task->formation != NULL)
        squad->formation = task->formation;
    if (gives_stance(task))
        squad->stance = task->stance;
    subject_charge(call->subject, 1 + squad->member_count);
    if (!squads_put(call->runner->all->updater->squads, squad, NULL, call->reason))
        return TASKS_FAILED;
    return is_a_march(task) ? TASKS_UNDER_WAY : TASKS_DONE;
}

static task_progress review_squad(const task_call *call)
{
    if (!is_a_march(call->task->squad))
        return TASKS_DONE;

    const Pb__Squad *squad = read_squad(call);

    if (squad == NULL)
        return TASKS_FAILED;
    if (squad->member_count == 0)
        return task_fail(call, "the squad \"%s\" has no members", squad->id);
    if (squad->destination == NULL)
        return task_fail(call, "the squad \"%s\" has had its destination taken away", squad->id);
    return squad->arrived ? TASKS_DONE : TASKS_UNDER_WAY;
}

const task_kind SQUAD_TASK = {"squad", check_squad, start_squad, review_squad};
