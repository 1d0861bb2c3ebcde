#include <inttypes.h>
#include <string.h>

#include "service/host/hosted_world.h"

/* A step's actions come after its inputs, and a single change is all there is. */
static const Pb__Input *input_at(const host_call *call, size_t index)
{
    return index < call->state.changes.input_count ? call->state.changes.inputs[index] : call->state.changes.bare_input;
}

static size_t count_inputs(const host_call *call)
{
    return call->state.changes.input_count + (call->state.changes.bare_input != NULL);
}

static bool is_single(const host_call *call)
{
    return call->state.changes.bare_input != NULL && call->state.argument == NULL;
}

/* `place` is room for the path. */
static input_source source_at(const host_call *call, size_t index, mu_path *place)
{
    bool bare = index >= call->state.changes.input_count;

    *place = bare ? (mu_path){NULL, call->state.changes.bare_field, -1} : (mu_path){NULL, "inputs", (int64_t)index};
    return (input_source){place->name != NULL ? place : NULL, bare};
}

static bool is_delayed(const hosted_world *hosted, const Pb__Input *input)
{
    return hosted->view.running && hosted->view.settings->input_delay_ticks > 0 && !PB_HAS(input, execute_tick) &&
           input->change_case != PB__INPUT__CHANGE_CANCEL_INPUT;
}

static ProtobufCBinaryData pack_entry(const hosted_world *hosted, const Pb__Input *input, arena *scratch)
{
    Pb__Input timed = *input;
    Pb__HistoryEntry entry = PB__HISTORY_ENTRY__INIT;
    Pb__HistoryPart part = PB__HISTORY_PART__INIT;

    if (is_delayed(hosted, input))
        PB_SET(&timed, execute_tick, hosted->tick + hosted->view.settings->input_delay_ticks);
    entry.tick = hosted->tick;
    entry.sequence = world_sequence(hosted->view.world) + 1;
    entry.what_case = PB__HISTORY_ENTRY__WHAT_INPUT;
    entry.input = &timed;
    part.entries = (Pb__HistoryEntry *[]){&entry};
    part.n_entries = 1;
    return message_pack(scratch, &part);
}

/* The world is given the input as read back from its history entry. So it sees exactly what a replay will (the wire
 * format drops the sign of a zero), and an entry that could not be read back is refused now. */
static bool submit_input(hosted_world *hosted, const Pb__Input *input, input_source source, arena *answers,
                         Pb__InputResult *result, mu_error *error)
{
    arena scratch = budget_scratch_arena(hosted);
    ProtobufCBinaryData packed = pack_entry(hosted, input, &scratch);
    const Pb__HistoryPart *part =
        !scratch.failed ? message_unpack(&scratch, &pb__history_part__descriptor, packed.data, packed.len, error)
                        : NULL;
    const Pb__Input *recorded = part != NULL ? part->entries[0]->input : NULL;
    bool accepted = recorded != NULL && budget_admit_input(hosted, recorded, source, error) &&
                    world_submit(hosted->view.world, recorded, source, answers, result, error);

    if (accepted)
        journal_add_input(hosted, packed);
    else if (scratch.failed && budget_was_refused(hosted))
        budget_refuse(hosted->host, source.path, error);
    else if (scratch.failed && packed.data == NULL)
        error_out_of_memory(error);
    arena_clear(&scratch);
    return accepted;
}

static void note_refusal(host_call *call, Pb__InputResult *result, const mu_error *refusal)
{
    pb__input_result__init(result);
    if (is_single(call))
        call->error = *refusal;
    else
        result->error = host_describe_error(refusal, call->arena);
}

/* A player must not fill the world's schedule, which every caller's delayed inputs need. */
static bool check_delayed_count(const hosted_world *hosted, const host_call *call, size_t index, mu_error *error)
{
    size_t count = index;

    for (inbox_item *each = hosted->changes.delayed.first; each != NULL; each = each->next)
        count += each->sender == call->state.item.sender ? call_of(each)->result_count : 0;
    return count < HOST_MAX_DELAYED_INPUTS ||
           mu_fail(error, MU_RESOURCE_EXHAUSTED,
                   "this token has its limit of %d inputs waiting out the input delay; wait for their answers",
                   HOST_MAX_DELAYED_INPUTS);
}

