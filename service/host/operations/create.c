#include <inttypes.h>
#include <xxhash.h>

#include "service/host/hosted_world.h"

/* With a key, a repeat must come to the world that the first request made. */
const char *creation_name(const host_call *call, request_mark mark, const char *wanted_id)
{
    const char *source = call->world != NULL ? call->world : "";

    if (!text_is_empty(wanted_id))
        return wanted_id;
    uint64_t bits = mark.key != 0 ? XXH3_64bits_withSeed(source, strlen(source), mark.key) : host_random_bits();
    return arena_print(call->arena, "w-%012" PRIx64, bits >> 16);
}

/* An origin that release 0.1.0 stored names no rules, and had the first. */
static world *make_from_scenario(hosted_world *hosted, const uint64_t *seed, const world_options *options,
                                 mu_error *error)
{
    const mu_path *path = PATH_FIELD(NULL, "scenario");
    const Pb__Scenario *settings = hosted->view.settings;
    ProtobufCBinaryData packed = hosted->origin->scenario;
    arena scratch = budget_scratch_arena(hosted);
    Pb__Scenario *scenario = message_unpack(&scratch, &pb__scenario__descriptor, packed.data, packed.len, error);
    world *world = NULL;

    if (scenario != NULL && budget_admit_scenario(hosted, scenario, path, error)) {
        if (seed != NULL)
            scenario->seed = *seed;
        PB_SET(scenario, rules_version, PB_HAS(settings, rules_version) ? settings->rules_version : 1);
        world = world_create(scenario, path, options, error);
    } else if (scratch.failed) {
        error_out_of_memory(error);
    }
    arena_clear(&scratch);
    return world;
}

/* An imported world has its snapshot's rules, unless it was forked onto newer ones. */
static world *make_from_snapshot(const hosted_world *hosted, const world_options *options, mu_error *error)
{
    const Pb__Scenario *settings = hosted->view.settings;
    ProtobufCBinaryData snapshot = hosted->origin->snapshot;

    if (PB_HAS(settings, rules_version))
        return world_migrate(snapshot.data, snapshot.len, settings->rules_version, options, error);
    return world_restore(snapshot.data, snapshot.len, options, error);
}

/* With another seed, unless that is NULL. */
static world *make_from_origin(hosted_world *hosted, const uint64_t *seed, mu_error *error)
{
    const world_options options = budget_begin_making(hosted);
    world *world = hosted->origin->start_case == PB__STORED_ORIGIN__START_SNAPSHOT
                       ? make_from_snapshot(hosted, &options, error)
                       : make_from_scenario(hosted, seed, &options, error);

    budget_end_making(hosted, world != NULL, error);
    return world;
}

/* False if a stored world's first checkpoint cannot be made. */
static bool begin_epoch(hosted_world *hosted, mu_error *error)
{
    hosted->view.epoch++;
    hosted_enter(hosted, PHASE_LIVE, NULL);
    ticking_set_clock(hosted, hosted->view.settings->running, 1);
    recovery_forget_pause(hosted);
    return !hosted->stored || checkpoint_afresh(hosted, error);
}

static bool make_world(hosted_world *hosted, host_call *call, mu_error *error)
{
    if (!hosted_set_origin(hosted, call->state.creation.origin))
        return error_out_of_memory(error);
    world *world =
        call->state.creation.forked != NULL ? call->state.creation.forked : make_from_origin(hosted, NULL, error);
    call->state.creation.forked = NULL;
    hosted_set_world(hosted, world);
    return world != NULL && budget_admit_world(hosted, error);
}

static void store_origin(hosted_world *hosted)
{
    store_batch *batch = journal_batch(hosted);
    uint8_t *bytes = store_batch_reserve(batch, STORE_ORIGIN, 0, 0, pb__stored_origin__get_packed_size(hosted->origin));

    batch->action = STORE_CREATE;
    if (bytes != NULL)
        pb__stored_origin__pack(hosted->origin, bytes);
}

static bool start_world(hosted_world *hosted, host_call *call, mu_error *error)
{
    if (!make_world(hosted, call, error))
        return false;
    hosted->stored = !hosted->view.settings->ephemeral;
    if (hosted->stored)
        store_origin(hosted);
    deletion_note_use(hosted);
    if (begin_epoch(hosted, error))
        return true;
    hosted->stored = false;
    store_batch_clear(journal_batch(hosted));
    *journal_batch(hosted) = (store_batch){0};
    return false;
}

void creation_make_world(hosted_world *hosted, inbox_item *item)
{
    host_call *call = call_of(item);

    if (start_world(hosted, call, &call->error)) {
        hosted_announce(hosted);
        call_conclude(hosted, call);
        return;
    }
    deletion_explain(hosted, &call->error);
    if (call->error.code == MU_ABORTED && deletion_is_overdue(hosted))
        deletion_abandon(hosted);
    else
        hosted_leave(hosted, &call->error);
    call_finish(hosted, call);
}

