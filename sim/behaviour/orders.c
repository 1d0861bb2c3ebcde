#include "sim/behaviour/orders.h"

#include <assert.h>

#include "sim/agents/abilities.h"
#include "sim/behaviour/last_seen.h"
#include "sim/behaviour/selectors.h"
#include "sim/behaviour/waypoints.h"
#include "sim/core/sort.h"
#include "sim/perception/perception.h"
#include "sim/space/shapes.h"

/* ---- An agent's current task and its queue ---- */

static inline bool is_custom(const agent_store *agents, uint16_t command)
{
    return agents->commands.definitions.items[command]->custom != NULL;
}

static inline bool ends_at_once(const task *given)
{
    return given->action == PB__COMMAND__ACTION__STOP && !given->custom;
}

/* For an agent whose TASK has just changed: it drops what it was doing and, if it can, sets off at once. */
static void action_begin(const agent_store *agents, mu_view agent)
{
    const task *current = agents_task(agents, agent);
    const action_kind *action = &agents->commands.actions[current->action];
    attention *attention = ecs_view_get(agent, agents->columns.attention);
    weapon *weapon = ecs_view_get(agent, agents->columns.weapon);
    goal *goal = ecs_view_get(agent, agents->columns.goal);
    caster *caster = ecs_view_get(agent, agents->columns.caster);

    if (caster != NULL)
        caster->stage = CAST_NONE;
    if (weapon != NULL && weapon->victim != 0 && !action->fights)
        *weapon = (struct weapon){.multiplier = weapon->multiplier};
    if (attention != NULL &&
        (!action->chooses_fights || action->goal == GOAL_HOLD || attention->stage != ATTENTION_CHASING))
        attention->think_tick = 0;
    if (attention != NULL && attention->subject != 0 && action->chooses_fights) {
        /* The fight goes on as one of its own choice, with the leash starting here. Only a holder leaves the chase. */
        attention->stage = ATTENTION_CHASING;
        attention->post = agents_position(agents, agent);
        if (goal != NULL && action->goal == GOAL_HOLD)
            goal_clear(goal);
        return;
    }
    if (attention != NULL && (attention->subject != current->target || !action->fights || action->chooses_fights)) {
        /* Left to itself, it does not go straight back to a foe that it has just failed to reach. */
        const bool idle = current->source == TASK_NONE && agents->rules->orders_keep_fights;
        const uint32_t wary_tick = idle ? attention->wary_tick : 0;

        *attention = attention_cleared(attention);
        attention->wary_tick = wary_tick;
    }
    if (goal == NULL || (current->target != 0 && action->needs_agent && goal->kind == GOAL_CHASE))
        return;
    *(vec2 *)ecs_view_get(agent, agents->columns.gaze) = (vec2){0, 0};
    goal_clear(goal);
    if (action->goal != GOAL_NONE && current->has_place && !agents_stunned(agents, agents_identity(agents, agent)))
        goal_set(goal, action->goal, current->place, agents_template_of(agents, agent)->arrival_radius);
}

void orders_begin_afresh(const agent_store *agents, mu_view agent)
{
    attention *attention = ecs_view_get(agent, agents->columns.attention);
    weapon *weapon = ecs_view_get(agent, agents->columns.weapon);

    if (attention != NULL)
        *attention = attention_cleared(attention);
    if (weapon != NULL && weapon->victim != 0)
        *weapon = (struct weapon){.multiplier = weapon->multiplier};
    action_begin(agents, agent);
}

void orders_assign(const agent_store *agents, mu_view agent, task given)
{
    task *current = agents_task(agents, agent);

    assert(current != NULL && given.action < ACTION_COUNT);
    if (current->source == TASK_ORDERED)
        return;
    /* A plan that keeps changing its target must not keep the agent from ever casting. */
    const bool winds_on = given.action == PB__COMMAND__ACTION__CAST && given.command == current->command &&
                          caster_is_winding_up(ecs_view_get(agent, agents->columns.caster), current);

    given.custom = is_custom(agents, given.command);
    given.source = ends_at_once(&given) ? TASK_DONE : TASK_ASSIGNED;
    *current = given;
    /* This is the planner's hot path, and an attack finds its own way in the next tick. */
    if (given.action != PB__COMMAND__ACTION__ATTACK && !winds_on)
        action_begin(agents, agent);
}

void orders_unassign(const agent_store *agents, mu_view agent)
{
    task *current = agents_task(agents, agent);

    if (current->source != TASK_ORDERED)
        *current = (task){0};
}

