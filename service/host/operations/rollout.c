#include "service/host/operations/rollout.h"

#include "api/clock.h"
#include "service/host/host.h"
#include "sim/core/maths.h"
#include "sim/core/parallel.h"
#include "sim/view/frames.h"

/* A thread that helps with a round cannot be asked to give way, so rounds are short. */
#define ROUND_NS (2 * MILLISECOND_NS)

/* Plays one rollout after another. */
typedef struct rollout_lane {
    world *copy; /* NULL between two */
    uint32_t index;
    uint32_t ticks_left;
    arena answers;
    mu_error error;
} rollout_lane;

struct rollouts {
    const Pb__RolloutRequest *request;
    const state_capture *capture;
    world_options options;
    Pb__RolloutResponse *response;
    arena *arena;
    rollout_lane *lanes;
    uint32_t lane_count;
    atomic_uint started;
};

rollouts *rollouts_create(const Pb__RolloutRequest *request, const state_capture *capture, const world_options *options,
                          uint32_t at_once, arena *arena)
{
    const uint32_t lane_count = min_u32(at_once, (uint32_t)request->n_rollouts);
    rollouts *self = ARENA_NEW(arena, rollouts, 1);
    rollout_lane *lanes = ARENA_NEW(arena, rollout_lane, lane_count);
    Pb__RolloutResponse *response = PB_NEW(arena, RolloutResponse);
    Pb__RolloutResponse__Outcome **outcomes = PB_NEW_LIST(arena, RolloutResponse__Outcome, request->n_rollouts);

    if (arena->failed)
        return NULL;
    response->outcomes = outcomes;
    response->n_outcomes = request->n_rollouts;
    *self = (rollouts){request, capture, *options, response, arena, lanes, lane_count};
    for (uint32_t lane = 0; lane < lane_count; lane++)
        lanes[lane].answers = (struct arena){.source = options->copy_source};
    return self;
}

static void note_refusal(Pb__InputResult *result, const mu_error *refusal, arena *answers)
{
    pb__input_result__init(result);
    result->error = host_describe_error(refusal, answers);
}

static bool apply_inputs(const rollouts *self, rollout_lane *lane)
{
    const Pb__RolloutRequest__Rollout *wanted = self->request->rollouts[lane->index];
    Pb__RolloutResponse__Outcome *outcome = self->response->outcomes[lane->index];
    boundary_work work = {0};

    outcome->results = PB_NEW_LIST(&lane->answers, InputResult, wanted->n_inputs);
    if (lane->answers.failed)
        return error_out_of_memory(&lane->error);
    outcome->n_results = wanted->n_inputs;
    for (size_t at = 0; at < wanted->n_inputs && !world_is_broken(lane->copy); at++) {
        const input_source source = {PATH_ITEM(PATH_ITEM(NULL, "rollouts", lane->index), "inputs", at), false};
        mu_error refusal;

        if (!world_charge_work(lane->copy, wanted->inputs[at], &work, source.path, &refusal) ||
            !world_submit(lane->copy, wanted->inputs[at], source, &lane->answers, outcome->results[at], &refusal))
            note_refusal(outcome->results[at], &refusal, &lane->answers);
    }
    return world_check_sound(lane->copy, &lane->error);
}

/* False if none is left, or on failure. */
static bool begin_next(rollouts *self, rollout_lane *lane)
{
    lane->index = atomic_fetch_add(&self->started, 1);
    if (lane->index >= self->request->n_rollouts)
        return false;

    const Pb__RolloutRequest__Rollout *wanted = self->request->rollouts[lane->index];
    lane->ticks_left = wanted->ticks;
    lane->copy = world_from_capture(self->capture, &self->options, &lane->error);
    if (lane->copy == NULL)
        return false;
    if (PB_HAS(wanted, seed))
        world_reseed(lane->copy, wanted->seed);
    return apply_inputs(self, lane);
}

static bool conclude(const rollouts *self, rollout_lane *lane)
{
    Pb__RolloutResponse__Outcome *outcome = self->response->outcomes[lane->index];

    outcome->world = PB_NEW(&lane->answers, World);
    if (outcome->world != NULL)
        world_describe(lane->copy, true, &lane->answers, outcome->world);
    if (self->request->view != NULL)
        outcome->frame = frames_take(lane->copy, self->request->view, &lane->answers);
    world_destroy(lane->copy);
    lane->copy = NULL;
    return !lane->answers.failed || error_out_of_memory(&lane->error);
}

static void play_round(void *context, uint32_t index, uint32_t worker)
{
    rollouts *self = context;
    rollout_lane *lane = &self->lanes[index];
    const int64_t until_ns = clock_now_ns() + ROUND_NS;
    bool going = true;

    (void)worker;
    while (going && clock_now_ns() < until_ns) {
        if (lane->copy == NULL) {
            going = begin_next(self, lane);
        } else if (lane->ticks_left == 0 || world_is_decided(lane->copy)) {
            going = conclude(self, lane);
        } else {
            lane->ticks_left--;
            going = world_tick(lane->copy, &lane->error);
        }
    }
}

bool rollouts_advance(rollouts *self, mu_error *error)
{
    parallel_for(&self->options.host, self->lane_count, play_round, self);

    bool is_over = atomic_load(&self->started) >= self->request->n_rollouts;
    for (const rollout_lane *lane = self->lanes; lane < self->lanes + self->lane_count; lane++) {
        if (lane->error.code != MU_OK) {
            *error = lane->error;
            return true;
        }
        if (lane->copy != NULL)
            is_over = false;
    }
    return is_over;
}

Pb__RolloutResponse *rollouts_finish(rollouts *self)
{
    for (rollout_lane *lane = self->lanes; lane < self->lanes + self->lane_count; lane++) {
        world_destroy(lane->copy);
        lane->copy = NULL;
        lane->answers.failed = false; /* Its error has been reported. */
        arena_absorb(self->arena, &lane->answers);
    }
    return self->response;
}
