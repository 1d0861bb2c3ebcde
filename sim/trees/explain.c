/* Says what an agent does, who told it to, and what its trees wait for. It changes no state. */
#include "sim/agents/abilities.h"
#include "sim/agents/buffs.h"
#include "sim/perception/perception.h"
#include "sim/trees/tasks.h"

#define SOURCE(name) PB__AGENT_EXPLANATION__SOURCE__##name

enum {
    MAX_TREES = 8, /* that one answer shows */
    MAX_WAYS = TREE_MAX_DEPTH * 16 + TREE_MAX_STATES,
};

typedef struct explaining {
    const trees *all;
    const agent_store *agents;
    mu_view agent;
    bool without_fog;
    work_meter meter;
    arena *arena;
    Pb__AgentExplanation *answer;
} explaining;

/* ---- What it does ---- */

static const char *word_target(const task *current, arena *arena)
{
    if (current->target != 0)
        return arena_print(arena, " on agent %u", current->target);
    return current->has_place
               ? arena_print(arena, " at (%.1f, %.1f)", (double)current->place.x, (double)current->place.y)
               : "";
}

static bool is_hidden(const explaining *self, uint32_t id)
{
    const mu_view other = agents_view(self->agents, id);

    if (self->without_fog || other.block == NULL)
        return false;

    const watchers *team = perception_watchers(self->agents, agents_team(self->agents, self->agent), self->arena);

    return team == NULL || !perception_visible(team, other);
}

/* The goal of one who goes after another is where that other stands. */
static const char *word_goal(const explaining *self, const goal *going)
{
    const attention *attention = ecs_view_get(self->agent, self->agents->columns.attention);
    const task *current = agents_task(self->agents, self->agent);

    if (is_hidden(self, current->target) || (attention != NULL && is_hidden(self, attention->subject)))
        return "an agent that its team does not see";
    return arena_print(self->arena, "(%.1f, %.1f)", (double)going->place.x, (double)going->place.y);
}

static const char *word_walk(const explaining *self, const goal *going)
{
    if (going == NULL || going->kind == GOAL_NONE || going->progress == GOAL_ARRIVED)
        return "standing";
    return arena_print(self->arena, "%s %s",
                       going->progress == GOAL_UNREACHABLE       ? "standing, with no way to"
                       : agents_flies(self->agents, self->agent) ? "flying to"
                                                                 : "walking to",
                       word_goal(self, going));
}

static const char *word_readying(const explaining *self, uint16_t command, const goal *going)
{
    char cause[256];

    if (abilities_obstacle(self->agents, self->agent, command) == OBSTACLE_NONE)
        return arena_print(self->arena, "%s, getting ready to cast \"%s\"", word_walk(self, going),
                           commands_name(&self->agents->commands, command));
    abilities_explain(self->agents, self->agent, command, cause, sizeof cause);
    return arena_print(self->arena, "waiting, since it %s", cause);
}

static const char *word_activity(const explaining *self)
{
    const agent_store *agents = self->agents;
    const attention *attention = ecs_view_get(self->agent, agents->columns.attention);
    const goal *going = ecs_view_get(self->agent, agents->columns.goal);
    const caster *casting = ecs_view_get(self->agent, agents->columns.caster);
    const breach *breaking = going != NULL ? mu_view_get(self->agent, &BREACH) : NULL;
    const task *current = agents_task(agents, self->agent);
    const uint8_t states = agents_states(agents, self->agent);
    mu_view other = agents_view(agents, attention != NULL ? attention->subject : 0);

    if (states & STATE_SLEEPING)
        return "asleep";
    if (states & STATE_AIRBORNE)
        return "in the air";
    if (agents_stunned(agents, agents_identity(agents, self->agent)))
        return "stunned";
    if (caster_is_winding_up(casting, current))
        return arena_print(self->arena, "casting \"%s\"", commands_name(&agents->commands, current->command));
    if (task_is_running(current) && current->action == PB__COMMAND__ACTION__CAST)
        return word_readying(self, current->command, going);
    if (breaking != NULL && breaking->building != 0)
        return arena_print(self->arena, "breaking through agent %u on its way to %s", breaking->building,
                           word_goal(self, going));
    if (other.block == NULL)
        return word_walk(self, going);

    bool hostile = teams_attitude(&agents->teams, agents_team(agents, self->agent), agents_team(agents, other)) ==
                   PB__ATTITUDE__HOSTILE;
    bool closing = going != NULL && going->kind == GOAL_CHASE && going->progress == GOAL_UNDER_WAY;

    if (closing)
        return arena_print(self->arena, "closing in to %s agent %u", hostile ? "attack" : "help", other.id);
    return arena_print(self->arena, "%s agent %u", hostile ? "attacking" : "helping", other.id);
}

