/* Calls of every kind at once, on a few ids, while the store fails and the host stops. The sanitizers watch the rest.
 */
#include "sim/core/list.h"
#include "sim/core/random.h"
#include "tests/support/hosts.h"

enum {
    DEFAULT_SEEDS = 4,
    CALLS = 400,
    CALLS_IN_FLIGHT = 12
};

static const char *const IDS[] = {"a", "b", "c"};
static const char *const SETTINGS[] = {"", "'ephemeral': true,", "'idleTimeout': 0.005,",
                                       "'running': true, 'tickRate': 240, 'inputDelayTicks': 1,"};

static void start_random_call(host *host, host_call *call, uint64_t *random)
{
    static void (*const PLAIN[])(struct host *, host_call *) = {host_read, host_pause, host_delete,
                                                                host_export_snapshot, host_export_history};
    uint32_t kind = random_below(random_next(random), 7 + COUNT_OF(PLAIN));
    uint32_t detail = random_below(random_next(random), 12);

    if (detail % 2 == 0)
        test_keyed(call, arena_print(test_arena(), "%u-%u", kind, random_below(random_next(random), 9)), NULL);
    if (kind <= 1)
        host_create(host, call, TEST_MESSAGE(Scenario, "%s", test_duel(call->world, SETTINGS[detail / 3])));
    else if (kind == 2)
        host_change(host, call, TEST_MESSAGE(Input, TEST_SPAWN), NULL);
    else if (kind == 3)
        host_step(host, call, TEST_MESSAGE(StepWorldRequest, "{'ticks': %u}", detail * detail * detail));
    else if (kind == 4)
        host_fork(host, call, TEST_MESSAGE(ForkWorldRequest, "{'id': '%s', 'tick': %u}", IDS[detail % 3], detail / 4));
    else if (kind == 5)
        host_reset(host, call, PB_DEFAULT(ResetWorldRequest));
    else if (kind == 6)
        host_resume(host, call, 20);
    else
        PLAIN[kind - 7](host, call);
}

static void storm(uint64_t random)
{
    test_host *server = test_host_open((host_limits){.history_bytes = 30000});
    host_call *calls[CALLS];
    size_t count = 0;

    for (int each = 0; each < CALLS; each++) {
        uint32_t weather = random_below(random_next(&random), 30);

        test_host_set_fault(server, weather <= STORE_FAILS_AFTER_WRITING ? weather : STORE_WORKS);
        calls[each] = test_call(IDS[random_below(random_next(&random), COUNT_OF(IDS))]);
        start_random_call(server->host, calls[each], &random);
        if (each >= CALLS_IN_FLIGHT)
            call_await(calls[each - CALLS_IN_FLIGHT]);
    }
    host_stop(server->host);
    for (int each = 0; each < CALLS; each++) {
        mu_code code = calls[each]->error.code;

        CHECK_EQUAL(call_completions(calls[each]), 1);
        CHECK_THAT(code != MU_DATA_LOSS && code != MU_INTERNAL, "%s", calls[each]->error.message);
    }
    CHECK_EQUAL(host_get_statistics(server->host).memory_bytes, 0);
    test_host_crash(server);
    test_host_start(server);
    Pb__World **worlds = host_list(server->host, test_arena(), &count);
    for (size_t each = 0; each < count; each++)
        CHECK_THAT(worlds[each]->state != PB__WORLD__STATE__FAILED, "%s", worlds[each]->failure);
    test_host_stop(server);
}

TEST(every_call_of_a_storm_is_done_once_and_the_store_stays_sound)
{
    for (uint64_t seed = 1; seed <= test_fault_seeds(DEFAULT_SEEDS); seed++)
        storm(seed);
}
