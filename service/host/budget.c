#include <assert.h>
#include <inttypes.h>
#include <string.h>

#include "service/host/hosted_world.h"

/* What an agent is taken to need before it exists, and before its first tick has sized the scratch arrays. */
#define BYTES_PER_AGENT 512

#define MEBIBYTES(bytes) (((bytes) + (1 << 20) - 1) >> 20)

/* The least that a queued order is taken to need for each agent, which is the first block of a queue. */
#define BYTES_PER_QUEUE 160

/* When memory is short, a token may keep this much of answers in each world. */
#define SHORT_KEY_BYTES (256 << 10)

#define TICK_RETRY_NS (2 * MILLISECOND_NS)

/* ---- The host's ---- */

bool budget_open(host *host, mu_error *error)
{
    host->budget.pool = memory_pool_create(host->options.limits.max_memory_bytes, error);
    host->budget.temporary = budget_share(host, MEMORY_FOR_WORLDS);
    return host->budget.pool != NULL;
}

void budget_close(host *host)
{
    assert(atomic_load(&host->budget.promised_bytes) == 0);
    memory_pool_destroy(host->budget.pool);
}

memory_share budget_share(const host *host, memory_priority priority)
{
    return (memory_share){host->budget.pool, priority};
}

world_options budget_world_options(host *host, memory_share *share)
{
    world_options options = host->options.worlds;

    options.host = *pool_as_host(host->options.pool);
    options.yield = host_yield;
    options.source = memory_share_source(share);
    options.copy_source = memory_share_source(&host->budget.temporary);
    return options;
}

world_options host_passing_world_options(host *self)
{
    return budget_world_options(self, &self->budget.temporary);
}

/* Scratch is left out: it is soon given back, and an answer should not depend on who is in the middle of a tick. */
uint64_t budget_committed_bytes(const host *host)
{
    return memory_pool_state_bytes(host->budget.pool) + atomic_load(&host->budget.promised_bytes);
}

bool budget_is_short(const host *host)
{
    return memory_pool_state_bytes(host->budget.pool) > memory_pool_admission_limit(host->budget.pool);
}

bool budget_is_filling(const host *host)
{
    return memory_pool_state_bytes(host->budget.pool) > host->options.limits.max_memory_bytes / 4 * 3;
}

bool budget_refuse(host *host, const mu_path *path, mu_error *error)
{
    return mu_refuse(error, MU_RESOURCE_EXHAUSTED, path, NULL,
                     "this would take the worlds past their limit of %" PRIu64 " MiB of memory (--max-memory); they "
                     "hold %" PRIu64 " MiB, so delete some or ask for less",
                     MEBIBYTES(host->options.limits.max_memory_bytes), MEBIBYTES(budget_committed_bytes(host)));
}

void host_explain_memory(host *self, mu_error *error)
{
    if (error->code == MU_UNAVAILABLE)
        budget_refuse(self, NULL, error);
}

/* ---- One world's ---- */

void budget_init(hosted_world *hosted)
{
    hosted->budget.share = budget_share(hosted->host, MEMORY_FOR_WORLDS);
}

void budget_begin_turn(hosted_world *hosted)
{
    hosted->budget.tick_retry_ns = 0;
    memory_share_begin_turn(&hosted->budget.share);
}

void budget_end_turn(hosted_world *hosted)
{
    if (hosted->view.world != NULL)
        world_release_scratch(hosted->view.world);
    memory_share_end_turn(&hosted->budget.share);
}

void budget_adopt(hosted_world *hosted, world *world)
{
    world_options options = budget_world_options(hosted->host, &hosted->budget.share);

    world_release_scratch(world);
    world_set_memory(world, options.memory_limit, options.source, options.copy_source);
}

static uint64_t world_bytes(const hosted_world *hosted)
{
    return hosted->view.world != NULL ? memory_used(world_memory(hosted->view.world)) : 0;
}

static uint64_t promised_agents(const world *world)
{
    return world_agent_count(world) + world_scheduled_agents(world);
}