/* ---- Its trees ---- */

static const char *word_trigger(const runner *running, const state_node *node, const Pb__Transition *way, arena *arena)
{
    static const char *const OUTCOMES[] = {"", "its tasks to be done", "a task to fail",
                                           "its sessions to have assignments", "its sessions to have no assignments"};
    const world_clock *clock = running->all->agents->clock;

    switch (way->trigger_case) {
    case PB__TRANSITION__TRIGGER_ON:
        return OUTCOMES[way->on];
    case PB__TRANSITION__TRIGGER_SIGNAL:
        return arena_print(arena, "the signal \"%s\"", way->signal);
    default:
        return arena_print(arena, "%g s in the state, of which %.2f have passed", (double)way->after,
                           (double)(clock->tick - running->run->entered_ticks[node->depth]) / clock->tick_rate);
    }
}

/* `awaited` is the trigger if that has yet to come, or else NULL. */
static void add_way(explaining *self, runner *running, Pb__AgentExplanation__Tree *shown, const state_node *from,
                    const char *to, const char *awaited, Pb__Condition *const *when, size_t count)
{
    Pb__AgentExplanation__Way *way = PB_NEW(self->arena, AgentExplanation__Way);
    const char *text = awaited != NULL ? arena_print(self->arena, "it waits for %s", awaited) : "";

    if (way == NULL || shown->n_ways == MAX_WAYS)
        return;
    way->from = arena_text(self->arena, from != NULL ? from->state->name : "");
    way->to = arena_text(self->arena, to);
    way->triggered = awaited == NULL;
    way->conditions = conditions_report(&running->subject, when, count, self->arena);
    way->n_conditions = way->conditions != NULL ? count : 0;
    for (size_t i = 0; i < way->n_conditions; i++) {
        if (!way->conditions[i]->holds || when[i]->measure_case == PB__CONDITION__MEASURE_CHANCE)
            text = arena_print(self->arena, "%s%s%s", text, text[0] != '\0' ? "; " : "", way->conditions[i]->text);
    }
    way->text = arena_text(self->arena, text[0] != '\0' ? text : "nothing holds it back but the time of its next look");
    shown->ways[shown->n_ways++] = way;
}

static void add_ways(explaining *self, runner *running, const uint16_t *chain, Pb__AgentExplanation__Tree *shown)
{
    const state_node *nodes = running->tree->nodes.items;
    const state_node *node = NULL;

    shown->ways = ARENA_NEW(self->arena, Pb__AgentExplanation__Way *, MAX_WAYS);
    if (shown->ways == NULL)
        return;
    for (size_t depth = 0; depth < shown->n_states; depth++) {
        node = &nodes[chain[depth]];
        for (size_t i = 0; i < node->state->n_transitions; i++) {
            const Pb__Transition *way = node->state->transitions[i];
            bool triggered = run_is_triggered(running, node, way, running->run->signals);

            add_way(self, running, shown, node, way->to,
                    triggered ? NULL : word_trigger(running, node, way, self->arena), way->when, way->n_when);
        }
    }
    for (const state_node *inner = nodes; inner < nodes + running->tree->nodes.count; inner++) {
        if (inner->parent == running->run->state)
            add_way(self, running, shown, node, inner->state->name, NULL, inner->state->when, inner->state->n_when);
    }
}

static bool gives_current_order(const explaining *self, const Pb__TreeState *state)
{
    const agent_store *agents = self->agents;
    const char *command = commands_name(&agents->commands, agents_task(agents, self->agent)->command);

    for (size_t i = 0; i < state->n_tasks && agents_ordered(agents, self->agent); i++) {
        const Pb__TreeTask__Command *task =
            state->tasks[i]->kind_case == PB__TREE_TASK__KIND_COMMAND ? state->tasks[i]->command : NULL;

        if (task != NULL && strcmp(task->command, command) == 0 &&
            (text_is_empty(task->tag) || agents_hold(agents, agents_profile(agents, self->agent), task->tag)))
            return true;
    }
    return false;
}

