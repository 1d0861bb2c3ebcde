/* muster replay: runs a history again, and checks it against its hashes. */
#include <inttypes.h>
#include <stdio.h>

#include "service/cli/battle.h"
#include "service/cli/commands.h"
#include "service/cli/progress.h"
#include "service/host/storage/history_file.h"
#include "service/runtime/pool.h"
#include "sim/core/list.h"
#include "sim/world/follower.h"

enum {
    STORE,
    THREADS,
    PLUGIN,
    JSON,
    RECORD,
    RECORD_EVERY,
};

static const option OPTIONS[] = {
    [STORE] = {"store", OPTION_TEXT, "STORE", "Take the history of a world from this store, which may be in use"},
    [THREADS] = THREADS_OPTION,
    [PLUGIN] = PLUGIN_OPTION,
    [JSON] = {"json", OPTION_SWITCH, NULL, "Print the final World"},
    [RECORD] = RECORD_OPTION,
    [RECORD_EVERY] = RECORD_EVERY_OPTION,
};

typedef struct replay {
    follower *follower;
    progress *progress;
    recording recording;
} replay;

/* A stored history is copied first: a view that stayed open for the whole replay would make a server's log grow. */
static bool read_stored(const char *address, const char *id, api_buffer *bytes, mu_error *error)
{
    store *store = store_open(address, STORE_READ_ONLY, error);
    history_writer writer = {0};
    bool read = store != NULL && archive_export(store, id, history_file_add, &writer, error) &&
                history_file_finish(&writer, error);

    store_close(store);
    *bytes = writer.bytes;
    return read;
}

static bool play_part(void *context, const Pb__HistoryPart *part, mu_error *error)
{
    replay *self = context;
    const follower_progress *done = follower_get_progress(self->follower);
    follower_state state = follower_receive(self->follower, part, error) ? FOLLOWER_BEHIND : FOLLOWER_FAILED;

    while (state == FOLLOWER_BEHIND) {
        uint64_t ticks = done->ticks;

        if (follower_world(self->follower) != NULL &&
            !recording_add(&self->recording, follower_world(self->follower), error))
            return false;
        state = follower_advance(self->follower, 1, error);
        if (done->ticks > ticks)
            progress_advance(self->progress);
    }
    return state != FOLLOWER_DIVERGED && state != FOLLOWER_FAILED;
}

static bool report(const arguments *given, follower *follower, mu_error *error)
{
    const follower_progress *done = follower_get_progress(follower);
    world *world = follower_world(follower);

    if (world == NULL)
        return mu_invalid(error, NULL, NULL, "the history has no snapshot to start from");
    if (given->options[JSON].number != 0)
        return battle_print(world, done->world, error);
    uint32_t tick = world_current_tick(world);
    printf("%s: ticks %" PRIu64 " to %" PRIu32 " replayed; inputs: %" PRIu64 "; hashes that agree: all %" PRIu64
           "; final hash %016" PRIx64 "\n",
           done->world, tick - done->ticks, tick, done->inputs, done->hashes, world_hash(world));
    return true;
}

static bool play(const arguments *given, const api_buffer *bytes, pool *pool, mu_error *error)
{
    world_options options = {
        .host = *pool_as_host(pool), .memory_limit = battle_memory_limit(1), .extensions = given->extensions};
    replay self = {follower_create(&options, error)};

    if (self.follower == NULL)
        return false;
    self.recording = (recording){given->options[RECORD].text, (uint32_t)given->options[RECORD_EVERY].number};
    self.progress = progress_start("ticks", 0);
    bool played = history_file_read((const uint8_t *)bytes->data, bytes->size, play_part, &self, error);
    progress_end(self.progress);

    world *ended = follower_world(self.follower);
    if (ended != NULL) {
        played = played && recording_add(&self.recording, ended, error);
        played = recording_finish(&self.recording, played ? ended : NULL, error);
    }
    played = played && report(given, self.follower, error);
    follower_destroy(self.follower);
    return played;
}

static int run_replay(const arguments *given)
{
    if (given->options[RECORD_EVERY].given && !given->options[RECORD].given)
        return command_misused(given, RECORD_EVERY_ALONE);

    const char *store = given->options[STORE].text;
    api_buffer bytes = {0};
    mu_error error;
    bool read = store != NULL ? read_stored(store, given->operands[0], &bytes, &error)
                              : api_buffer_add_file(&bytes, given->operands[0], battle_memory_limit(1), &error);
    pool *pool = read ? pool_create((unsigned)given->options[THREADS].number, &error) : NULL;
    bool played = pool != NULL && play(given, &bytes, pool, &error);

    pool_destroy(pool);
    api_buffer_free(&bytes);
    return played ? EXIT_SUCCESS : command_failed(given, &error);
}

const command REPLAY_COMMAND = {
    .name = "replay",
    .summary = "Run a history again, and check it against its hashes.",
    .operands = "FILE|WORLD",
    .min_operands = 1,
    .max_operands = 1,
    .options = OPTIONS,
    .option_count = COUNT_OF(OPTIONS),
    .notes = "FILE is from GET /v1/worlds/WORLD/history. With --store, name the WORLD instead.\n"
             "At the first hash that differs it names the tick, and the fields if the history has them, and fails.",
    .run = run_replay,
};
