/* A world's life, its clock and its limits. */
#include <string.h>

#include "service/host/timing.h"
#include "tests/support/hosts.h"

static void expect_refusal(host_call *call, mu_code code, const char *words)
{
    CHECK_EQUAL(call_await(call), code);
    CHECK_CONTAINS(call->error.message, words);
}

static host_call *resume(test_host *server, float speed)
{
    host_call *call = test_call("duel");

    host_resume(server->host, call, speed);
    return call;
}

static host_call *reset(test_host *server, const char *world, const char *request)
{
    host_call *call = test_call(world);

    host_reset(server->host, call, TEST_MESSAGE(ResetWorldRequest, "%s", request));
    return call;
}

TEST(a_hosted_world_has_the_hash_of_one_run_alone)
{
    test_host *server = test_host_with_duel("");
    world *alone = test_world("%s", test_duel("duel", ""));

    test_outcome(test_step_world(server, "duel", 20));
    test_outcome(test_change(server, "duel", TEST_SPAWN));
    test_step(alone, 20);
    test_input(alone, TEST_SPAWN);
    test_step(alone, 30);
    CHECK_TEXT(test_outcome(test_step_world(server, "duel", 30))->hash,
               arena_print(test_arena(), "%016llx", (unsigned long long)world_hash(alone)));
}

TEST(an_id_is_taken_until_its_world_is_deleted)
{
    test_host *server = test_host_with_duel("");
    const char *first_uid = test_describe(server, "duel")->uid;

    expect_refusal(test_create(server, "{'id': 'duel'}"), MU_ALREADY_EXISTS, "duel");
    host_call *deletion = test_plain(server, host_delete, "duel");
    host_call *namesake = test_create(server, "{'id': 'duel'}");
    test_outcome(deletion);
    CHECK(strcmp(test_outcome(namesake)->uid, first_uid) != 0);
    expect_refusal(test_plain(server, host_read, "other"), MU_NOT_FOUND, "other");
}

TEST(a_bad_scenario_leaves_nothing_behind)
{
    test_host *server = test_host_open((host_limits){.max_worlds = 1});

    expect_refusal(test_create(server, "{'id': 'bad', 'spawns': [{'template': 'nobody'}]}"), MU_INVALID_ARGUMENT,
                   "scenario.spawns[0].template");
    CHECK_EQUAL(host_get_statistics(server->host).memory_bytes, 0);
    CHECK(test_outcome(test_create(server, "{}"))->id[0] != '\0');
    expect_refusal(test_create(server, "{}"), MU_RESOURCE_EXHAUSTED, "--max-worlds");
}

TEST(a_long_step_serves_reads_refuses_changes_and_ends_at_a_pause)
{
    test_host *server = test_host_with_duel("");
    host_call *step = test_step_world(server, "duel", HOST_MAX_STEP_TICKS);
    size_t count = 0;

    CHECK(test_describe(server, "duel")->tick < HOST_MAX_STEP_TICKS);
    expect_refusal(test_change(server, "duel", TEST_SPAWN), MU_ABORTED, "step");
    uint32_t paused_at = test_outcome(test_plain(server, host_pause, "duel"))->tick;
    CHECK(test_outcome(step)->tick == paused_at && paused_at < HOST_MAX_STEP_TICKS);
    CHECK(host_list(server->host, test_arena(), &count)[0]->tick == paused_at && count == 1);
}

TEST(a_long_step_ends_when_its_caller_leaves_or_its_world_is_deleted)
{
    test_host *server = test_host_with_duel("");
    host_call *step = test_step_world(server, "duel", HOST_MAX_STEP_TICKS);

    host_cancel(step);
    CHECK_EQUAL(call_await(step), MU_CANCELLED);
    step = test_step_world(server, "duel", HOST_MAX_STEP_TICKS);
    test_outcome(test_plain(server, host_delete, "duel"));
    expect_refusal(step, MU_ABORTED, "deleted");
}

TEST(a_refused_input_of_a_step_stops_neither_the_others_nor_time)
{
    test_host *server = test_host_with_duel("");
    host_call *call = test_call("duel");

    host_step(server->host, call,
              TEST_MESSAGE(StepWorldRequest, "{'untilDecided': true, 'inputs': [{'spawn': {'template': 'x'}}, %s]}",
                           TEST_SPAWN));
    const Pb__World *after = test_outcome(call);
    CHECK(after->decided && after->tick > 1 && after->tick < 5000);
    CHECK_CONTAINS(call->results[0]->error->message, "inputs[0].spawn.template");
    CHECK_EQUAL(call->results[1]->first_id, 8);
}