static void announce(const orders *self, mu_view agent, const task *ended, Pb__Event__Outcome outcome)
{
    events_add(self->events, &(event){.type = PB__EVENT__TYPE__ORDER_FINISHED,
                                      .agent = agent.id,
                                      .other = ended->target,
                                      .team = agents_team(self->agents, agent),
                                      .command = commands_name(&self->agents->commands, ended->command),
                                      .outcome = outcome});
    if (outcome != PB__EVENT__OUTCOME__CANCELLED && self->signalled != NULL &&
        mu_has(self->agents->family, agent.id, self->signalled))
        mu_signal(self->agents->family, agent.id,
                  outcome == PB__EVENT__OUTCOME__SUCCEEDED ? SIGNAL_ORDER_DONE : SIGNAL_ORDER_FAILED, 0);
}

static order_queue *queue_of(const orders *self, mu_view agent)
{
    return agents_ordered(self->agents, agent) ? mu_get(self->agents->family, agent.id, &ORDER_QUEUE) : NULL;
}

static task take_next(const orders *self, mu_view agent)
{
    order_queue *queue = queue_of(self, agent);
    task next = {0};

    if (queue == NULL)
        return next;
    if (queue->waiting.count > 0) {
        next = queue->waiting.items[0];
        LIST_REMOVE(&queue->waiting, 0, 1);
    }
    if (queue->waiting.count == 0)
        mu_remove(self->agents->family, agent.id, &ORDER_QUEUE);
    return next;
}

/* A stop finishes as soon as it starts, and halts the agent on its way past. */
static void start(const orders *self, mu_view agent, task next)
{
    task *current = agents_task(self->agents, agent);

    for (;;) {
        *current = next;
        action_begin(self->agents, agent);
        if (next.source != TASK_ORDERED || !ends_at_once(&next))
            return;
        announce(self, agent, current, PB__EVENT__OUTCOME__SUCCEEDED);
        next = take_next(self, agent);
    }
}

void orders_finish(const orders *self, uint32_t id, uint32_t outcome)
{
    mu_view agent = agents_view(self->agents, id);

    assert(agent.block != NULL && agents_ordered(self->agents, agent));
    announce(self, agent, agents_task(self->agents, agent), (Pb__Event__Outcome)outcome);
    start(self, agent, take_next(self, agent));
}

static void cancel_queue(const orders *self, mu_view agent)
{
    const order_queue *queue = queue_of(self, agent);

    if (queue == NULL)
        return;
    for (uint32_t index = 0; index < queue->waiting.count; index++)
        announce(self, agent, &queue->waiting.items[index], PB__EVENT__OUTCOME__CANCELLED);
    mu_remove(self->agents->family, agent.id, &ORDER_QUEUE);

    goal *current = ecs_view_get(agent, self->agents->columns.goal);
    if (current != NULL && waypoints_is_passing(current))
        goal_clear(current);
}

/* For an agent that has an order already. False if its queue is full. */
static bool enqueue(const orders *self, mu_view agent, task given, bool first)
{
    order_queue *queue = mu_add(self->agents->family, agent.id, &ORDER_QUEUE, NULL);

    if (queue == NULL || queue->waiting.count + 1 >= AGENT_MAX_ORDERS)
        return false;
    if (!first)
        return LIST_PUSH(self->agents->memory, &queue->waiting, given);
    if (LIST_INSERT(self->agents->memory, &queue->waiting, 0, *agents_task(self->agents, agent)))
        start(self, agent, given);
    return true;
}

/* ---- Giving orders ---- */

/* One input's orders. */
typedef struct ordering {
    const orders *orders;
    Pb__Order__Queue queue;
    const Pb__Target *target; /* only its tags count here */
    order_result result;
    uint32_t *unassigned; /* those whom an order has taken from a session */
} ordering;

static bool meets(const orders *self, mu_view agent, const tag_list *more, const Pb__TagRequirement *requirement)
{
    const char *tags[AGENT_MAX_TAGS];

    if (requirement == NULL)
        return true;
    uint32_t count = agent.block != NULL ? agents_tags(self->agents, agents_profile(self->agents, agent), tags) : 0;
    return tags_meet(&(tag_list){tags, count, more}, requirement);
}

