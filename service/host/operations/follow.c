/* A feed is what one follower has yet to be sent. Entries are kept packed and joined end to end, which the wire format
 * reads as one HistoryPart. */
#include <inttypes.h>
#include <stdlib.h>

#include "api/buffer.h"
#include "service/host/hosted_world.h"

#define PART_BYTES ((size_t)1 << 20)

#define SHORT_BACKLOG_BYTES ((size_t)16 << 10)

/* However often followers ask, snapshots for them take no more than one part in this many of a world's time. */
#define SNAPSHOT_SPACING 10

/* Shared by the feeds that were waiting when it was captured. */
typedef struct shared_snapshot {
    snapshot_job encoding;
    uint32_t users;
    bool ready;
} shared_snapshot;

typedef struct follower_feed {
    struct follower_feed *next;
    host_call *call;
    host_follower *follower;
    bool wants_snapshot; /* and until it has one, is told nothing */
    bool caught_up;
    shared_snapshot *snapshot; /* that is being made or sent */
    size_t snapshot_sent;
    api_buffer entries; /* each after its size */
    size_t entries_sent;
    uint32_t sent_tick;
} follower_feed;

void followers_init(follower_set *followers)
{
    followers->snapshot_due_ns = NEVER_NS;
}

bool followers_are_present(const hosted_world *hosted)
{
    return hosted->followers.first != NULL;
}

size_t followers_bytes(const hosted_world *hosted)
{
    size_t bytes = 0;

    for (const follower_feed *each = hosted->followers.first; each != NULL; each = each->next)
        bytes += each->entries.size;
    return bytes;
}

int64_t followers_due_ns(const hosted_world *hosted)
{
    return followers_are_present(hosted) ? hosted->followers.snapshot_due_ns : NEVER_NS;
}

static void release_snapshot(shared_snapshot *snapshot)
{
    if (snapshot == NULL || --snapshot->users > 0)
        return;
    free(snapshot->encoding.snapshot.data);
    free(snapshot);
}

static void start_over(follower_feed *self)
{
    release_snapshot(self->snapshot);
    api_buffer_free(&self->entries);
    *self = (follower_feed){self->next, self->call, self->follower, .wants_snapshot = true};
}

/* All of a world's followers together may hold an eighth of the memory limit, and next to nothing when it is short. */
static size_t backlog_limit(const hosted_world *hosted)
{
    size_t share = hosted->host->options.limits.max_memory_bytes / 8 / hosted->followers.count;

    if (budget_is_short(hosted->host))
        return SHORT_BACKLOG_BYTES;
    return share < HOST_MAX_FOLLOWER_BACKLOG ? share : HOST_MAX_FOLLOWER_BACKLOG;
}

static void add_entry(const hosted_world *hosted, follower_feed *self, ProtobufCBinaryData part)
{
    if (self->wants_snapshot)
        return;
    api_buffer_add(&self->entries, &part.len, sizeof part.len);
    api_buffer_add(&self->entries, part.data, part.len);
    if (self->entries.failed || self->entries.size > backlog_limit(hosted))
        start_over(self);
}

void followers_add_input(hosted_world *hosted, ProtobufCBinaryData part)
{
    for (follower_feed *each = hosted->followers.first; each != NULL; each = each->next)
        add_entry(hosted, each, part);
}

void followers_after_tick(hosted_world *hosted)
{
    arena scratch = {0};
    ProtobufCBinaryData hash = {0};

    for (follower_feed *each = hosted->followers.first; each != NULL; each = each->next) {
        if (each->wants_snapshot || hosted->tick % each->follower->request->hash_every_ticks != 0)
            continue;
        if (hash.data == NULL)
            hash = journal_pack_hash(hosted, true, &scratch);
        if (hash.data != NULL)
            add_entry(hosted, each, hash);
    }
    arena_clear(&scratch);
}

void followers_restart(hosted_world *hosted)
{
    for (follower_feed *each = hosted->followers.first; each != NULL; each = each->next)
        start_over(each);
}

