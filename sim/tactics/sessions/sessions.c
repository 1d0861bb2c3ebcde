/* The life of a session: its checks, its start, its evaluations, and its end. */
#include <inttypes.h>
#include <stdio.h>

#include "proto/support/text.h"
#include "sim/agents/events.h"
#include "sim/tactics/evaluation/batch.h"
#include "sim/tactics/sessions/gather.h"
#include "sim/tactics/sessions/spread.h"

session *sessions_find(const tactics *planner, const char *id, mu_error *error)
{
    for (uint32_t index = 0; index < planner->sessions.count; index++)
        if (strcmp(planner->sessions.items[index].definition->id, id) == 0)
            return &planner->sessions.items[index];
    mu_fail(error, MU_NOT_FOUND, "there is no session \"%s\"; list the world's sessions to see their ids", id);
    return NULL;
}

session *sessions_find_serial(const tactics *planner, uint32_t serial)
{
    for (uint32_t low = 0, high = planner->sessions.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        session *running = &planner->sessions.items[middle];

        if (running->serial == serial)
            return running;
        if (running->serial < serial)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

const Pb__Plan *session_plan(const tactics *planner, const session *running)
{
    const Pb__Session *definition = running->definition;

    return definition->plan != NULL ? definition->plan : plans_find(planner, definition->plan_id, NULL);
}

static bool check_plan_choice(const checking *context, const mu_path *path)
{
    const Pb__Session *definition = context->session;
    const tactics *planner = context->planner;
    suggestion meant = {.typed = definition->plan_id};

    if ((definition->plan != NULL) != text_is_empty(definition->plan_id))
        return mu_invalid(context->error, path, "plan", "give exactly one of plan and planId");
    if (definition->plan != NULL)
        return plan_check(context, definition->plan, PATH_FIELD(path, "plan"));
    if (plans_find(planner, definition->plan_id, NULL) != NULL)
        return true;
    for (uint32_t index = 0; index < planner->plans.count; index++)
        suggestion_offer(&meant, planner->plans.items[index]->id);
    if (meant.best != NULL)
        return mu_invalid(context->error, path, "planId", "there is no plan \"%s\"; did you mean \"%s\"?", meant.typed,
                          meant.best);
    return mu_invalid(context->error, path, "planId", "there is no plan \"%s\"; put it first", meant.typed);
}

static bool check_context(const checking *context, const mu_path *path)
{
    const mu_family *family = context->planner->agents->family;
    uint32_t leader = context->session->context_agent;

    if (context->in_advance)
        return true;
    if (leader >= mu_family_next_id(family))
        return mu_invalid(context->error, path, "contextAgent", "there has never been an agent %" PRIu32, leader);
    if (PB_HAS(context->session, team) || mu_alive(family, leader))
        return true;
    if (leader != 0)
        return context->restoring || mu_invalid(context->error, path, "contextAgent",
                                                "agent %" PRIu32 " has died; name another, or give a team", leader);
    return mu_invalid(context->error, path, "team", "is required, unless there is a contextAgent");
}

static bool check_pair_scores(const checking *context, const mu_path *path)
{
    const Pb__PairScores *pairs = context->session->pair_scores;

    if (!pair_scores_check(pairs, path, context->error))
        return false;
    for (size_t row = 0; pairs != NULL && row < pairs->n_score; row++) {
        if (!agent_id_check(context, pairs->assignee[row], PATH_ITEM(path, "assignee", row)) ||
            !agent_id_check(context, pairs->target[row], PATH_ITEM(path, "target", row)))
            return false;
    }
    return true;
}

bool session_check(const checking *context, const mu_path *path)
{
    const Pb__Session *definition = context->session;

    if (!check_plan_choice(context, path) || !check_context(context, path) ||
        !check_pair_scores(context, PATH_FIELD(path, "pairScores")))
        return false;
    if (!text_is_empty(definition->player) && !PB_HAS(definition, visible_to))
        return mu_invalid(context->error, path, "player", "needs `visibleTo`");
    if (definition->n_assignee_sources == 0)
        return mu_invalid(context->error, path, "assigneeSources", "needs at least one, for example {\"team\": {}}");
    return alternatives_check(context, &ASSIGNEE_SOURCES, definition->assignee_sources, definition->n_assignee_sources,
                              path, "assigneeSources") &&
           alternatives_check(context, &TARGET_SOURCES, definition->target_sources, definition->n_target_sources, path,
                              "targetSources");
}

bool tactics_check_session(const tactics *planner, const Pb__Session *session, bool agent_to_come, const mu_path *path,
                           mu_error *error)
{
    Pb__Session whole = *session;

    whole.context_agent = agent_to_come ? 1 : session->context_agent;
    return session_check(&(checking){.planner = planner, .session = &whole, .in_advance = true, .error = error}, path);
}

static bool check_now(const tactics *planner, const Pb__Session *definition, const mu_path *path, mu_error *error)
{
    return session_check(&(checking){.planner = planner, .session = definition, .error = error}, path);
}

/* The listener may start and stop sessions, so `running` is not to be used afterwards. */
static void announce(tactics *planner, const session *running)
{
    char id[TEXT_MAX_ID_LENGTH + 1];

    snprintf(id, sizeof id, "%s", running->definition->id);
    events_add(planner->events, &(event){.type = running->available ? PB__EVENT__TYPE__ASSIGNMENTS_AVAILABLE
                                                                    : PB__EVENT__TYPE__ASSIGNMENTS_UNAVAILABLE,
                                         .team = running->team,
                                         .count = running->active_count,
                                         .session = id});
    if (planner->listener != NULL)
        planner->listener(planner->listener_context, id, running->available);
}

static void conclude(tactics *planner, session *running)
{
    bool available = running->active_count > 0;
    bool is_news = running->replan_count == 0 || available != running->available;

    running->available = available;
    running->last_result = available ? PB__SESSION__RESULT__ASSIGNED : PB__SESSION__RESULT__NO_ASSIGNMENTS;
    running->replan_count += running->replan_count < UINT32_MAX;
    if (is_news)
        announce(planner, running);
}

static void defer(const tactics *planner, session *running)
{
    running->last_result = PB__SESSION__RESULT__DEFERRED;
    running->due_tick = min_u32(running->due_tick, tactics_now(planner));
}

static void restart_interval(const tactics *planner, session *running, uint32_t from_tick)
{
    float interval = session_plan(planner, running)->reevaluation_interval;

    running->due_tick = from_tick + clock_ticks(planner->agents->clock, interval);
}

/* Whether the session is large, and another such has its turn. */
static bool must_wait(const tactics *planner, const session *running)
{
    return spread_session(planner) != 0 && spread_ticks(planner, running) != 0;
}

/* For an evaluation that has just begun. False if it is to be finished at once. */
static bool put_off(tactics *planner, session *running, evaluation *work)
{
    running->work = max_u32(running->work, evaluation_saved_work(work));

    uint32_t ticks = evaluation_spend(work, 0) ? spread_ticks(planner, running) : 0;
    if (ticks == 0)
        return false;
    if (must_wait(planner, running)) {
        defer(planner, running);
        return true;
    }
    if (running->replan_count == 0)
        running->last_result = PB__SESSION__RESULT__DEFERRED;
    failures_keep(work, planner, running);
    spread_begin(planner, running, work, ticks);

    /* The tick that it may have waited for mid-step does not put off its later evaluations. */
    const uint32_t now = clock_shown_tick(planner->agents->clock);
    restart_interval(planner, running, running->due_tick + 1 == now ? running->due_tick : now);
    return true;
}

static void finish(tactics *planner, session *running, evaluation *work)
{
    running->effort = batches_run(work, NULL, NULL);
    if (evaluation_has_memory(work))
        failures_keep(work, planner, running);
    evaluation_commit(work, planner, running);
    restart_interval(planner, running, tactics_now(planner));
}

/* Returns the work that it took in this tick. */
static uint64_t evaluate(tactics *planner, session *running, bool may_spread)
{
    evaluation work;

    spread_cancel(planner, running);
    if (planner->evaluating || memory_failed(planner->memory)) {
        defer(planner, running);
        return 0;
    }
    planner->evaluating = true;

    bool is_put_off = evaluation_begin(&work, planner, running) && may_spread && put_off(planner, running, &work);
    if (!is_put_off)
        finish(planner, running, &work);

    uint64_t spent = evaluation_work(&work);
    planner->work_done += spent;
    evaluation_end(&work);
    if (!is_put_off)
        conclude(planner, running);
    planner->evaluating = false;
    return spent;
}

/* One that is abandoned is done again at once, or a client that kept changing a definition would put it off for ever.
 */
static void advance_spread(tactics *planner)
{
    session *running = sessions_find_serial(planner, spread_session(planner));

    planner->evaluating = true;

    spread_state state = spread_advance(planner, running);
    if (state == SPREAD_COMMITTED)
        conclude(planner, running);
    planner->evaluating = false;
    if (state == SPREAD_ABANDONED)
        evaluate(planner, running, false);
}

/* A deferred session keeps the tick at which it fell due, so the longest deferred sorts first. */
static void run_in_turn(tactics *planner, uint64_t *due, uint32_t count)
{
    uint64_t spent = 0;
    bool is_first = true;

    sort_u64(due, due + count, count);
    for (uint32_t turn = 0; turn < count; turn++) {
        session *running = sessions_find_serial(planner, (uint32_t)due[turn]);

        if (running == NULL)
            continue;
        if ((!is_first && spent >= planner->settings->planning_budget) || must_wait(planner, running)) {
            defer(planner, running);
            continue;
        }
        spent += evaluate(planner, running, true);
        is_first = false;
    }
}

void tactics_run(void *context)
{
    tactics *planner = context;
    LIST(uint64_t) due = {0};

    planner->ending_tick = true;
    for (uint32_t index = 0; index < planner->sessions.count; index++) {
        const session *running = &planner->sessions.items[index];

        if (running->due_tick <= tactics_now(planner) &&
            (spread_suits_tick(planner) || spread_ticks(planner, running) == 0))
            LIST_PUSH(planner->memory, &due, (uint64_t)running->due_tick << 32 | running->serial);
    }
    if (due.count > 0 && LIST_RESERVE(planner->memory, &due, 2 * due.count))
        run_in_turn(planner, due.items, due.count);
    LIST_FREE(planner->memory, &due);
    if (spread_session(planner) != 0)
        advance_spread(planner);
    planner->ending_tick = false;
}

/* Gives the session its own copy of the definition, under this id. */
static bool define(tactics *planner, session *running, const Pb__Session *definition, const char *id, mu_error *error)
{
    Pb__Session plain = *definition;
    mu_view leader = agents_view(planner->agents, definition->context_agent);

    plain.id = (char *)id;
    plain.replan_count = plain.assignment_count = 0;
    plain.last_result = PB__SESSION__RESULT__RESULT_UNSPECIFIED;
    plain.report = NULL;
    plain.commit_tick = 0;
    plain.has_commit_tick_case = 0;

    Pb__Session *copy = memory_message(planner->memory, &plain);
    if (copy == NULL)
        return error_out_of_memory(error);
    mu_free(planner->memory, running->definition);
    running->definition = copy;
    running->team = leader.block != NULL ? agents_team(planner->agents, leader) : (uint8_t)copy->team;
    return true;
}

static void invent_id(const tactics *planner, char *id, size_t size)
{
    uint64_t number = planner->started;

    do
        snprintf(id, size, "session-%" PRIu64, ++number);
    while (sessions_find(planner, id, NULL) != NULL);
}

bool tactics_start_session(tactics *planner, const Pb__Session *definition, const mu_path *path, const char **id,
                           mu_error *error)
{
    char name[TEXT_MAX_ID_LENGTH + 1];
    session started = {.serial = planner->started + 1, .due_tick = tactics_now(planner)};

    if (sessions_find(planner, definition->id, NULL) != NULL)
        return mu_refuse(error, MU_ALREADY_EXISTS, path, "id",
                         "session \"%s\" is running already; update it, or choose another id", definition->id);
    if (!check_now(planner, definition, path, error))
        return false;
    if (planner->sessions.count == TACTICS_MAX_SESSIONS || planner->started == UINT32_MAX)
        return mu_refuse(error, MU_RESOURCE_EXHAUSTED, path, NULL, "a world runs at most %d sessions; stop one first",
                         TACTICS_MAX_SESSIONS);
    if (text_is_empty(definition->id))
        invent_id(planner, name, sizeof name);
    else
        snprintf(name, sizeof name, "%s", definition->id);
    if (!LIST_RESERVE(planner->memory, &planner->sessions, planner->sessions.count + 1))
        return error_out_of_memory(error);
    if (!define(planner, &started, definition, name, error))
        return false;
    planner->started++;
    planner->sessions.items[planner->sessions.count++] = started;
    evaluate(planner, &planner->sessions.items[planner->sessions.count - 1], planner->agents->clock->ticking);
    if (id != NULL) {
        const session *running = sessions_find_serial(planner, started.serial);

        *id = running != NULL ? running->definition->id : "";
    }
    return !memory_failed(planner->memory) || error_out_of_memory(error);
}

bool tactics_update_session(tactics *planner, const Pb__Session *definition, const mu_path *path, mu_error *error)
{
    session *running = sessions_find(planner, definition->id, error);

    return running != NULL && check_now(planner, definition, path, error) &&
           define(planner, running, definition, definition->id, error) &&
           tactics_replan_session(planner, running->definition->id, error);
}

bool tactics_replan_session(tactics *planner, const char *id, mu_error *error)
{
    session *running = sessions_find(planner, id, error);

    if (running == NULL)
        return false;
    /* Its answer holds a copy of the definition, however short the request. */
    planner->work_done += tactics_definition_work(running->definition);
    evaluate(planner, running, false);
    return !memory_failed(planner->memory) || error_out_of_memory(error);
}

void session_free(tactics *planner, session *running)
{
    LIST_FREE(planner->memory, &running->watched);
    LIST_FREE(planner->memory, &running->watchers);
    mu_value_release(planner->memory, &SESSION_LAYOUT, running);
}

bool tactics_stop_session(tactics *planner, const char *id, mu_error *error)
{
    session *running = sessions_find(planner, id, error);

    if (running == NULL)
        return false;
    spread_cancel(planner, running);
    session_cancel_all(planner, running);
    session_free(planner, running);
    LIST_REMOVE(&planner->sessions, (uint32_t)(running - planner->sessions.items), 1);
    return true;
}

bool tactics_session_status(const tactics *planner, const char *id, session_status *status)
{
    const session *running = sessions_find(planner, id, NULL);

    if (running != NULL)
        *status = (session_status){running->replan_count, running->active_count, running->last_result};
    return running != NULL;
}

uint32_t tactics_session_count(const tactics *planner)
{
    return planner->sessions.count;
}

uint64_t tactics_work_done(const tactics *planner)
{
    return planner->work_done;
}

uint64_t tactics_definition_work(const Pb__Session *session)
{
    enum {
        BYTES_PER_UNIT = 64
    };

    return message_weight(session) / BYTES_PER_UNIT;
}

void tactics_listen(tactics *planner, availability_listener *listener, void *context)
{
    planner->listener = listener;
    planner->listener_context = context;
}
