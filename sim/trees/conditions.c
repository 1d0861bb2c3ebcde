/* What a condition can measure, one row each. With nothing to measure it gets NAN, and never holds. */
#include "sim/trees/conditions.h"

#include "proto/support/text.h"
#include "sim/agents/attributes.h"
#include "sim/behaviour/selectors.h"
#include "sim/core/tags.h"

#define MEASURE(name) PB__CONDITION__MEASURE_##name

static bool holds(subject *self, const Pb__Condition *condition);
static bool check_list(const definition_check *check, Pb__Condition *const *conditions, size_t count,
                       const mu_path *path, const char *name);

/* ---- Measures ---- */

/* Shares, times and attributes are rounded to floats, as `min` and `max` are, so that 3 of 10 is 0.3. */
static double measure_strength(subject *self, const Pb__Condition *condition)
{
    (void)condition;
    return self->most_alive == 0 ? 1 : (double)((float)subject_alive(self) / (float)self->most_alive);
}

static double measure_health(subject *self, const Pb__Condition *condition)
{
    mu_ids members = subject_agents(self, NULL);
    double points = 0;
    double most = 0;

    (void)condition;
    for (uint32_t i = 0; i < members.count; i++) {
        const health *life = agents_health(self->agents, agents_view(self->agents, members.items[i]));
        points += life != NULL ? life->points : 0;
        most += life != NULL ? life->max : 0;
    }
    return most == 0 ? members.count > 0 : (double)(float)(points / most);
}

static double measure_tags(subject *self, const Pb__Condition *condition)
{
    const agent_store *agents = self->agents;
    mu_ids members = subject_agents(self, NULL);
    table verdicts = {0};
    uint32_t count = 0;

    for (uint32_t i = 0; i < members.count && !subject_is_spent(self); i++) {
        uint64_t comparisons = 0;

        count += agents_meet(agents, agents_view(agents, members.items[i]), condition->tags, &verdicts, &comparisons);
        subject_charge(self, comparisons / NAMES_PER_UNIT);
    }
    table_free(agents->memory, &verdicts);
    return count;
}

static double measure_found(subject *self, const Pb__Condition *condition)
{
    return subject_query(self, condition->found).passed;
}

static session_totals sessions_of(const subject *self, const Pb__Condition *condition)
{
    session_totals totals = {0};

    if (text_is_empty(condition->session))
        return self->own_sessions(self);
    subject_charge(self, tactics_session_count(self->planner) / NAMES_PER_UNIT);
    subject_count_session(self, condition->session, &totals);
    return totals;
}

static double measure_assignments(subject *self, const Pb__Condition *condition)
{
    return sessions_of(self, condition).assignments;
}

static double measure_last_result(subject *self, const Pb__Condition *condition)
{
    return sessions_of(self, condition).results[condition->last_result];
}

static double measure_replans(subject *self, const Pb__Condition *condition)
{
    return sessions_of(self, condition).replans;
}

static bool is_a_whole_team(const Pb__Selector *selector)
{
    return selector->all && PB_HAS(selector, team) && selector->region == NULL && !PB_HAS(selector, squad) &&
           !PB_HAS(selector, role) && !PB_HAS(selector, tag) && !PB_HAS(selector, template);
}

/* An agent that is yet to spawn, or a squad that has gone, leaves nothing to measure. */
static double measure_count(subject *self, const Pb__Condition *condition)
{
    mu_ids ids = {0};

    if (is_a_whole_team(condition->count))
        return teams_alive(&self->agents->teams, (uint8_t)condition->count->team);
    return subject_pick(self, condition->count, NULL, &ids, NULL) ? ids.count : (double)NAN;
}

static double measure_attribute(subject *self, const Pb__Condition *condition)
{
    const agent_store *agents = self->agents;
    attribute found = {0};

    if (self->kind == ASKER_AGENT)
        found = attribute_of_agent(agents, agents_view(agents, self->agent), condition->attribute);
    if (found.stored == NULL && self->kind != ASKER_TEAM)
        found = attribute_of_squad(agents, subject_squad(self), condition->attribute);
    if (found.stored == NULL)
        found = attribute_of_team(agents, self->team, condition->attribute);
    return found.stored != NULL ? (double)(float)attribute_read(agents, found) : (double)NAN;
}

