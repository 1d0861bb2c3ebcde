/* mu_envs: a set of episodes, spread over threads, each with its own stretch of the caller's arrays. */
#include "muster/envs.h"

#include <math.h>
#include <stdlib.h>

#include "api/json/json.h"
#include "service/library/embedded.h"
#include "sim/core/parallel.h"
#include "sim/learning/episode.h"

enum {
    AGENTS_A_TASK = 128 /* small worlds go to a thread several at a time */
};

typedef struct env_member {
    episode episode;
    uint32_t begun; /* episodes since the set was seeded */
} env_member;

struct mu_envs {
    arena scenario;
    env_setup setup;
    env_member *members;
    uint64_t seed;
    bool keep_ended;
    bool is_ready; /* it has been reset, and has not failed since */

    pool *pool; /* NULL unless it has threads of its own */
    mu_host host;
    world_options options;

    /* The call under way. */
    const int32_t *actions;
    const float *moves;
    const mu_envs_buffers *buffers;
    atomic_bool failed;
    mu_error failure;
};

static bool start_threads(mu_envs *self, const mu_envs_def *def, mu_error *error)
{
    const unsigned threads = def->world.threads > 0 ? def->world.threads : pool_default_threads();

    self->host = def->world.host;
    if (self->host.parallel_for == NULL && threads > 1) {
        self->pool = pool_create(threads, error);
        if (self->pool == NULL)
            return false;
        self->host = *pool_as_host(self->pool);
    }
    /* Threads that would have no environment help with the ticks of the others. */
    if (self->pool != NULL && def->count < threads)
        self->options.host = self->host;
    return true;
}

static bool set_up(mu_envs *self, const char *json, const mu_envs_def *def, mu_error *error)
{
    const Pb__Scenario *scenario =
        (const void *)api_json_read(&pb__scenario__descriptor, json, strlen(json), &self->scenario, error);

    self->seed = def->seed;
    self->keep_ended = def->keep_ended;
    self->options = (world_options){.memory_limit = def->world.memory_limit, .extensions = def->world.extensions};
    if (scenario == NULL || !env_setup_init(&self->setup, scenario, &self->options, error))
        return false;
    self->members = calloc(def->count, sizeof *self->members);
    if (self->members == NULL)
        return error_out_of_memory(error);
    self->setup.shape.envs = def->count;
    return start_threads(self, def, error);
}

mu_envs *mu_envs_create(const char *scenario, const mu_envs_def *def, mu_error *error)
{
    if (def == NULL || def->count < 1 || def->count > MU_ENVS_MAX) {
        mu_invalid(error, NULL, "count", "must be from 1 to %d environments", MU_ENVS_MAX);
        return NULL;
    }

    mu_envs *self = calloc(1, sizeof *self);
    if (self == NULL) {
        error_out_of_memory(error);
        return NULL;
    }
    if (set_up(self, scenario != NULL ? scenario : "", def, error))
        return self;
    mu_envs_destroy(self);
    return NULL;
}

void mu_envs_destroy(mu_envs *envs)
{
    if (envs == NULL)
        return;
    for (uint32_t index = 0; index < envs->setup.shape.envs; index++)
        episode_free(&envs->members[index].episode);
    if (envs->pool != NULL)
        pool_destroy(envs->pool);
    env_setup_free(&envs->setup);
    arena_clear(&envs->scenario);
    free(envs->members);
    free(envs);
}

const mu_envs_shape *mu_envs_get_shape(const mu_envs *envs)
{
    return &envs->setup.shape;
}

const char *mu_envs_type(const mu_envs *envs, uint32_t index)
{
    return index < envs->setup.shape.types ? envs->setup.types[index] : NULL;
}

/* ---- One environment ---- */

/* Its stretch of an array that may be NULL. */
#define STRETCH(array, index, length) ((array) != NULL ? (array) + (size_t)(index) * (length) : NULL)

#define PUT(array, index, value)                                                                                       \
    do {                                                                                                               \
        if ((array) != NULL)                                                                                           \
            (array)[index] = (value);                                                                                  \
    } while (0)

static bool begin(mu_envs *self, uint32_t index, mu_error *error)
{
    env_member *env = &self->members[index];
    const uint64_t seed = random_bits(self->seed, index, env->begun++, RANDOM_PURPOSE('e', 'p', 's', 'd'));

    return episode_begin(&env->episode, &self->setup, seed, &self->options, error);
}

static void observe(mu_envs *self, uint32_t index)
{
    const mu_envs_shape *shape = &self->setup.shape;
    const mu_envs_buffers *into = self->buffers;
    episode *played = &self->members[index].episode;

    episode_observe(played, (episode_view){STRETCH(into->observations, index, (size_t)shape->agents * shape->features),
                                           STRETCH(into->masks, index, (size_t)shape->agents * shape->actions),
                                           STRETCH(into->alive, index, shape->agents),
                                           STRETCH(into->states, index, shape->state_features)});
    PUT(into->seeds, index, played->seed);
}

static void observe_ending(mu_envs *self, uint32_t index)
{
    const mu_envs_shape *shape = &self->setup.shape;
    const episode_view last = {
        .observations = STRETCH(self->buffers->final_observations, index, (size_t)shape->agents * shape->features),
        .state = STRETCH(self->buffers->final_states, index, shape->state_features)};

    if (last.observations != NULL || last.state != NULL)
        episode_observe(&self->members[index].episode, last);
}