static void close_feed(hosted_world *hosted, follower_feed **link, const mu_error *reason)
{
    follower_feed *self = *link;

    *link = self->next;
    hosted->followers.count--;
    start_over(self);
    call_fail(hosted, self->call, reason);
    calls_reconsider(hosted);
}

void followers_close(hosted_world *hosted, const mu_error *reason)
{
    while (hosted->followers.first != NULL)
        close_feed(hosted, &hosted->followers.first, reason);
}

bool followers_await_player(const hosted_world *hosted, const char *player)
{
    for (const follower_feed *each = hosted->followers.first; each != NULL && !text_is_empty(player); each = each->next)
        if (!each->caught_up && strcmp(each->follower->request->player, player) == 0)
            return true;
    return false;
}

static void finish_snapshot(hosted_world *hosted, job *job)
{
    shared_snapshot *snapshot = CONTAINER_OF(job, shared_snapshot, encoding.job);

    snapshot->ready = true;
    hosted->followers.is_encoding = false;
    hosted->followers.snapshot_allowed_ns = clock_now_ns() + SNAPSHOT_SPACING * snapshot->encoding.cost_ns;
    release_snapshot(snapshot);
}

static bool make_snapshot(hosted_world *hosted, mu_error *error)
{
    shared_snapshot *snapshot = calloc(1, sizeof *snapshot);

    if (snapshot == NULL)
        return error_out_of_memory(error);
    if (!snapshot_job_capture(hosted, &snapshot->encoding)) {
        *error = snapshot->encoding.job.error;
        free(snapshot);
        return false;
    }
    snapshot->users = 1;
    for (follower_feed *each = hosted->followers.first; each != NULL; each = each->next) {
        if (each->wants_snapshot && !each->follower->congested(each->follower)) {
            each->wants_snapshot = false;
            each->snapshot = snapshot;
            snapshot->users++;
        }
    }
    snapshot->encoding.job.work = snapshot_job_work;
    snapshot->encoding.job.finish = finish_snapshot;
    hosted->followers.is_encoding = true;
    job_start(hosted, &snapshot->encoding.job);
    return true;
}

static void send_some_snapshot(const hosted_world *hosted, follower_feed *self)
{
    ProtobufCBinaryData whole = self->snapshot->encoding.snapshot;
    size_t left = whole.len - self->snapshot_sent;
    Pb__HistoryStart start = PB__HISTORY_START__INIT;
    Pb__HistoryPart part = PB__HISTORY_PART__INIT;

    start.world = (char *)hosted->view.id;
    start.epoch = hosted->view.epoch;
    start.rules_version = world_rules_version(hosted->view.world);
    start.snapshot_size = whole.len;
    part.start = self->snapshot_sent == 0 ? &start : NULL;
    part.snapshot = (ProtobufCBinaryData){left < PART_BYTES ? left : PART_BYTES, whole.data + self->snapshot_sent};
    self->follower->send(self->follower, &part);
    self->snapshot_sent += part.snapshot.len;
    if (self->snapshot_sent == whole.len) {
        release_snapshot(self->snapshot);
        self->snapshot = NULL;
    }
}

/* Moves entries into `joined` until it is a part's worth. */
static void take_entries(follower_feed *self, api_buffer *joined)
{
    while (self->entries_sent < self->entries.size) {
        const char *entry = self->entries.data + self->entries_sent;
        size_t size = 0;

        memcpy(&size, entry, sizeof size);
        if (joined->size > 0 && joined->size + size > PART_BYTES)
            return;
        api_buffer_add(joined, entry + sizeof size, size);
        self->entries_sent += sizeof size + size;
    }
    api_buffer_free(&self->entries);
    self->entries_sent = 0;
}

static bool send_some_entries(const hosted_world *hosted, follower_feed *self, mu_error *error)
{
    api_buffer joined = {0};
    arena scratch = {0};

    take_entries(self, &joined);
    Pb__HistoryPart *part =
        !joined.failed || error_out_of_memory(error)
            ? message_unpack(&scratch, &pb__history_part__descriptor, joined.data, joined.size, error)
            : NULL;
    if (part != NULL) {
        part->tick = self->entries.size == 0 ? hosted->tick : part->entries[part->n_entries - 1]->tick;
        self->sent_tick = part->tick;
        self->follower->send(self->follower, part);
    }
    arena_clear(&scratch);
    api_buffer_free(&joined);
    return part != NULL;
}