static bool is_valid_target(const ordering *batch, mu_view agent, const Pb__Command *command, const task *given)
{
    const orders *self = batch->orders;
    const bool on_itself = given->target == 0 && !given->has_place;
    mu_view target = on_itself ? agent : agents_view(self->agents, given->target);

    if (given->target != 0 && target.block == NULL)
        return false;
    vec2 place = given->has_place ? given->place : agents_position(self->agents, target);
    if (command->max_range > 0 && vec2_distance(agents_position(self->agents, agent), place) > command->max_range)
        return false;
    return self->agents->commands.actions[command->action].accepts(
               agents_facts(self->agents, agent.id, agents_team(self->agents, agent), target)) &&
           meets(self, target, &TAG_LIST(batch->target, tags), command->target) &&
           meets(self, target, NULL, command_victims(command, agents_template_of(self->agents, agent)));
}

/* An order that will wait its turn may be for an ability that is not ready yet. */
static bool can_cast(const ordering *batch, mu_view agent, uint16_t command)
{
    const agent_store *agents = batch->orders->agents;
    const cast_obstacle obstacle = abilities_obstacle(agents, agent, command);

    if (batch->queue == PB__ORDER__QUEUE__APPEND && agents_ordered(agents, agent))
        return obstacle != OBSTACLE_NOT_HELD;
    return obstacle == OBSTACLE_NONE;
}

static bool can_take(const ordering *batch, mu_view agent, const task *given)
{
    const orders *self = batch->orders;
    const Pb__Command *command = self->agents->commands.definitions.items[given->command];
    const action_kind *action = &self->agents->commands.actions[command->action];

    return action_is_possible(action, agents_template_of(self->agents, agent)->traits,
                              ecs_view_get(agent, self->agents->columns.member) != NULL) &&
           meets(self, agent, NULL, command->obey) &&
           (command->ability == NULL || can_cast(batch, agent, given->command)) &&
           (action->targetless || is_valid_target(batch, agent, command, given));
}

bool orders_would_take(const orders *self, mu_view agent, uint16_t command, uint32_t target)
{
    const ordering batch = {.orders = self, .target = PB_DEFAULT(Target)};

    return can_take(&batch, agent, &(task){.command = command, .target = target});
}

/* An order that takes no time, such as a stop, repeats having none. */
static bool repeats(const task *current, const task *given)
{
    if (ends_at_once(given))
        return current->source == TASK_NONE;
    return current->source == TASK_ORDERED && current->command == given->command && current->action == given->action &&
           current->custom == given->custom && current->target == given->target &&
           current->has_place == given->has_place && vec2_equal(current->place, given->place) &&
           current->height == given->height && current->fogged == given->fogged;
}

static bool take(ordering *batch, mu_view agent, task given)
{
    const orders *self = batch->orders;
    task_source former = agents_task(self->agents, agent)->source;

    if (former == TASK_ORDERED && batch->queue > PB__ORDER__QUEUE__REPLACE)
        return enqueue(self, agent, given, batch->queue == PB__ORDER__QUEUE__PREPEND);
    if (self->agents->rules->orders_keep_fights && repeats(agents_task(self->agents, agent), &given)) {
        cancel_queue(self, agent);
        if (ends_at_once(&given))
            announce(self, agent, &given, PB__EVENT__OUTCOME__SUCCEEDED);
        return true;
    }
    if (former == TASK_ORDERED) {
        announce(self, agent, agents_task(self->agents, agent), PB__EVENT__OUTCOME__CANCELLED);
        cancel_queue(self, agent);
    } else if (former != TASK_NONE) {
        batch->unassigned[batch->result.unassigned.count++] = agent.id;
    }
    start(self, agent, given);
    return true;
}

/* `wanted` has the command and its target. */
static void give(ordering *batch, mu_view agent, task wanted, bool relative)
{
    const orders *self = batch->orders;

    wanted.action = (uint8_t)self->agents->commands.definitions.items[wanted.command]->action;
    wanted.source = TASK_ORDERED;
    if (self->agents->commands.actions[wanted.action].targetless)
        wanted = (task){.command = wanted.command, .action = wanted.action, .source = TASK_ORDERED};
    else if (relative && wanted.has_place)
        wanted.place = vec2_add(wanted.place, agents_position(self->agents, agent));
    wanted.custom = is_custom(self->agents, wanted.command);
    if (wanted.fogged)
        last_seen_note(self->agents, &wanted);

    if (can_take(batch, agent, &wanted) && take(batch, agent, wanted))
        batch->result.count++;
    else
        batch->result.refused++;
}

static bool open_batch(ordering *batch, arena *arena, size_t rows, mu_error *error)
{
    batch->unassigned = arena_take(arena, 2 * rows + 1, sizeof batch->unassigned[0]);
    return batch->unassigned != NULL || error_out_of_memory(error);
}