/* NULL if it is refused. */
static const Pb__Input *confine(hosted_world *hosted, host_call *call, size_t index, input_source source,
                                mu_error *error)
{
    const Pb__Input *input = input_at(call, index);

    if (call->confine == NULL)
        return input;
    if (is_delayed(hosted, input) && !check_delayed_count(hosted, call, index, error))
        return NULL;
    return call->confine(call, &hosted->view, input, source, error);
}

static void apply_one(hosted_world *hosted, host_call *call, size_t index, boundary_work *work)
{
    Pb__InputResult *result = call->results[index];
    mu_path place;
    input_source source = source_at(call, index, &place);
    mu_error refusal;
    const Pb__Input *input = confine(hosted, call, index, source, &refusal);

    if (input == NULL || !world_charge_work(hosted->view.world, input, work, source.path, &refusal) ||
        !submit_input(hosted, input, source, call->arena, result, &refusal)) {
        note_refusal(call, result, &refusal);
        return;
    }
    if (is_delayed(hosted, input))
        call->state.changes.due_tick = hosted->tick + hosted->view.settings->input_delay_ticks;
    call->state.changed = hosted->has_news = true;
    hosted->hash_is_known = false;
    atomic_fetch_add_explicit(&hosted->host->counters.inputs, 1, memory_order_relaxed);
}

bool changes_apply(hosted_world *hosted, host_call *call)
{
    size_t count = count_inputs(call);
    boundary_work work = {0};

    assert(hosted->phase == PHASE_LIVE);
    if (count == 0)
        return true;
    call->results = PB_NEW_LIST(call->arena, InputResult, count);
    if (call->results == NULL)
        return error_out_of_memory(&call->error);
    call->result_count = count;
    int64_t start_ns = clock_now_ns() - pool_paused_ns();
    for (size_t index = 0; index < count; index++) {
        apply_one(hosted, call, index, &work);
        if (world_is_broken(hosted->view.world)) {
            /* None of a call that fails as a whole may be stored. */
            if (call->state.changed)
                error_out_of_memory(&journal_batch(hosted)->outcome);
            call->state.changed = true;
            mu_fail(&call->error, MU_UNAVAILABLE, "the server ran out of memory in the middle of the change");
            if (!deletion_explain(hosted, &call->error))
                recovery_explain_shortage(hosted, &call->error);
            return false;
        }
    }
    journal_add_work(hosted, clock_now_ns() - pool_paused_ns() - start_ns);
    return call->error.code == MU_OK;
}

static bool spawns_for_late_player(const hosted_world *hosted, const host_call *call)
{
    for (size_t index = 0; index < count_inputs(call); index++) {
        const Pb__Input *input = input_at(call, index);

        if (input->change_case == PB__INPUT__CHANGE_SPAWN && followers_await_player(hosted, input->spawn->player))
            return true;
    }
    return false;
}

/* A pause waits for delayed inputs, so new ones must not keep it waiting. */
bool changes_must_wait(hosted_world *hosted, host_call *call)
{
    if (ticking_pause_waits(hosted))
        return true;
    if (!spawns_for_late_player(hosted, call))
        return false;
    int64_t now_ns = clock_now_ns();
    if (call->state.changes.hold_until_ns == 0)
        call->state.changes.hold_until_ns = now_ns + hosted->host->options.limits.spawn_hold_ms * MILLISECOND_NS;
    if (now_ns < call->state.changes.hold_until_ns && call->state.changes.hold_until_ns < hosted->changes.hold_due_ns)
        hosted->changes.hold_due_ns = call->state.changes.hold_until_ns;
    return now_ns < call->state.changes.hold_until_ns;
}

void changes_forget_holds(change_state *changes)
{
    changes->hold_due_ns = NEVER_NS;
}

int64_t changes_due_ns(const hosted_world *hosted)
{
    return hosted->changes.hold_due_ns;
}

bool changes_are_delayed(const hosted_world *hosted)
{
    return hosted->changes.delayed.first != NULL;
}

void changes_fail_delayed(hosted_world *hosted, const mu_error *cause)
{
    for (host_call *call; (call = calls_pop(&hosted->changes.delayed)) != NULL;)
        call_fail(hosted, call, cause);
}

/* Some answers cannot be made before their input has applied. The caller must still learn not to send it again. */
static void answer_with_stamps(hosted_world *hosted, host_call *call)
{
    mu_error *error = &call->error;

    call_answer(hosted, call);
    if (error->code != MU_OK)
        mu_fail(error, MU_ABORTED,
                "the change was accepted for tick %" PRIu32 ", but its outcome was lost in a restart; read the world",
                call->state.changes.due_tick);
    call_remember(hosted, call, error->code != MU_OK ? error : NULL);
}