static void add_tree(explaining *self, run_owner owner)
{
    Pb__AgentExplanation *answer = self->answer;
    uint16_t chain[TREE_MAX_DEPTH];
    tree_run run;
    runner running;

    /* Only tasks write through a runner's `all`, and none is run here. */
    if (answer->n_trees == MAX_TREES || !run_open((trees *)self->all, owner, &self->meter, &run, &running))
        return;

    Pb__AgentExplanation__Tree *shown = answer->trees[answer->n_trees++];
    const size_t length = (size_t)run_trace(&running, run.state, chain);

    running.subject.work_limit = subject_work_allowance(self->agents); /* for the whole answer */
    shown->id = arena_text(self->arena, running.tree->definition->id);
    shown->states = ARENA_NEW(self->arena, char *, TREE_MAX_DEPTH);
    for (; shown->states != NULL && shown->n_states < length; shown->n_states++) {
        const Pb__TreeState *state = running.tree->nodes.items[chain[shown->n_states]].state;

        shown->states[shown->n_states] = arena_text(self->arena, state->name);
        shown->since_tick = run.entered_ticks[shown->n_states];
        if (answer->source == SOURCE(ORDER) && gives_current_order(self, state)) {
            answer->source = SOURCE(STATE_TREE);
            answer->source_id = shown->id;
        }
    }
    if (self->without_fog)
        add_ways(self, &running, chain, shown);
    subject_clear_scratch(&running.subject);
}

static void add_trees(explaining *self, const char *squad)
{
    const trees *all = self->all;

    add_tree(self, (run_owner){self->agent.id, false});
    for (uint32_t place = 0; place < all->stored.count; place++) {
        const stored_tree *tree = &all->stored.items[place];

        if (tree->commander != 0 && !text_is_empty(squad) && strcmp(tree->definition->squad, squad) == 0)
            add_tree(self, (run_owner){tree->commander, true});
    }
    for (uint32_t place = 0; place < all->stored.count; place++) {
        const stored_tree *tree = &all->stored.items[place];

        if (tree->commander != 0 && tree_asker(tree->definition) == ASKER_TEAM &&
            tree->definition->team == agents_team(self->agents, self->agent))
            add_tree(self, (run_owner){tree->commander, true});
    }
}

/* ---- Who told it to ---- */

static char *assigning_session(const explaining *self)
{
    Pb__ListAssignmentsRequest request = *PB_DEFAULT(ListAssignmentsRequest);

    PB_SET(&request, agent, self->agent.id);

    const Pb__ListAssignmentsResponse *found =
        tactics_list_assignments(self->all->planner, &request, self->arena, NULL);

    return found != NULL && found->n_assignments > 0 ? found->assignments[0]->session : arena_text(self->arena, "");
}

static void find_source(const explaining *self, const squad_member *member)
{
    const task *current = agents_task(self->agents, self->agent);
    const attention *attention = ecs_view_get(self->agent, self->agents->columns.attention);
    const bool engaged = attention != NULL && mu_alive(self->agents->family, attention->subject);
    Pb__AgentExplanation *answer = self->answer;

    answer->source = current->source == TASK_ORDERED ? SOURCE(ORDER) : SOURCE(ITSELF);
    if (current->source == TASK_ASSIGNED) {
        answer->source = SOURCE(SESSION);
        answer->source_id = assigning_session(self);
    } else if (!task_is_running(current) && !engaged && member != NULL && squad_has_destination(member)) {
        answer->source = SOURCE(SQUAD);
        answer->source_id = arena_text(self->arena, squads_name(self->all->queries->squads, member->squad));
    }
}

/* What to add for one that has an assignment, but is not carrying it out. */
static const char *word_failure(const explaining *self, const task *current)
{
    if (current->source != TASK_DONE || current->built_in != PB__EVENT__OUTCOME__UNREACHABLE)
        return "";
    return arena_print(self->arena, " It found no way to carry out \"%s\"%s, from the session \"%s\".",
                       commands_name(&self->agents->commands, current->command), word_target(current, self->arena),
                       assigning_session(self));
}

static const char *word_giver(const explaining *self)
{
    const trees *all = self->all;
    const char *id = self->answer->source_id;

    if (self->answer->source == SOURCE(ORDER))
        return "a direct order";
    if (self->answer->source == SOURCE(STATE_TREE))
        return arena_print(self->arena, "the state tree \"%s\"", id);
    for (uint32_t i = 0; i < all->sessions.count; i++) {
        const tree_session *started = &all->sessions.items[i];
        const tree_run *run = strcmp(started->id, id) == 0 ? run_of(all, started->owner) : NULL;

        if (run != NULL)
            return arena_print(self->arena, "the session \"%s\" of the state tree \"%s\"", id,
                               all->stored.items[run->tree].definition->id);
    }
    return arena_print(self->arena, "the session \"%s\"", id);
}