static double measure_time(subject *self, const Pb__Condition *condition)
{
    (void)condition;
    return (float)((double)self->now / self->agents->clock->tick_rate);
}

static double measure_chance(subject *self, const Pb__Condition *condition)
{
    uint64_t bits = clock_random(self->agents->clock, self->agent, RANDOM_PURPOSE('c', 'h', 'n', 'c'));

    return random_unit(random_mix(bits + random_next(&self->draws))) < condition->chance;
}

static double measure_any_of(subject *self, const Pb__Condition *condition)
{
    const bool one_will_do = !PB_HAS(condition, min) && !PB_HAS(condition, max);
    uint32_t count = 0;

    for (size_t i = 0; i < condition->any_of->n_conditions && !subject_is_spent(self); i++) {
        count += holds(self, condition->any_of->conditions[i]);
        if (one_will_do && count > 0)
            break;
    }
    return count;
}

static double measure_custom(subject *self, const Pb__Condition *condition)
{
    logic_call call = subject_bind(self, condition->custom, LOGIC_CONDITION);

    return self->scratch.failed ? (double)NAN : call.extension->measure(&call.context);
}

/* ---- Checks. `path` is the measure's own ---- */

static bool check_tags(const definition_check *check, const Pb__Condition *condition, const mu_path *path)
{
    return tags_check(condition->tags, path, check->error);
}

static bool check_found(const definition_check *check, const Pb__Condition *condition, const mu_path *path)
{
    return query_check(check->space, condition->found, check->asker, path, check->error);
}

bool conditions_check_selector(const definition_check *check, const Pb__Selector *selector, const mu_path *path)
{
    agent_filter filter;

    if (!selector_check(selector, path, check->error))
        return false;
    return !check->against_world ||
           filter_prepare(&filter, check->space->agents, check->space->squads, selector, path, check->error);
}

static bool check_count(const definition_check *check, const Pb__Condition *condition, const mu_path *path)
{
    return conditions_check_selector(check, condition->count, path);
}

static bool check_attribute(const definition_check *check, const Pb__Condition *condition, const mu_path *path)
{
    static const attribute_holder HOLDERS[] = {
        [ASKER_AGENT] = HOLDER_ANY, [ASKER_SQUAD] = HOLDER_SQUAD | HOLDER_TEAM, [ASKER_TEAM] = HOLDER_TEAM};

    return !check->against_world || attributes_check_name(check->space->agents, HOLDERS[check->asker],
                                                          condition->attribute, path, NULL, check->error);
}

static bool check_any_of(const definition_check *check, const Pb__Condition *condition, const mu_path *path)
{
    return check_list(check, condition->any_of->conditions, condition->any_of->n_conditions, path, "conditions");
}

static bool check_last_result(const definition_check *check, const Pb__Condition *condition, const mu_path *path)
{
    return condition->last_result != PB__SESSION__RESULT__RESULT_UNSPECIFIED ||
           mu_invalid(check->error, path, NULL, "needs one of ASSIGNED, NO_ASSIGNMENTS and DEFERRED");
}

static bool check_custom(const definition_check *check, const Pb__Condition *condition, const mu_path *path)
{
    return logic_check(check->space->agents, condition->custom, LOGIC_CONDITION, path, check->error);
}

/* ---- The table ---- */

typedef struct condition_kind {
    const char *field;
    const char *noun; /* for reports */
    double (*measure)(subject *self, const Pb__Condition *condition);
    bool (*check)(const definition_check *check, const Pb__Condition *condition, const mu_path *path); /* optional */
    bool of_sessions;
} condition_kind;