static void close_batch(ordering *batch)
{
    uint32_t count = batch->result.unassigned.count;

    sort_u32(batch->unassigned, batch->unassigned + count, count);
    batch->result.unassigned.items = batch->unassigned;
}

static bool check_target(const orders *self, const Pb__Command *command, const Pb__Target *target, const mu_path *path,
                         mu_error *error)
{
    const action_kind *action = &self->agents->commands.actions[command->action];

    if (target->score != 0)
        return mu_invalid(error, path, "score", "is only for a session's list of targets; leave it out");
    if (action->targetless)
        return true;
    if (target->location != NULL && target->offset != NULL)
        return mu_invalid(error, path, "offset", "cannot go with `location`; give one or the other");
    if (target->agent != 0)
        return agents_check_id(self->agents, target->agent, path, "agent", error);
    if (action->needs_agent)
        return mu_invalid(error, path, "agent", "is required by the command \"%s\"", command->id);
    if (command_is_cast_on_agents(command) && (target->location != NULL || target->offset != NULL))
        return mu_invalid(error, path, "agent",
                          "is required, since \"%s\" has no `area` and would reach nobody at a place; or give no "
                          "target, to cast it on the agent itself",
                          command->id);
    if (target->location == NULL && target->offset == NULL && !action->target_is_optional)
        return mu_invalid(error, path, NULL, "the command \"%s\" needs an `agent`, a `location` or an `offset`",
                          command->id);
    return true;
}

/* Leaves in `ids` only those who can take an order that has `visibleTo`, and counts the rest as refused. */
static void keep_within_fog(ordering *batch, uint8_t team, uint32_t target_id, mu_ids *ids, arena *arena)
{
    const agent_store *agents = batch->orders->agents;
    mu_view target = agents_view(agents, target_id);
    const watchers *eyes = target.block != NULL ? perception_watchers(agents, team, arena) : NULL;
    const bool is_hidden = target.block != NULL && (eyes == NULL || !perception_visible(eyes, target));
    uint32_t *kept = (uint32_t *)ids->items;
    uint32_t count = 0;

    for (uint32_t index = 0; index < ids->count && !is_hidden; index++) {
        if (agents_team(agents, agents_view(agents, ids->items[index])) == team)
            kept[count++] = ids->items[index];
    }
    batch->result.refused += ids->count - count;
    ids->count = count;
    if (target.block != NULL)
        last_seen_expect(agents);
}

static bool order_selected(ordering *batch, const Pb__Order *order, arena *arena, const mu_path *path, mu_error *error)
{
    const orders *self = batch->orders;
    const Pb__Vector *place = batch->target->offset != NULL ? batch->target->offset : batch->target->location;
    task wanted = {.target = batch->target->agent,
                   .place = vector_ground(place),
                   .height = place != NULL ? place->z : 0,
                   .has_place = place != NULL,
                   .fogged = PB_HAS(order, visible_to) && batch->target->agent != 0};
    mu_ids ids = {0};

    if (!commands_resolve(&self->agents->commands, order->command, path, "command", &wanted.command, error) ||
        !check_target(self, self->agents->commands.definitions.items[wanted.command], batch->target,
                      PATH_FIELD(path, "target"), error) ||
        !selector_pick(self->agents, self->squads, order->agents, PATH_FIELD(path, "agents"), arena, &ids, error) ||
        !open_batch(batch, arena, ids.count, error))
        return false;
    if (PB_HAS(order, visible_to))
        keep_within_fog(batch, (uint8_t)order->visible_to, wanted.target, &ids, arena);
    for (uint32_t index = 0; index < ids.count; index++)
        give(batch, agents_view(self->agents, ids.items[index]), wanted, batch->target->offset != NULL);
    close_batch(batch);
    return true;
}

bool orders_give(const orders *self, const Pb__Order *order, const mu_path *path, arena *arena, order_result *result,
                 mu_error *error)
{
    ordering batch = {.orders = self, .queue = order->queue, .target = PB_OR_DEFAULT(order->target, Target)};
    bool valid = order_selected(&batch, order, arena, path, error);

    *result = batch.result;
    return valid;
}

/* ---- Packed actions ---- */

enum {
    PALETTE_MAX = 256
};

/* The commands that the `command` column indexes. */
typedef struct palette {
    uint16_t commands[PALETTE_MAX];
    size_t count;
} palette;

