#include <inttypes.h>

#include "service/host/hosted_world.h"

void summary_init(world_summary *summary)
{
    pthread_mutex_init(&summary->lock, NULL);
    pb__world__init(&summary->figures);
}

void summary_free(world_summary *summary)
{
    pthread_mutex_destroy(&summary->lock);
}

static void describe_hosting(const hosted_world *hosted, Pb__World *description)
{
    description->epoch = hosted->view.epoch;
    description->speed = ticking_speed(hosted);
    description->ephemeral = !hosted->stored;
    description->earliest_tick = checkpoints_earliest_tick(hosted);
    description->state = hosted->phase == PHASE_FAILED ? PB__WORLD__STATE__FAILED
                         : hosted->view.running        ? PB__WORLD__STATE__RUNNING
                                                       : PB__WORLD__STATE__PAUSED;
}

static void describe_names(const store_world *record, const Pb__Scenario *settings, const mu_error *failure,
                           arena *arena, Pb__World *description)
{
    size_t count = settings->n_labels;

    description->id = arena_text(arena, record->name);
    description->uid = arena_print(arena, "%016" PRIx64, record->uid);
    if (failure->code != MU_OK)
        description->failure = arena_text(arena, failure->message);
    description->labels = count > 0 ? PB_NEW_LIST(arena, World__LabelsEntry, count) : NULL;
    for (size_t index = 0; description->labels != NULL && index < count; index++) {
        description->labels[index]->key = arena_text(arena, settings->labels[index]->key);
        description->labels[index]->value = arena_text(arena, settings->labels[index]->value);
        description->n_labels++;
    }
}

Pb__World *host_describe(const host_view *view, unsigned details, arena *arena)
{
    hosted_world *hosted = CONTAINER_OF(view, hosted_world, view);
    Pb__World *description = PB_NEW(arena, World);

    if (description == NULL)
        return NULL;
    describe_hosting(hosted, description);
    describe_names(&hosted->record, view->settings, recovery_shown_failure(hosted), arena, description);
    if (view->world == NULL)
        return description;
    world_describe(view->world, false, arena, description);
    if (details & HOST_HASH)
        description->hash = arena_print(arena, "%016" PRIx64, hosted_hash(hosted));
    if ((details & HOST_TIMING) && (description->timing = PB_NEW(arena, World__Timing)) != NULL) {
        timing_describe(ticking_timing(hosted), description->timing);
        world_describe_timing(view->world, arena, description->timing);
    }
    return arena->failed ? NULL : description;
}

Pb__Status *host_describe_error(const mu_error *error, arena *arena)
{
    Pb__Status *status = PB_NEW(arena, Status);

    if (status == NULL)
        return NULL;
    status->code = error->code;
    status->status = (char *)mu_code_name(error->code);
    status->message = arena_text(arena, error->message);
    return status;
}

static void summarise(const hosted_world *hosted, Pb__World *figures)
{
    world *world = hosted->view.world;

    describe_hosting(hosted, figures);
    figures->agent_count = world != NULL ? world_agent_count(world) : 0;
    figures->memory_bytes = world != NULL ? memory_used(world_memory(world)) : 0;
    if (world == NULL)
        return;
    figures->tick = hosted->tick;
    figures->sequence = world_sequence(world);
    figures->rules_version = world_rules_version(world);
    figures->seed = world_seed(world);
    figures->tick_rate = world_tick_rate(world);
    figures->decided = world_is_decided(world);
    figures->last_event_index = world_last_event_index(world);
}

void summary_publish(hosted_world *hosted)
{
    world_summary *summary = &hosted->summary;

    assert(turns_is_owner(hosted));
    budget_count(hosted);
    pthread_mutex_lock(&summary->lock);
    summary->settings = hosted->view.settings;
    if (recovery_shown_failure(hosted)->code != MU_OK || summary->failure.code != MU_OK)
        summary->failure = *recovery_shown_failure(hosted);
    /* While it waits for its store, it is listed as it last was. */
    bool keeps_figures = recovery_awaits_store(hosted) && summary->figures.state != PB__WORLD__STATE__STATE_UNSPECIFIED;
    if (hosted->view.world != NULL || (hosted->phase == PHASE_FAILED && !keeps_figures))
        summarise(hosted, &summary->figures);
    pthread_mutex_unlock(&summary->lock);
}

typedef struct world_list {
    arena *arena;
    mu_memory memory;
    LIST(Pb__World *) worlds;
} world_list;

static void add_to_list(hosted_world *hosted, void *context)
{
    world_list *list = context;
    world_summary *summary = &hosted->summary;

    pthread_mutex_lock(&summary->lock);
    bool is_made = summary->figures.state != PB__WORLD__STATE__STATE_UNSPECIFIED;
    Pb__World *listed = is_made ? arena_copy(list->arena, &summary->figures, sizeof summary->figures) : NULL;
    if (listed != NULL && LIST_PUSH(&list->memory, &list->worlds, listed))
        describe_names(&hosted->record, summary->settings, &summary->failure, list->arena, listed);
    pthread_mutex_unlock(&summary->lock);
}

Pb__World **host_list(host *host, arena *arena, size_t *count)
{
    world_list list = {arena};

    registry_visit(host, add_to_list, &list);
    Pb__World **worlds = ARENA_NEW(arena, Pb__World *, (size_t)list.worlds.count + 1);
    *count = list.worlds.count;
    for (size_t index = 0; worlds != NULL && index < *count; index++)
        worlds[index] = list.worlds.items[index];
    LIST_FREE(&list.memory, &list.worlds);
    return arena->failed || memory_failed(&list.memory) ? NULL : worlds;
}

static void add_to_totals(hosted_world *hosted, void *context)
{
    host_statistics *totals = context;
    world_summary *summary = &hosted->summary;

    pthread_mutex_lock(&summary->lock);
    totals->paused_worlds += summary->figures.state == PB__WORLD__STATE__PAUSED;
    totals->running_worlds += summary->figures.state == PB__WORLD__STATE__RUNNING;
    totals->failed_worlds += summary->figures.state == PB__WORLD__STATE__FAILED;
    totals->agents += summary->figures.agent_count;
    pthread_mutex_unlock(&summary->lock);
}

host_statistics host_get_statistics(host *host)
{
    commit_counts commits = committer_counts(host->committer);
    memory_usage memory = memory_pool_usage(host->budget.pool);
    host_statistics totals = {
        .limits = host->options.limits,
        .memory_bytes = budget_committed_bytes(host),
        .scratch_bytes = memory.lent + memory.spare,
        .memory_refusals = memory.refusals,
        .ticks = atomic_load(&host->counters.ticks),
        .tick_ns = atomic_load(&host->counters.tick_ns),
        .overruns = atomic_load(&host->counters.overruns),
        .inputs = atomic_load(&host->counters.inputs),
        .checkpoints = atomic_load(&host->counters.checkpoints),
        .rollbacks = atomic_load(&host->counters.rollbacks),
        .commits = commits.transactions,
        .failed_writes = commits.failures,
        .written_bytes = commits.bytes,
    };

    registry_visit(host, add_to_totals, &totals);
    return totals;
}
