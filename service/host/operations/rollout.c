#include "service/host/operations/rollout.h"

#include "api/clock.h"
#include "service/host/host.h"
#include "sim/core/maths.h"
#include "sim/core/parallel.h"
#include "sim/view/frames.h"

/* A thread that helps with a round cannot be asked to give way, so rounds are short. */
#define ROUND_NS (2 * MILLISECOND_NS)

/* Plays one rollout after another. */
typedef struct rollout_runner {
    world *copy; /* NULL between two */
    uint32_t index;
    uint32_t ticks_left;
    arena answers;
    mu_error error;
} rollout_runner;

struct rollouts {
    const Pb__RolloutRequest *request;
    const state_capture *capture;
    world_options options;
    Pb__RolloutResponse *response;
    arena *arena;
    rollout_runner *runners;
    uint32_t runner_count;
    atomic_uint started;
};

rollouts *rollouts_create(const Pb__RolloutRequest *request, const state_capture *capture, const world_options *options,
                          uint32_t at_once, arena *arena)
{
    const uint32_t runner_count = min_u32(at_once, (uint32_t)request->n_rollouts);
    rollouts *self = ARENA_NEW(arena, rollouts, 1);
    rollout_runner *runners = ARENA_NEW(arena, rollout_runner, runner_count);
    Pb__RolloutResponse *response = PB_NEW(arena, RolloutResponse);
    Pb__RolloutResponse__Outcome **outcomes = PB_NEW_LIST(arena, RolloutResponse__Outcome, request->n_rollouts);

    if (arena->failed)
        return NULL;
    response->outcomes = outcomes;
    response->n_outcomes = request->n_rollouts;
    *self = (rollouts){request, capture, *options, response, arena, runners, runner_count};
    for (uint32_t runner = 0; runner < runner_count; runner++)
        runners[runner].answers = (struct arena){.source = options->copy_source};
    return self;
}

static void note_refusal(Pb__InputResult *result, const mu_error *refusal, arena *answers)
{
    pb__input_result__init(result);
    result->error = host_describe_error(refusal, answers);
}

static bool apply_inputs(const rollouts *self, rollout_runner *runner)
{
    const Pb__RolloutRequest__Rollout *wanted = self->request->rollouts[runner->index];
    Pb__RolloutResponse__Outcome *outcome = self->response->outcomes[runner->index];
    boundary_work work = {0};

    outcome->results = PB_NEW_LIST(&runner->answers, InputResult, wanted->n_inputs);
    if (runner->answers.failed)
        return error_out_of_memory(&runner->error);
    outcome->n_results = wanted->n_inputs;
    for (size_t at = 0; at < wanted->n_inputs && !world_is_broken(runner->copy); at++) {
        const input_source source = {PATH_ITEM(PATH_ITEM(NULL, "rollouts", runner->index), "inputs", at), false};
        mu_error refusal;

        if (!world_charge_work(runner->copy, wanted->inputs[at], &work, source.path, &refusal) ||
            !world_submit(runner->copy, wanted->inputs[at], source, &runner->answers, outcome->results[at], &refusal))
            note_refusal(outcome->results[at], &refusal, &runner->answers);
    }
    return world_check_sound(runner->copy, &runner->error);
}

/* False if none is left, or on failure. */
static bool begin_next(rollouts *self, rollout_runner *runner)
{
    runner->index = atomic_fetch_add(&self->started, 1);
    if (runner->index >= self->request->n_rollouts)
        return false;

    const Pb__RolloutRequest__Rollout *wanted = self->request->rollouts[runner->index];
    runner->ticks_left = wanted->ticks;
    runner->copy = world_from_capture(self->capture, &self->options, &runner->error);
    if (runner->copy == NULL)
        return false;
    if (PB_HAS(wanted, seed))
        world_reseed(runner->copy, wanted->seed);
    return apply_inputs(self, runner);
}

static bool conclude(const rollouts *self, rollout_runner *runner)
{
    Pb__RolloutResponse__Outcome *outcome = self->response->outcomes[runner->index];

    outcome->world = PB_NEW(&runner->answers, World);
    if (outcome->world != NULL)
        world_describe(runner->copy, true, &runner->answers, outcome->world);
    if (self->request->view != NULL)
        outcome->frame = frames_take(runner->copy, self->request->view, &runner->answers);
    world_destroy(runner->copy);
    runner->copy = NULL;
    return !runner->answers.failed || error_out_of_memory(&runner->error);
}

static void play_round(void *context, uint32_t index, uint32_t worker)
{
    rollouts *self = context;
    rollout_runner *runner = &self->runners[index];
    const int64_t until_ns = clock_now_ns() + ROUND_NS;
    bool going = true;

    (void)worker;
    while (going && clock_now_ns() < until_ns) {
        if (runner->copy == NULL) {
            going = begin_next(self, runner);
        } else if (runner->ticks_left == 0 || world_is_decided(runner->copy)) {
            going = conclude(self, runner);
        } else {
            runner->ticks_left--;
            going = world_tick(runner->copy, &runner->error);
        }
    }
}

bool rollouts_advance(rollouts *self, mu_error *error)
{
    parallel_for(&self->options.host, self->runner_count, play_round, self);

    bool is_over = atomic_load(&self->started) >= self->request->n_rollouts;
    for (const rollout_runner *runner = self->runners; runner < self->runners + self->runner_count; runner++) {
        if (runner->error.code != MU_OK) {
            *error = runner->error;
            return true;
        }
        if (runner->copy != NULL)
            is_over = false;
    }
    return is_over;
}

Pb__RolloutResponse *rollouts_finish(rollouts *self)
{
    for (rollout_runner *runner = self->runners; runner < self->runners + self->runner_count; runner++) {
        world_destroy(runner->copy);
        runner->copy = NULL;
        runner->answers.failed = false; /* Its error has been reported. */
        arena_absorb(self->arena, &runner->answers);
    }
    return self->response;
}
