/* Histories, as a file and as a follower receives them. A mutation hardly ever keeps a file's checksums, so the input
 * is also read as one bare part that follows a sound snapshot. */
#include "service/host/storage/history_file.h"
#include "sim/world/follower.h"
#include "tests/fuzz/fuzz.h"

enum {
    MOST_TICKS = 8
};

static void play(follower *follower)
{
    mu_error error;

    follower_advance(follower, 0, &error);
    for (int tick = 0; tick < MOST_TICKS && follower_is_running(follower) &&
                       world_agent_count(follower_world(follower)) <= FUZZ_MOST_AGENTS_TO_STEP;
         tick++)
        follower_advance(follower, 1, &error);
    fuzz_step_and_destroy(follower_take_world(follower), FUZZ_TICKS);
}

static const Pb__HistoryPart *sound_start(void)
{
    static Pb__HistoryStart start = PB__HISTORY_START__INIT;
    static Pb__HistoryPart part = PB__HISTORY_PART__INIT;
    arena memory = {0};

    if (part.start != NULL)
        return &part;
    world *battle = fuzz_create_arena(RULES_NEWEST, &memory);
    state_capture *capture = world_capture(battle, NULL);
    world_encode(capture, &part.snapshot, NULL);
    world_capture_free(capture);
    world_destroy(battle);
    arena_clear(&memory);
    start.rules_version = RULES_NEWEST;
    start.snapshot_size = part.snapshot.len;
    part.start = &start;
    return &part;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    follower *follower = follower_create(&FUZZ_WORLD_OPTIONS, NULL);
    arena memory = {0};
    mu_error error;

    history_file_read(data, size, history_to_follower, follower, &error);
    play(follower);
    const Pb__HistoryPart *part = message_unpack(&memory, &pb__history_part__descriptor, data, size, &error);
    if (part != NULL && follower_receive(follower, sound_start(), &error) && follower_receive(follower, part, &error))
        play(follower);
    arena_clear(&memory);
    follower_destroy(follower);
    return 0;
}
