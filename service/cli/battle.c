#include "service/cli/battle.h"

#include <string.h>

#include "api/clock.h"
#include "service/cli/command.h"
#include "service/host/timing.h"
#include "service/runtime/machine.h"
#include "sim/core/random.h"
#include "sim/view/frames.h"

enum {
    /* Timing each processor costs a small world more than its tick. */
    ALWAYS_TIMED_AGENTS = 2000,
    TIMED_TICK_INTERVAL = 17,
};

size_t battle_memory_limit(unsigned worlds)
{
    return machine_default_memory_limit() / worlds;
}

world *battle_create(const Pb__Scenario *scenario, const world_options *options, mu_error *error)
{
    if (!frames_check_view(scenario->stream, PATH_FIELD(NULL, "stream"), error))
        return NULL;
    return world_create(scenario, NULL, options, error);
}

/* Agents by template and team, as one array. */
typedef struct troop_counts {
    const Pb__Frame *frame;
    size_t teams;
    uint32_t *counts;
    size_t troops;
} troop_counts;

static troop_counts count_agents(world *counted, arena *arena)
{
    Pb__View view = *PB_DEFAULT(View);
    troop_counts taken = {0};

    view.columns = (char *[]){"team", "template", "x", "y"};
    view.n_columns = 4;
    taken.frame = frames_take(counted, &view, arena);
    if (taken.frame == NULL)
        return taken;
    const Pb__AgentColumns *agents = taken.frame->agents;
    for (size_t row = 0; row < agents->n_team; row++)
        taken.teams = agents->team[row] >= taken.teams ? agents->team[row] + 1 : taken.teams;
    taken.counts = ARENA_NEW(arena, uint32_t, taken.teams * taken.frame->n_templates);
    for (size_t row = 0; taken.counts != NULL && row < agents->n_team; row++)
        taken.troops += taken.counts[agents->template_[row] * taken.teams + agents->team[row]]++ == 0;
    return taken;
}

static void add_troops(const troop_counts *taken, bool at_end, arena *arena, battle_result *result)
{
    battle_troop *troops = ARENA_NEW(arena, battle_troop, result->troop_count + taken->troops);

    if (troops == NULL)
        return;
    for (size_t i = 0; i < result->troop_count; i++)
        troops[i] = result->troops[i];
    result->troops = troops;
    for (size_t cell = 0; cell < taken->teams * taken->frame->n_templates; cell++) {
        if (taken->counts[cell] > 0)
            troops[result->troop_count++] =
                (battle_troop){.team = (uint32_t)(cell % taken->teams),
                               .template = arena_text(arena, taken->frame->templates[cell / taken->teams]),
                               .at_start = at_end ? 0 : taken->counts[cell],
                               .at_end = at_end ? taken->counts[cell] : 0};
    }
}

/* Rows are in no promised order, so it is a sum. */
static uint64_t digest_places(const Pb__AgentColumns *agents)
{
    uint64_t digest = 0;

    for (size_t row = 0; row < agents->n_x; row++) {
        const float place[] = {agents->x[row], agents->y[row]};
        uint64_t bits = 0;

        memcpy(&bits, place, sizeof bits);
        digest += random_mix(bits + agents->id[row]);
    }
    return digest;
}

static void count_troops(world *counted, bool at_end, arena *arena, battle_result *result)
{
    struct arena scratch = {0};
    const troop_counts taken = count_agents(counted, &scratch);

    if (taken.counts != NULL) {
        add_troops(&taken, at_end, arena, result);
        result->places = digest_places(taken.frame->agents);
    }
    arena->failed |= taken.counts == NULL;
    arena_clear(&scratch);
}

static bool run_ticks(const battle_plan *plan, world *fought, recording *record, timing *costs, mu_error *error)
{
    int64_t start_ns = clock_now_ns();

    for (uint32_t tick = 0; tick < plan->ticks && !(plan->until_decided && world_is_decided(fought)); tick++) {
        world_set_timing(fought, tick % TIMED_TICK_INTERVAL == 0 || world_agent_count(fought) >= ALWAYS_TIMED_AGENTS);
        if (!world_tick(fought, error))
            return false;
        const int64_t end_ns = clock_now_ns();
        timing_add(costs, end_ns - start_ns);
        if (!recording_add(record, fought, error))
            return false;
        start_ns = record->path != NULL ? clock_now_ns() : end_ns;
        if (plan->progress != NULL)
            progress_advance(plan->progress);
    }
    return true;
}

typedef struct rejection_listener {
    arena *arena;
    battle_result *result;
} rejection_listener;

static void note_rejection(void *context, const Pb__InputResult *due, const mu_error *refusal)
{
    const rejection_listener *self = context;

    if (refusal != NULL && self->result->rejection == NULL)
        self->result->rejection = arena_print(self->arena, "an input for tick %u was rejected: %s",
                                              due->stamp->execute_tick, refusal->message);
}

static Pb__World *describe(const Pb__Scenario *scenario, world *fought, const timing *costs, arena *arena)
{
    Pb__World *described = PB_NEW(arena, World);
    Pb__World__Timing *times = PB_NEW(arena, World__Timing);
    Pb__World__LabelsEntry **labels = PB_NEW_LIST(arena, World__LabelsEntry, scenario->n_labels);

    if (described == NULL || times == NULL || labels == NULL)
        return NULL;
    for (size_t i = 0; i < scenario->n_labels; i++) {
        labels[i]->key = scenario->labels[i]->key;
        labels[i]->value = scenario->labels[i]->value;
    }
    described->id = scenario->id;
    described->labels = labels;
    described->n_labels = scenario->n_labels;
    described->timing = times;
    world_describe(fought, true, arena, described);
    timing_describe(costs, times);
    world_describe_timing(fought, arena, times);
    return described;
}

bool battle_fight(const battle_plan *plan, uint64_t seed, arena *arena, battle_result *result, mu_error *error)
{
    Pb__Scenario scenario = *plan->scenario;
    timing costs = {0};
    rejection_listener heard = {arena, result};

    scenario.seed = seed;
    *result = (battle_result){0};
    world *fought = battle_create(&scenario, &plan->options, error);
    if (fought == NULL)
        return false;
    world_listen(fought, note_rejection, &heard);
    count_troops(fought, false, arena, result);
    recording record = plan->recording;
    bool ran = recording_add(&record, fought, error) && run_ticks(plan, fought, &record, &costs, error);
    ran = recording_finish(&record, ran ? fought : NULL, error);
    if (ran) {
        count_troops(fought, true, arena, result);
        result->world = describe(&scenario, fought, &costs, arena);
    }
    if (result->world != NULL && plan->untimed) {
        result->world->timing = NULL;
        result->world->memory_bytes = 0;
    }
    world_destroy(fought);
    return ran && (!arena->failed || error_out_of_memory(error));
}

bool battle_print(world *fought, const char *id, mu_error *error)
{
    arena memory = {0};
    Pb__World described = PB__WORLD__INIT;

    described.id = (char *)id;
    world_describe(fought, true, &memory, &described);
    const bool printed = memory.failed ? error_out_of_memory(error) : command_print_json(&described, error);
    arena_clear(&memory);
    return printed;
}