static void report(const mu_envs *self, uint32_t index, float reward, const float parts[ENV_PARTS], uint32_t masked)
{
    const mu_envs_buffers *into = self->buffers;
    const episode *played = &self->members[index].episode;

    PUT(into->rewards, index, reward);
    PUT(into->terminated, index, played->terminated);
    PUT(into->truncated, index, played->truncated);
    PUT(into->won, index, played->won);
    PUT(into->masked, index, masked);
    PUT(into->episode_returns, index, (float)played->total);
    PUT(into->episode_steps, index, played->steps);
    if (into->parts != NULL)
        memcpy(into->parts + (size_t)index * ENV_PARTS, parts, ENV_PARTS * sizeof *parts);
}

static bool step(mu_envs *self, uint32_t index, mu_error *error)
{
    const size_t agents = self->setup.shape.agents;
    episode *played = &self->members[index].episode;
    float parts[ENV_PARTS] = {0};
    uint32_t masked = 0;

    if (episode_has_ended(played)) {
        report(self, index, 0, parts, 0);
        return true;
    }
    memory_prefetch(world_memory(played->world));
    if (!episode_act(played, self->actions + index * agents, STRETCH(self->moves, index, 2 * agents), &masked, error) ||
        !episode_advance(played, error))
        return false;

    const float reward = episode_score(played, parts);
    report(self, index, reward, parts, masked);
    if (!episode_has_ended(played))
        return true;
    observe_ending(self, index);
    return self->keep_ended || begin(self, index, error);
}

/* ---- All of them ---- */

static void run_range(void *context, uint32_t first, uint32_t end, uint32_t worker)
{
    mu_envs *self = context;
    mu_error error;

    (void)worker;
    for (uint32_t index = first; index < end; index++) {
        if (self->actions != NULL ? step(self, index, &error) : begin(self, index, &error))
            observe(self, index);
        else if (!atomic_exchange(&self->failed, true))
            self->failure = error;
    }
}

/* With no actions, it resets. */
static bool run_all(mu_envs *self, const int32_t *actions, const float *moves, const mu_envs_buffers *buffers,
                    mu_error *error)
{
    static const mu_envs_buffers NONE;
    const mu_envs_shape *shape = &self->setup.shape;

    self->actions = actions;
    self->moves = moves;
    self->buffers = buffers != NULL ? buffers : &NONE;
    atomic_store(&self->failed, false);
    parallel_ranges(&self->host, shape->envs, 1 + AGENTS_A_TASK / (shape->agents + shape->others), run_range, self);
    self->is_ready = !atomic_load(&self->failed);
    if (!self->is_ready && error != NULL)
        *error = self->failure;
    return self->is_ready;
}

bool mu_envs_reset(mu_envs *envs, const uint64_t *seed, const mu_envs_buffers *buffers, mu_error *error)
{
    if (seed != NULL) {
        envs->seed = *seed;
        for (uint32_t index = 0; index < envs->setup.shape.envs; index++)
            envs->members[index].begun = 0;
    }
    return run_all(envs, NULL, NULL, buffers, error);
}

static bool check_ready(const mu_envs *self, mu_error *error)
{
    return self->is_ready || mu_fail(error, MU_FAILED_PRECONDITION, "no episode is under way; reset first");
}

static bool check_actions(const mu_envs_shape *shape, const int32_t *actions, const float *moves, mu_error *error)
{
    const size_t count = (size_t)shape->envs * shape->agents;

    if (actions == NULL)
        return mu_invalid(error, NULL, "actions", "is required: one for each agent of each environment");
    if ((moves != NULL) != (shape->continuous != 0))
        return mu_invalid(error, NULL, "moves", "must be given if, and only if, environment.moves is CONTINUOUS");
    for (size_t at = 0; at < count; at++) {
        if ((uint32_t)actions[at] >= shape->actions)
            return mu_invalid(error, NULL, "actions", "agent %zu of environment %zu has %d; actions go from 0 to %u",
                              at % shape->agents, at / shape->agents, actions[at], shape->actions - 1);
    }
    for (size_t at = 0; moves != NULL && at < count; at++) {
        if (!isfinite(moves[2 * at]) || !isfinite(moves[2 * at + 1]))
            return mu_invalid(error, NULL, "moves", "agent %zu of environment %zu has one that is not finite",
                              at % shape->agents, at / shape->agents);
    }
    return true;
}

bool mu_envs_step(mu_envs *envs, const int32_t *actions, const float *moves, const mu_envs_buffers *buffers,
                  mu_error *error)
{
    return check_ready(envs, error) && check_actions(&envs->setup.shape, actions, moves, error) &&
           run_all(envs, actions, moves, buffers, error);
}

mu_world *mu_envs_clone_world(mu_envs *envs, uint32_t index, mu_error *error)
{
    const mu_world_def def = {.memory_limit = envs->options.memory_limit, .extensions = envs->options.extensions};

    if (index >= envs->setup.shape.envs) {
        mu_invalid(error, NULL, "index", "is %u, but environments go from 0 to %u", index, envs->setup.shape.envs - 1);
        return NULL;
    }
    return check_ready(envs, error) ? embedded_clone(envs->members[index].episode.world, &def, error) : NULL;
}