static const condition_kind KINDS[] = {
    [MEASURE(STRENGTH)] = {"strength", "strength", measure_strength},
    [MEASURE(HEALTH)] = {"health", "the share of health", measure_health},
    [MEASURE(TAGS)] = {"tags", "the number with the wanted tags", measure_tags, check_tags},
    [MEASURE(FOUND)] = {"found", "the number that the query finds", measure_found, check_found},
    [MEASURE(ASSIGNMENTS)] = {"assignments", "the number of assignments", measure_assignments, .of_sessions = true},
    [MEASURE(COUNT)] = {"count", "the count of agents", measure_count, check_count},
    [MEASURE(ATTRIBUTE)] = {"attribute", "the attribute", measure_attribute, check_attribute},
    [MEASURE(TIME)] = {"time", "the time in seconds", measure_time},
    [MEASURE(CHANCE)] = {"chance", "a chance", measure_chance},
    [MEASURE(ANY_OF)] = {"anyOf", "the number of these that hold", measure_any_of, check_any_of},
    [MEASURE(LAST_RESULT)] = {"lastResult", "the number of sessions with that result", measure_last_result,
                              check_last_result, true},
    [MEASURE(REPLAN_COUNT)] = {"replanCount", "the number of evaluations", measure_replans, .of_sessions = true},
    [MEASURE(CUSTOM)] = {"custom", "the custom measure", measure_custom, check_custom},
};

static bool is_within(const Pb__Condition *condition, double measure)
{
    if (!PB_HAS(condition, min) && !PB_HAS(condition, max))
        return measure > 0;
    return (!PB_HAS(condition, min) || measure >= condition->min) &&
           (!PB_HAS(condition, max) || measure <= condition->max);
}

static double take_measure(subject *self, const Pb__Condition *condition)
{
    double measure = KINDS[condition->measure_case].measure(self, condition);

    subject_charge(self, 1);
    subject_clear_scratch(self);
    return measure;
}

static bool holds(subject *self, const Pb__Condition *condition)
{
    return is_within(condition, take_measure(self, condition));
}

bool conditions_hold(subject *self, Pb__Condition *const *conditions, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (subject_is_spent(self) || !holds(self, conditions[i]) || subject_is_spent(self))
            return false;
    }
    return true;
}

static bool check_one(const definition_check *check, const Pb__Condition *condition, const mu_path *path)
{
    const condition_kind *kind = &KINDS[condition->measure_case];

    if (kind->measure == NULL)
        return mu_invalid(
            check->error, path, NULL,
            "needs a measure: strength, health, tags, found, assignments, count, attribute, time, chance, "
            "anyOf, lastResult, replanCount or custom");
    if (PB_HAS(condition, min) && PB_HAS(condition, max) && condition->min > condition->max)
        return mu_invalid(check->error, path, "min", "must be at most \"max\"");
    if (condition->measure_case == MEASURE(CHANCE) && (PB_HAS(condition, min) || PB_HAS(condition, max)))
        return mu_invalid(check->error, path, PB_HAS(condition, min) ? "min" : "max",
                          "does not go with \"chance\"; leave it out");
    if (!kind->of_sessions && !text_is_empty(condition->session))
        return mu_invalid(check->error, path, "session",
                          "is only for assignments, lastResult and replanCount; leave it out");
    if (kind->of_sessions && !check->has_sessions && text_is_empty(condition->session))
        return mu_invalid(check->error, path, "session",
                          "is required, since an objective runs none; give a session's id");
    return kind->check == NULL || kind->check(check, condition, PATH_FIELD(path, kind->field));
}

static bool check_list(const definition_check *check, Pb__Condition *const *conditions, size_t count,
                       const mu_path *path, const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (!check_one(check, conditions[i], PATH_ITEM(path, name, i)))
            return false;
    }
    return true;
}

bool conditions_check(const definition_check *check, Pb__Condition *const *conditions, size_t count,
                      const mu_path *path)
{
    return check_list(check, conditions, count, path, "when");
}

/* ---- Reports ---- */