TEST(a_running_world_cannot_be_stepped_and_pauses_itself_once_decided)
{
    test_host *server = test_host_with_duel("'running': true, 'pauseWhenDecided': true,");

    expect_refusal(test_step_world(server, "duel", 1), MU_FAILED_PRECONDITION, "pause");
    test_outcome(resume(server, 1000));
    TEST_WAIT_UNTIL(test_describe(server, "duel")->state == PB__WORLD__STATE__PAUSED);
    world *alone = test_world("%s", test_duel("duel", ""));
    while (!world_is_decided(alone))
        test_step(alone, 1);
    CHECK_EQUAL(test_describe(server, "duel")->tick, world_current_tick(alone));
}

TEST(a_change_to_a_running_world_waits_out_the_delay_and_a_pause_waits_for_it)
{
    test_host *server = test_host_with_duel("'running': true, 'tickRate': 240, 'inputDelayTicks': 5,");
    host_call *spawn = test_change(server, "duel", TEST_SPAWN);
    host_call *mistake = test_change(server, "duel", "{'spawn': {'template': 'nobody'}}");
    host_call *later = test_change(server, "duel", "{'executeTick': 100000, 'spawn': {'template': 'soldier'}}");
    const Pb__World *paused = test_outcome(test_plain(server, host_pause, "duel"));

    test_outcome(spawn);
    const Pb__InputResult *result = spawn->results[0];
    CHECK_EQUAL(result->stamp->execute_tick, result->stamp->issued_tick + 5);
    CHECK(result->first_id == 8 && !result->scheduled && paused->tick >= result->stamp->execute_tick);
    expect_refusal(mistake, MU_INVALID_ARGUMENT, "change.template: ");
    CHECK(test_outcome(later) != NULL && later->results[0]->scheduled);
    spawn = test_change(server, "duel", TEST_SPAWN);
    CHECK_EQUAL(test_outcome(spawn)->tick, paused->tick);
    CHECK_EQUAL(spawn->results[0]->stamp->execute_tick, paused->tick);
}

TEST(cancelling_a_delayed_input_ends_its_call)
{
    test_host *server = test_host_with_duel("'running': true, 'tickRate': 1, 'inputDelayTicks': 20,");
    uint32_t sequence = test_describe(server, "duel")->sequence;
    host_call *spawn = test_change(server, "duel", TEST_SPAWN);

    test_outcome(test_change(server, "duel", arena_print(test_arena(), "{'cancelInput': %u}", sequence + 1)));
    test_outcome(resume(server, 1000));
    expect_refusal(spawn, MU_ABORTED, "cancelled");
}

TEST(a_cancelled_input_ends_its_call_when_the_world_then_pauses_as_decided)
{
    test_host *server = test_host_with_duel("'tickRate': 1, 'inputDelayTicks': 20, 'pauseWhenDecided': true,");

    test_outcome(test_change(server, "duel", "{'despawn': {'agents': {'all': true, 'team': 2}}}"));
    test_outcome(test_step_world(server, "duel", 1));
    uint32_t sequence = test_outcome(resume(server, 0.01f))->sequence;
    host_call *spawn = test_change(server, "duel", TEST_SPAWN);
    test_outcome(test_change(server, "duel", arena_print(test_arena(), "{'cancelInput': %u}", sequence + 1)));
    test_outcome(resume(server, 1000));
    expect_refusal(spawn, MU_ABORTED, "cancelled");
    test_outcome(test_plain(server, host_pause, "duel"));
}

TEST(a_reset_starts_a_new_epoch_from_the_scenario)
{
    test_host *server = test_host_with_duel("");
    const Pb__World *first = test_describe(server, "duel");

    test_outcome(test_step_world(server, "duel", 25));
    const Pb__World *again = test_outcome(reset(server, "duel", "{}"));
    CHECK(again->tick == 0 && again->epoch == first->epoch + 1);
    CHECK_TEXT(again->hash, first->hash);
    const Pb__World *reseeded = test_outcome(reset(server, "duel", "{'seed': 9}"));
    CHECK(reseeded->seed == 9 && strcmp(reseeded->hash, first->hash) != 0);
    test_host_crash(server);
    test_host_start(server);
    CHECK_TEXT(test_describe(server, "duel")->hash, reseeded->hash);
    CHECK_TEXT(test_outcome(reset(server, "duel", "{}"))->hash, first->hash);
}

TEST(an_imported_world_is_paused_and_resets_to_its_snapshot)
{
    test_host *server = test_host_with_duel("");
    const char *hash = test_outcome(test_step_world(server, "duel", 25))->hash;
    host_call *export = test_plain(server, host_export_snapshot, "duel");
    Pb__ImportSnapshotRequest *request = TEST_MESSAGE(ImportSnapshotRequest, "{'id': 'copy'}");
    host_call *import = test_call(NULL);

    test_outcome(export);
    request->data = export->bytes;
    host_import(server->host, import, request);
    CHECK(test_outcome(import)->state == PB__WORLD__STATE__PAUSED);
    test_outcome(test_step_world(server, "copy", 5));
    CHECK_TEXT(test_outcome(reset(server, "copy", "{}"))->hash, hash);
    expect_refusal(reset(server, "copy", "{'seed': 1}"), MU_FAILED_PRECONDITION, "seed");
}