static char *word_source(const explaining *self)
{
    const task *current = agents_task(self->agents, self->agent);
    const Pb__AgentExplanation *answer = self->answer;

    if (answer->source == SOURCE(ITSELF))
        return arena_print(self->arena, "It has no command, and acts of its own accord.%s",
                           word_failure(self, current));
    if (answer->source == SOURCE(SQUAD))
        return arena_print(self->arena, "It has no command, and keeps with its squad \"%s\".%s", answer->source_id,
                           word_failure(self, current));

    return arena_print(self->arena, "It has the command \"%s\"%s, from %s.",
                       commands_name(&self->agents->commands, current->command), word_target(current, self->arena),
                       word_giver(self));
}

/* ---- The answer in words ---- */

static void say(const explaining *self, char *line)
{
    self->answer->lines[self->answer->n_lines++] = line;
}

static void say_buffs(const explaining *self)
{
    Pb__Agent described = PB__AGENT__INIT;
    const char *list = "";

    buffs_describe_agent(self->agents, self->agent, self->arena, &described);
    for (size_t i = 0; i < described.n_buff_stacks; i++) {
        const Pb__Agent__BuffStacksEntry *held = described.buff_stacks[i];

        list = arena_print(self->arena, "%s%s\"%s\"%s", list, i > 0 ? ", " : "", held->key,
                           held->value > 1 ? arena_print(self->arena, " (%u stacks)", held->value) : "");
    }
    if (described.n_buff_stacks > 0)
        say(self, arena_print(self->arena, "It has the buff%s %s.", described.n_buff_stacks > 1 ? "s" : "", list));
}

static void say_abilities(const explaining *self)
{
    const Pb__Template *definition = agents_template_of(self->agents, self->agent)->definition;
    char text[4 * TEXT_MAX_ID_LENGTH];

    for (size_t i = 0; i < definition->n_abilities; i++) {
        const uint16_t command = commands_find(&self->agents->commands, definition->abilities[i]);

        if (command == COMMAND_NONE)
            continue;
        abilities_explain(self->agents, self->agent, command, text, sizeof text);
        say(self, arena_print(self->arena, "It %s.", text));
    }
}

static void write_lines(const explaining *self)
{
    Pb__AgentExplanation *answer = self->answer;
    size_t room = 3 + AGENT_MAX_ABILITIES + answer->n_trees;

    for (size_t i = 0; i < answer->n_trees; i++)
        room += answer->trees[i]->n_ways;
    answer->lines = ARENA_NEW(self->arena, char *, room);
    if (self->arena->failed)
        return;
    say(self, arena_print(self->arena, "Agent %u is %s.", self->agent.id, answer->doing));
    say(self, word_source(self));
    say_buffs(self);
    say_abilities(self);
    for (size_t i = 0; i < answer->n_trees; i++) {
        const Pb__AgentExplanation__Tree *tree = answer->trees[i];

        if (tree->n_states == 0)
            say(self, arena_print(self->arena, "The tree \"%s\" has not started.", tree->id));
        else
            say(self, arena_print(self->arena, "The tree \"%s\" has been in \"%s\" since tick %u.", tree->id,
                                  tree->states[tree->n_states - 1], tree->since_tick));
        for (size_t way = 0; way < tree->n_ways; way++)
            say(self, arena_print(self->arena, "To \"%s\": %s.", tree->ways[way]->to, tree->ways[way]->text));
    }
}

bool trees_explain_agent(const trees *self, const Pb__ExplainAgentRequest *request, arena *arena,
                         Pb__AgentExplanation *answer, mu_error *error)
{
    const agent_store *agents = self->agents;
    const mu_view agent = agents_view(agents, request->id);
    explaining asked = {self, agents, agent, !PB_HAS(request, visible_to), .arena = arena, .answer = answer};

    /* One answer for others' agents, the dead and the unborn, so that it gives nothing away. */
    if (PB_HAS(request, visible_to) && (agent.block == NULL || agents_team(agents, agent) != request->visible_to))
        return mu_fail(error, MU_NOT_FOUND, "team %u has no agent %u", request->visible_to, request->id);
    if (agent.block == NULL)
        return mu_fail(error, MU_NOT_FOUND, "no agent with the id %u is alive", request->id);

    const squad_member *member = ecs_view_get(agent, agents->columns.member);

    answer->trees = PB_NEW_LIST(arena, AgentExplanation__Tree, MAX_TREES);
    if (answer->trees == NULL)
        return error_out_of_memory(error);
    answer->doing = arena_text(arena, word_activity(&asked));
    find_source(&asked, member);
    add_trees(&asked, member != NULL ? squads_name(self->queries->squads, member->squad) : "");
    write_lines(&asked);
    return true;
}