static const char *word_range(const Pb__Condition *condition, arena *arena)
{
    if (PB_HAS(condition, min) && PB_HAS(condition, max))
        return arena_print(arena, "from %g to %g", (double)condition->min, (double)condition->max);
    if (PB_HAS(condition, min))
        return arena_print(arena, "at least %g", (double)condition->min);
    return PB_HAS(condition, max) ? arena_print(arena, "at most %g", (double)condition->max) : "above 0";
}

static const char *word_measure(const Pb__Condition *condition, arena *arena)
{
    const char *noun = KINDS[condition->measure_case].noun;

    if (condition->measure_case == MEASURE(ATTRIBUTE))
        return arena_print(arena, "%s \"%s\"", noun, condition->attribute);
    if (condition->measure_case == MEASURE(CUSTOM))
        return arena_print(arena, "%s \"%s\"", noun, condition->custom->name);
    return text_is_empty(condition->session) ? noun
                                             : arena_print(arena, "%s (session \"%s\")", noun, condition->session);
}

/* An agent either meets a requirement or does not, so its report names the tag at fault. */
static char *word_own_tags(const subject *self, const Pb__Condition *condition, bool met, arena *arena)
{
    const char *tags[AGENT_MAX_TAGS];
    char fault[2 * TEXT_MAX_TAG_LENGTH];
    uint32_t count =
        agents_tags(self->agents, agents_profile(self->agents, agents_view(self->agents, self->agent)), tags);

    if (met)
        return arena_print(arena, "its tags meet the requirement%s", is_within(condition, 1) ? "" : ", and must not");
    tags_explain(&(tag_list){tags, count, NULL}, condition->tags, fault, sizeof fault);
    return arena_print(arena, "it %s", fault);
}

static void report(subject *self, const Pb__Condition *condition, arena *arena, Pb__ConditionReport *written);

static void report_any_of(subject *self, const Pb__Condition *condition, arena *arena, Pb__ConditionReport *written)
{
    const char *parts = "";
    uint32_t count = 0;

    for (size_t i = 0; i < condition->any_of->n_conditions; i++) {
        Pb__ConditionReport inner = PB__CONDITION_REPORT__INIT;

        report(self, condition->any_of->conditions[i], arena, &inner);
        count += inner.holds;
        parts = arena_print(arena, "%s%s%.400s", parts, i > 0 ? "; " : "", inner.text);
    }
    written->holds = is_within(condition, count);
    written->text = arena_print(arena, "%s is %u, and must be %s (%s)", word_measure(condition, arena), count,
                                word_range(condition, arena), parts);
    PB_SET(written, measure, count);
}

static void report(subject *self, const Pb__Condition *condition, arena *arena, Pb__ConditionReport *written)
{
    if (subject_is_spent(self)) {
        written->text = arena_text(arena, "the limit of work is reached before this is measured");
        return;
    }
    if (condition->measure_case == MEASURE(ANY_OF)) {
        report_any_of(self, condition, arena, written);
        return;
    }
    if (condition->measure_case == MEASURE(CHANCE)) {
        written->holds = condition->chance > 0;
        written->text = arena_print(arena, "a chance of %g at each look", (double)condition->chance);
        return;
    }

    double measure = take_measure(self, condition);

    written->holds = is_within(condition, measure);
    if (isfinite(measure))
        PB_SET(written, measure, measure);
    if (isnan(measure))
        written->text = arena_print(arena, "%s cannot be measured", word_measure(condition, arena));
    else if (condition->measure_case == MEASURE(TAGS) && self->kind == ASKER_AGENT)
        written->text = word_own_tags(self, condition, measure > 0, arena);
    else
        written->text = arena_print(arena, "%s is %g, and must be %s", word_measure(condition, arena), measure,
                                    word_range(condition, arena));
}

Pb__ConditionReport **conditions_report(subject *self, Pb__Condition *const *conditions, size_t count, arena *arena)
{
    Pb__ConditionReport **reports = PB_NEW_LIST(arena, ConditionReport, count);

    for (size_t i = 0; reports != NULL && i < count; i++)
        report(self, conditions[i], arena, reports[i]);
    return reports;
}