/* Promises the world what its agents are taken to need beyond what it has, and `more_bytes`. */
static void promise(hosted_world *hosted, uint64_t more_bytes)
{
    uint64_t used = world_bytes(hosted);
    uint64_t foreseen = hosted->view.world != NULL ? promised_agents(hosted->view.world) * BYTES_PER_AGENT : 0;
    uint64_t bytes = (foreseen > used ? foreseen - used : 0) + more_bytes;

    if (bytes != hosted->budget.promised_bytes)
        atomic_fetch_add(&hosted->host->budget.promised_bytes, bytes - hosted->budget.promised_bytes);
    hosted->budget.promised_bytes = bytes;
}

static uint64_t service_bytes(const hosted_world *hosted)
{
    if (hosted->phase == PHASE_GONE)
        return 0;

    uint64_t bytes = memory_used(&hosted->memory) + memory_used(&hosted->keys.memory) + followers_bytes(hosted);
    if (hosted->stored && !store_is_durable(hosted->host->options.store))
        bytes += checkpoints_history_bytes(hosted);
    return bytes;
}

static void count_service_bytes(hosted_world *hosted)
{
    uint64_t bytes = service_bytes(hosted);

    if (bytes != hosted->budget.service_bytes)
        memory_pool_adjust(hosted->host->budget.pool, (ptrdiff_t)(bytes - hosted->budget.service_bytes));
    hosted->budget.service_bytes = bytes;
}

void budget_count(hosted_world *hosted)
{
    if (hosted->view.world != NULL)
        world_release_scratch(hosted->view.world);
    memory_share_return_credit(&hosted->budget.share);
    count_service_bytes(hosted);
    promise(hosted, 0);
}

bool budget_reserve_ticks(hosted_world *hosted)
{
    bool reserved = memory_share_reserve(&hosted->budget.share, world_bytes(hosted));

    hosted->budget.tick_retry_ns = reserved ? 0 : clock_now_ns() + TICK_RETRY_NS;
    return reserved;
}

int64_t budget_tick_retry_ns(const hosted_world *hosted)
{
    return hosted->budget.tick_retry_ns;
}

bool budget_was_refused(const hosted_world *hosted)
{
    return atomic_load(&hosted->budget.share.refused);
}

void budget_explain(hosted_world *hosted, mu_error *error)
{
    if (budget_was_refused(hosted))
        host_explain_memory(hosted->host, error);
}

arena budget_scratch_arena(hosted_world *hosted)
{
    return (arena){.source = memory_share_source(&hosted->budget.share)};
}

/* ---- Admission ---- */

/* The bytes are promised first, and stay so until the world is next counted: two worlds cannot both take the last. */
static bool reserve(hosted_world *hosted, uint64_t bytes, const mu_path *path, mu_error *error)
{
    host *host = hosted->host;

    count_service_bytes(hosted);
    promise(hosted, bytes);
    if (budget_committed_bytes(host) <= memory_pool_admission_limit(host->budget.pool))
        return true;
    promise(hosted, 0);
    return budget_refuse(host, path, error);
}

static bool admit_agents(const host *host, uint64_t agents, const mu_path *path, mu_error *error)
{
    uint32_t limit = host->options.limits.max_agents;

    return agents <= limit || mu_refuse(error, MU_RESOURCE_EXHAUSTED, path, NULL,
                                        "the world would have a count of %" PRIu64 " agents, scheduled ones included; "
                                        "the limit is %" PRIu32 " (--max-agents)",
                                        agents, limit);
}

/* The most agents whose queues the input lengthens. */
static uint64_t queued_agents(const world *world, const Pb__Input *input)
{
    uint64_t alive = world_agent_count(world);
    uint64_t named = 0;

    if (input->change_case == PB__INPUT__CHANGE_ACTIONS && input->actions->queue > PB__ORDER__QUEUE__REPLACE) {
        named = input->actions->n_agent;
    } else if (input->change_case == PB__INPUT__CHANGE_ORDER && input->order->queue > PB__ORDER__QUEUE__REPLACE) {
        const Pb__Selector *chosen = PB_OR_DEFAULT(input->order->agents, Selector);

        named = chosen->n_ids > 0 ? chosen->n_ids : alive;
    }
    return named < alive ? named : alive;
}