static void refuse_taken_id(hosted_world *hosted, host_call *call)
{
    mu_refuse(&call->error, MU_ALREADY_EXISTS, NULL, "id",
              "there is already a world \"%s\"; delete it first, or choose another id", hosted->view.id);
    call_finish(hosted, call);
}

const host_operation CREATE_WORLD = {refuse_taken_id, .takes_failed = true, .creates = true};

static Pb__Scenario *settings_of(const Pb__Scenario *scenario, arena *arena)
{
    Pb__Scenario *settings = PB_NEW(arena, Scenario);

    if (settings == NULL)
        return NULL;
    settings->labels = scenario->labels;
    settings->n_labels = scenario->n_labels;
    settings->running = scenario->running;
    settings->ephemeral = scenario->ephemeral;
    settings->idle_timeout = scenario->idle_timeout;
    settings->input_delay_ticks = scenario->input_delay_ticks;
    settings->pause_when_decided = scenario->pause_when_decided;
    settings->stream = scenario->stream;
    return settings;
}

/* `start` is a packed scenario, or a snapshot. */
static void create_from(host_call *call, const Pb__Scenario *scenario, Pb__StoredOrigin__StartCase kind,
                        ProtobufCBinaryData start)
{
    arena *arena = call->arena;
    Pb__StoredOrigin *origin = PB_NEW(arena, StoredOrigin);
    Pb__Scenario *settings = settings_of(scenario, arena);

    call->state.target = creation_name(call, call->state.mark, scenario->id);
    if (arena->failed) {
        error_out_of_memory(&call->error);
        call_complete(call);
        return;
    }
    if (kind == PB__STORED_ORIGIN__START_SCENARIO)
        PB_SET(settings, rules_version,
               PB_HAS(scenario, rules_version) ? scenario->rules_version : host_default_rules(call->state.host));
    origin->settings = settings;
    origin->start_case = kind;
    *(kind == PB__STORED_ORIGIN__START_SCENARIO ? &origin->scenario : &origin->snapshot) = start;
    call->state.creation.origin = origin;
    call_dispatch(call);
}

void host_create(host *host, host_call *call, const Pb__Scenario *scenario)
{
    call_begin(host, call, &CREATE_WORLD, scenario);
    create_from(call, scenario, PB__STORED_ORIGIN__START_SCENARIO, message_pack(call->arena, scenario));
}

void host_import(host *host, host_call *call, const Pb__ImportSnapshotRequest *request)
{
    Pb__Scenario settings = PB__SCENARIO__INIT;

    call_begin(host, call, &CREATE_WORLD, request);
    settings.id = request->id;
    settings.ephemeral = request->ephemeral;
    create_from(call, &settings, PB__STORED_ORIGIN__START_SNAPSHOT, request->data);
}

static void interrupt_for_reset(hosted_world *hosted)
{
    mu_error cause;

    mu_fail(&cause, MU_ABORTED, "the world was reset before the change applied");
    hosted_interrupt(hosted, &cause);
}

/* For when there is no room for both worlds. If the new one cannot be made even so, the old one is lost as if it had
 * broken. */
static world *make_in_place(hosted_world *hosted, const uint64_t *seed, mu_error *error)
{
    interrupt_for_reset(hosted);
    if (hosted->stored)
        journal_flush(hosted);
    hosted_enter(hosted, PHASE_LOADING, NULL);
    hosted_set_world(hosted, NULL);
    *error = (mu_error){0};

    world *fresh = make_from_origin(hosted, seed, error);
    if (fresh == NULL)
        recovery_lose_world(hosted, error);
    return fresh;
}

bool creation_reset(hosted_world *hosted, const uint64_t *seed, const mu_path *path, mu_error *error)
{
    if (seed != NULL && hosted->origin->start_case == PB__STORED_ORIGIN__START_SNAPSHOT)
        return mu_refuse(error, MU_FAILED_PRECONDITION, path, "seed",
                         "an imported world resets to its snapshot, whose seed cannot change; leave the seed out");

    world *fresh = make_from_origin(hosted, seed, error);
    if (fresh == NULL && hosted->phase == PHASE_LIVE && budget_was_refused(hosted))
        fresh = make_in_place(hosted, seed, error);
    if (fresh == NULL) {
        deletion_explain(hosted, error);
        return false;
    }
    interrupt_for_reset(hosted);
    hosted_set_world(hosted, fresh);
    if (!begin_epoch(hosted, error))
        error_out_of_memory(&journal_batch(hosted)->outcome);
    hosted_announce(hosted);
    return true;
}

static void run_reset(hosted_world *hosted, host_call *call)
{
    const Pb__ResetWorldRequest *request = call->state.argument;

    if (creation_reset(hosted, PB_HAS(request, seed) ? &request->seed : NULL, NULL, &call->error))
        call_conclude(hosted, call);
    else
        call_finish(hosted, call);
}

void host_reset(host *host, host_call *call, const Pb__ResetWorldRequest *request)
{
    static const host_operation RESET = {run_reset, .changes = true, .revives = true};

    call_begin(host, call, &RESET, request);
    call_dispatch(call);
}