static bool resolve_palette(const orders *self, const Pb__Actions *actions, palette *names, const mu_path *path,
                            mu_error *error)
{
    names->count = actions->n_commands;
    for (size_t index = 0; index < actions->n_commands; index++)
        if (!commands_resolve(&self->agents->commands, actions->commands[index], PATH_ITEM(path, "commands", index),
                              NULL, &names->commands[index], error))
            return false;
    if (names->count > 0)
        return true;
    /* Stop comes first, so that a row of zeros is harmless and the other numbers are the actions' own. */
    names->commands[names->count++] = self->agents->commands.built_in[PB__COMMAND__ACTION__STOP];
    for (int action = 1; action < PB__COMMAND__ACTION__STOP; action++)
        names->commands[names->count++] = self->agents->commands.built_in[action];
    return true;
}

static bool check_columns(const Pb__Actions *actions, const mu_path *path, mu_error *error)
{
    static const char *const NAMES[] = {"command", "target", "x", "y"};
    const size_t lengths[] = {actions->n_command, actions->n_target, actions->n_x, actions->n_y};

    for (size_t column = 0; column < COUNT_OF(lengths); column++)
        if (lengths[column] != 0 && lengths[column] != actions->n_agent)
            return mu_invalid(error, path, NAMES[column], "has %zu rows, but `agent` has %zu; give as many, or none",
                              lengths[column], actions->n_agent);
    if (actions->n_x != actions->n_y)
        return mu_invalid(error, path, actions->n_x == 0 ? "x" : "y", "is missing; give both `x` and `y`");
    if (actions->n_command + actions->n_commands == 0 && actions->n_target + actions->n_x > 0)
        return mu_invalid(
            error, path, "command",
            "is missing, so every row would stop; give it, or one for all as in \"commands\": [\"move\"]");
    return true;
}

static task read_row(const orders *self, const Pb__Actions *actions, const palette *names, size_t row)
{
    task wanted = {.command = names->commands[actions->n_command > 0 ? actions->command[row] : 0],
                   .target = actions->n_target > 0 ? actions->target[row] : 0};

    wanted.has_place = wanted.target == 0 && actions->n_x > 0 &&
                       !command_is_cast_on_agents(self->agents->commands.definitions.items[wanted.command]);
    if (wanted.has_place)
        wanted.place = (vec2){actions->x[row], actions->y[row]};
    return wanted;
}

static bool check_row(const orders *self, const Pb__Actions *actions, const palette *names, size_t row,
                      const mu_path *path, mu_error *error)
{
    if (!agents_check_id(self->agents, actions->agent[row], PATH_ITEM(path, "agent", row), NULL, error))
        return false;
    if (actions->n_command > 0 && actions->command[row] >= names->count)
        return mu_invalid(error, PATH_ITEM(path, "command", row), NULL,
                          "must be below %zu, the number of commands that it indexes", names->count);

    task wanted = read_row(self, actions, names, row);
    const Pb__Command *command = self->agents->commands.definitions.items[wanted.command];
    const action_kind *action = &self->agents->commands.actions[command->action];
    if (action->targetless || (wanted.has_place && !action->needs_agent) ||
        (wanted.target == 0 && action->target_is_optional))
        return true;
    if (wanted.target != 0)
        return agents_check_id(self->agents, wanted.target, PATH_ITEM(path, "target", row), NULL, error);
    return mu_invalid(error, PATH_ITEM(path, "target", row), NULL, "the command \"%s\" needs an agent%s", command->id,
                      action->needs_agent ? "" : ", or `x` and `y`");
}

bool orders_give_packed(const orders *self, const Pb__Actions *actions, const mu_path *path, arena *arena,
                        order_result *result, mu_error *error)
{
    ordering batch = {.orders = self, .queue = actions->queue, .target = PB_DEFAULT(Target)};
    palette names;

    *result = batch.result;
    if (!check_columns(actions, path, error) || !resolve_palette(self, actions, &names, path, error))
        return false;
    for (size_t row = 0; row < actions->n_agent; row++)
        if (!check_row(self, actions, &names, row, path, error))
            return false;
    if (!open_batch(&batch, arena, actions->n_agent, error))
        return false;
    for (size_t row = 0; row < actions->n_agent; row++) {
        mu_view agent = agents_view(self->agents, actions->agent[row]);
        if (agent.block != NULL)
            give(&batch, agent, read_row(self, actions, &names, row), actions->relative);
    }
    close_batch(&batch);
    *result = batch.result;
    return true;
}