static bool send_news(const hosted_world *hosted, follower_feed *self, mu_error *error)
{
    if (self->wants_snapshot || (self->snapshot != NULL && !self->snapshot->ready))
        return true;
    if (self->snapshot != NULL && self->snapshot->encoding.job.error.code != MU_OK)
        return mu_fail(error, MU_UNAVAILABLE, "%s", self->snapshot->encoding.job.error.message);
    while ((self->snapshot != NULL || self->entries.size > 0 || self->sent_tick != hosted->tick) &&
           !self->follower->congested(self->follower)) {
        if (self->snapshot != NULL)
            send_some_snapshot(hosted, self);
        else if (!send_some_entries(hosted, self, error))
            return false;
    }
    return true;
}

static bool handle_signals(hosted_world *hosted, follower_feed *self, mu_error *error)
{
    unsigned signals = atomic_exchange(&self->follower->signals, 0);

    if (signals & FOLLOW_CAUGHT_UP) {
        self->caught_up = true;
        calls_reconsider(hosted);
    }
    if (signals & FOLLOW_RESYNCHRONIZE)
        start_over(self);
    if (hosted->phase == PHASE_FAILED)
        return mu_fail(error, MU_UNAVAILABLE, "world \"%s\" has failed: %s", hosted->view.id, hosted->failure.message);
    return !(signals & FOLLOW_LEFT) || mu_fail(error, MU_CANCELLED, "the follower has left");
}

void followers_serve(hosted_world *hosted, int64_t now_ns)
{
    bool wanted = false;
    mu_error error;

    for (follower_feed **link = &hosted->followers.first; *link != NULL;) {
        follower_feed *each = *link;

        if (!handle_signals(hosted, each, &error) || (hosted->view.world != NULL && !send_news(hosted, each, &error))) {
            close_feed(hosted, link, &error);
            continue;
        }
        wanted |= each->wants_snapshot && !each->follower->congested(each->follower);
        link = &each->next;
    }
    wanted &= hosted->view.world != NULL && !hosted->followers.is_encoding;
    hosted->followers.snapshot_due_ns =
        wanted && now_ns < hosted->followers.snapshot_allowed_ns ? hosted->followers.snapshot_allowed_ns : NEVER_NS;
    if (wanted && hosted->followers.snapshot_due_ns == NEVER_NS && !make_snapshot(hosted, &error))
        followers_close(hosted, &error);
}

static void open_feed(hosted_world *hosted, host_call *call)
{
    follower_feed *self = ARENA_NEW(call->arena, follower_feed, 1);

    if (self == NULL)
        error_out_of_memory(&call->error);
    else if (hosted->followers.count == HOST_MAX_FOLLOWERS)
        mu_fail(&call->error, MU_RESOURCE_EXHAUSTED, "world \"%s\" has its limit of %d followers", hosted->view.id,
                HOST_MAX_FOLLOWERS);
    if (self == NULL || call->error.code != MU_OK) {
        call_finish(hosted, call);
        return;
    }
    *self =
        (follower_feed){hosted->followers.first, call, CONTAINER_OF(call, host_follower, call), .wants_snapshot = true};
    hosted->followers.first = self;
    hosted->followers.count++;
}

void host_follow(host *host, host_follower *follower)
{
    static const host_operation FOLLOW = {open_feed};

    follower->call.world = follower->request->world;
    follower->call.provisional = true;
    call_begin(host, &follower->call, &FOLLOW, follower->request);
    call_dispatch(&follower->call);
}

void host_signal_follower(host *host, host_follower *follower, follow_signal signal)
{
    atomic_fetch_or(&follower->signals, signal);
    hosted_world *hosted = registry_find(host, follower->request->world);
    if (hosted == NULL)
        return;
    turns_wake(hosted);
    hosted_release(hosted);
}