void changes_conclude_with_stamps(hosted_world *hosted)
{
    for (host_call *call; (call = calls_pop(&hosted->changes.delayed)) != NULL;) {
        answer_with_stamps(hosted, call);
        call_finish(hosted, call);
    }
}

static void run_changes(hosted_world *hosted, host_call *call)
{
    if (!changes_apply(hosted, call)) {
        call_finish(hosted, call);
    } else if (call->state.changes.due_tick == 0) {
        call_conclude(hosted, call);
    } else {
        if (call->state.mark.key != 0) {
            answer_with_stamps(hosted, call);
            call->error = (mu_error){0};
            call->response = NULL;
        }
        queue_push(&hosted->changes.delayed, &call->state.item);
    }
}

/* The world words the refusal of a scheduled input as if the change stood alone. */
static void note_late_refusal(host_call *call, size_t index, const mu_error *refusal)
{
    mu_path place;
    input_source source = source_at(call, index, &place);
    const mu_path *change = PATH_FIELD(source.path, world_change_name(input_at(call, index)));
    mu_error placed = *refusal;
    char *suggestion = strstr(placed.message, "; did you mean");

    /* It may name what a player cannot see. */
    if (call->confine != NULL && suggestion != NULL)
        *suggestion = '\0';
    error_move_under(&placed, source.bare ? source.path : change);
    if (!source.bare && placed.code == MU_NOT_FOUND)
        placed.code = MU_INVALID_ARGUMENT;
    note_refusal(call, call->results[index], &placed);
}

static bool is_awaited(const host_call *call, size_t index)
{
    const Pb__InputResult *result = call->results[index];

    return result->scheduled && result->stamp != NULL && !PB_HAS(input_at(call, index), execute_tick);
}

static bool take_outcome(host_call *call, const Pb__InputResult *outcome, const mu_error *refusal)
{

    for (size_t index = 0; index < call->result_count; index++) {
        if (!is_awaited(call, index) || call->results[index]->stamp->sequence != outcome->stamp->sequence)
            continue;
        Pb__InputResult *copy = PB_CLONE(call->arena, InputResult, outcome);
        if (refusal != NULL)
            note_late_refusal(call, index, refusal);
        else if (copy != NULL)
            call->results[index] = copy;
        return true;
    }
    return false;
}

void changes_on_due(void *context, const Pb__InputResult *result, const mu_error *refusal)
{
    hosted_world *hosted = context;
    item_queue *delayed = &hosted->changes.delayed;

    for (inbox_item *each = delayed->first; each != NULL; each = each->next) {
        host_call *call = call_of(each);

        if (call->state.changes.due_tick > result->stamp->execute_tick || take_outcome(call, result, refusal))
            return;
    }
}

/* A world that pauses when it is decided may never reach the tick. An input that is left waiting gets
 * only its stamp. */
static bool first_wait_is_over(const hosted_world *hosted)
{
    return call_of(hosted->changes.delayed.first)->state.changes.due_tick <= hosted->tick ||
           (hosted->view.settings->pause_when_decided && world_is_decided(hosted->view.world));
}

void changes_conclude_due(hosted_world *hosted)
{
    while (hosted->changes.delayed.first != NULL && first_wait_is_over(hosted)) {
        host_call *call = calls_pop(&hosted->changes.delayed);
        mu_error withdrawn;

        mu_fail(&withdrawn, MU_ABORTED, "the input was cancelled before it applied");
        for (size_t index = 0; index < call->result_count; index++)
            if (is_awaited(call, index) &&
                !world_has_scheduled(hosted->view.world, call->results[index]->stamp->sequence))
                note_refusal(call, call->results[index], &withdrawn);
        call_conclude(hosted, call);
        calls_reconsider(hosted);
    }
}

static const host_operation CHANGE = {run_changes, changes_must_wait, .changes = true};

void host_change(host *host, host_call *call, const Pb__Input *input, const char *field)
{
    call_begin(host, call, &CHANGE, NULL);
    call->state.changes.bare_input = input;
    call->state.changes.bare_field = field;
    call_dispatch(call);
}

void host_submit(host *host, host_call *call, Pb__Input *const *inputs, size_t count)
{
    call_begin(host, call, &CHANGE, NULL);
    call->state.changes.inputs = inputs;
    call->state.changes.input_count = count;
    call_dispatch(call);
}