/* A queue grows by half, so it adds less than its agent holds already. */
static uint64_t queue_bytes(const hosted_world *hosted, const Pb__Input *input)
{
    uint64_t agents = queued_agents(hosted->view.world, input);
    uint64_t each = agents > 0 ? world_bytes(hosted) / world_agent_count(hosted->view.world) : 0;

    return agents * (each > BYTES_PER_QUEUE ? each : BYTES_PER_QUEUE);
}

/* Whether the world keeps the input's own message: a definition, a session, or whatever is scheduled. */
static bool is_kept(const hosted_world *hosted, const Pb__Input *input)
{
    if (input->execute_tick > hosted->tick + hosted->view.settings->input_delay_ticks)
        return true;
    if (input->change_case == PB__INPUT__CHANGE__NOT_SET)
        return false;
    return input->change_case == PB__INPUT__CHANGE_START_SESSION || strncmp(world_change_name(input), "put", 3) == 0;
}

/* Inputs that add nothing go ahead even when memory is short, since they are how a client fights on, or frees some. A
 * message counts twice, since it is held decoded while the world copies it. */
bool budget_admit_input(hosted_world *hosted, const Pb__Input *input, input_source source, mu_error *error)
{
    uint64_t agents = world_input_agents(input);
    uint64_t bytes = agents * BYTES_PER_AGENT + queue_bytes(hosted, input);

    if (bytes == 0 && !is_kept(hosted, input))
        return true;
    if (agents > 0 && !admit_agents(hosted->host, promised_agents(hosted->view.world) + agents, source.path, error))
        return false;
    return reserve(hosted, bytes + 2 * message_flat_size(input), source.path, error);
}

bool budget_admit_key(hosted_world *hosted, request_mark mark, mu_error *error)
{
    if (mark.key == 0 || !budget_is_short(hosted->host) || keys_bytes_of_owner(&hosted->keys, mark) < SHORT_KEY_BYTES)
        return true;
    return budget_refuse(hosted->host, PATH_FIELD(NULL, "requestId"), error);
}

bool budget_admit_copy(hosted_world *hosted, mu_error *error)
{
    host *host = hosted->host;

    budget_count(hosted);
    uint64_t bytes = world_bytes(hosted) + hosted->budget.promised_bytes + memory_used(&hosted->memory);
    if (budget_committed_bytes(host) + bytes > memory_pool_admission_limit(host->budget.pool))
        return budget_refuse(host, NULL, error);
    return true;
}

bool budget_admit_world(hosted_world *hosted, mu_error *error)
{
    return admit_agents(hosted->host, promised_agents(hosted->view.world), NULL, error) &&
           reserve(hosted, 0, NULL, error);
}

static uint64_t scenario_agents(const Pb__Scenario *scenario)
{
    Pb__Input spawning = PB__INPUT__INIT;
    uint64_t agents = 0;

    spawning.change_case = PB__INPUT__CHANGE_SPAWN;
    for (size_t index = 0; index < scenario->n_spawns; index++) {
        spawning.spawn = scenario->spawns[index];
        agents += world_input_agents(&spawning);
    }
    return agents;
}

/* A reset makes what was admitted before. */
bool budget_admit_scenario(hosted_world *hosted, const Pb__Scenario *scenario, const mu_path *path, mu_error *error)
{
    uint64_t agents = scenario_agents(scenario);

    if (hosted->view.epoch > 0)
        return true;
    return admit_agents(hosted->host, agents, PATH_FIELD(path, "spawns"), error) &&
           reserve(hosted, agents * BYTES_PER_AGENT, path, error);
}

/* A new world may take only what admission allows, so that it cannot crowd out those that are there. */
world_options budget_begin_making(hosted_world *hosted)
{
    memory_share *share = &hosted->budget.share;
    world_options options = budget_world_options(hosted->host, share);

    options.copy_source = options.source;
    share->priority = hosted->view.epoch == 0 ? MEMORY_FOR_NEW_WORLDS : MEMORY_FOR_WORLDS;
    atomic_store(&share->refused, false);
    return options;
}

void budget_end_making(hosted_world *hosted, bool made, mu_error *error)
{
    hosted->budget.share.priority = MEMORY_FOR_WORLDS;
    if (made || !budget_was_refused(hosted))
        return;
    promise(hosted, 0);
    budget_refuse(hosted->host, NULL, error);
}