static bool is_watched(void *watched, const host_view *view)
{
    return strcmp(view->id, "duel") == 0 && atomic_load((atomic_bool *)watched);
}

static size_t count_worlds(test_host *server)
{
    size_t count = 0;

    host_list(server->host, test_arena(), &count);
    return count;
}

TEST(an_idle_world_is_deleted_unless_it_is_watched)
{
    static atomic_bool watched = true;
    test_host *server = test_host_open((host_limits){0});

    test_host_stop(server);
    server->options.observer = (host_observer){.watched = is_watched, .context = &watched};
    test_host_start(server);
    test_outcome(test_create(server, "{'id': 'duel', 'idleTimeout': 0.01}"));
    test_outcome(test_create(server, "{'id': 'lonely', 'idleTimeout': 0.03, 'running': true}"));
    TEST_WAIT_UNTIL(count_worlds(server) < 2);
    CHECK_TEXT(test_describe(server, "duel")->id, "duel");
    watched = false;
    TEST_WAIT_UNTIL(count_worlds(server) == 0);
    test_host_crash(server);
    test_host_start(server);
    CHECK_EQUAL(count_worlds(server), 0);
}

static bool stop_watching(host_call *call, const host_view *view, mu_error *error)
{
    (void)view;
    (void)error;
    *(atomic_bool *)call->context = false;
    return true;
}

TEST(a_world_does_not_time_out_while_its_deletion_is_being_stored)
{
    static atomic_bool watched = true;
    test_host *server = test_host_open((host_limits){0});
    host_call *deletion = test_keyed(test_call("brief"), "key", PB_DEFAULT(Empty));

    test_host_stop(server);
    server->options.observer = (host_observer){.watched = is_watched, .context = &watched};
    test_host_start(server);
    test_outcome(test_create(server, "{'id': 'brief', 'ephemeral': true, 'idleTimeout': 0.01}"));
    test_outcome(test_create(server, "{'id': 'other', 'ephemeral': true}"));
    test_host_set_fault(server, STORE_STALLS);
    deletion->answer = stop_watching;
    deletion->context = &watched;
    host_delete(server->host, deletion);
    test_outcome(test_create(server, "{'id': 'timer', 'ephemeral': true, 'idleTimeout': 0.06}"));
    TEST_WAIT_UNTIL(count_worlds(server) < 3);
    test_host_set_fault(server, STORE_WORKS);
    test_outcome(deletion);
    TEST_WAIT_UNTIL(count_worlds(server) == 1);
    CHECK_TEXT(test_describe(server, "other")->id, "other");
}

TEST(machine_limits_refuse_before_stamping_and_count_scheduled_spawns)
{
    test_host *server = test_host_open((host_limits){.max_agents = 30000, .max_memory_bytes = 20 << 20});
    const char *wave = "{'executeTick': 9, 'spawn': {'template': 'soldier', 'count': 25000, 'spacing': 0.1}}";

    test_outcome(test_create(server, "{'id': 'a'}"));
    test_outcome(test_create(server, "{'id': 'b'}"));
    test_outcome(test_change(server, "a", wave));
    expect_refusal(test_change(server, "a", wave), MU_RESOURCE_EXHAUSTED, "--max-agents");
    expect_refusal(test_change(server, "b", wave), MU_RESOURCE_EXHAUSTED, "--max-memory");
    expect_refusal(test_fork(server, "a", "{}"), MU_RESOURCE_EXHAUSTED, "--max-memory");
    expect_refusal(test_create(server, "{'spawns': [{'template': 'soldier', 'count': 25000}]}"), MU_RESOURCE_EXHAUSTED,
                   "--max-memory");
    CHECK_EQUAL(test_describe(server, "b")->sequence, 0);
    test_outcome(test_plain(server, host_delete, "a"));
    test_outcome(test_change(server, "b", wave));
}

TEST(percentiles_are_within_a_bucket_of_the_truth)
{
    timing *ticks = ARENA_NEW(test_arena(), timing, 1);
    Pb__World__Timing described = PB__WORLD__TIMING__INIT;

    for (int64_t each = 1; each <= 1000; each++)
        timing_add(ticks, each * 10 * MICROSECOND_NS);
    timing_describe(ticks, &described);
    CHECK_NEAR(described.mean_tick_ms, 5.005, 1e-4);
    CHECK_NEAR(described.p50_tick_ms, 5, 5 / 16.0);
    CHECK_NEAR(described.p99_tick_ms, 9.9, 9.9 / 16.0);
    CHECK_NEAR(described.max_tick_ms, 10, 1e-6);
}
