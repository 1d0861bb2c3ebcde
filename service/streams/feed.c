/* A feed's life, its readers' coming and going, and reads of its world. */
#include "service/streams/feed.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

const api_topic FRAME_TOPIC = {.name = "frame", .newest_only = true, .gives_way = true};
const api_topic EVENTS_TOPIC = {.name = "events"};
const api_topic STATS_TOPIC = {.name = "stats", .json = true, .newest_only = true};

feed *feed_create(streams *owner, const host_view *view)
{
    feed *self = calloc(1, sizeof *self);
    mu_error error;

    if (self == NULL)
        return NULL;
    self->streams = owner;
    atomic_init(&self->references, 1);
    snprintf(self->id, sizeof self->id, "%s", view->id);
    pthread_mutex_init(&self->lock, NULL);
    TAILQ_INIT(&self->audiences);
    TAILQ_INIT(&self->event_readers);
    self->channel = api_channel_open(owner->options.publisher, self->id, &error);
    if (self->channel == NULL)
        api_log_print(&owner->options.log, API_LOG_WARNING, "world \"%s\" is not on NNG: %s", self->id, error.message);

    pthread_mutex_lock(&owner->lock);
    TAILQ_INSERT_TAIL(&owner->feeds, self, neighbours);
    owner->users++;
    pthread_mutex_unlock(&owner->lock);
    return self;
}

feed *feed_retain(feed *self)
{
    atomic_fetch_add(&self->references, 1);
    return self;
}

void feed_release(feed *self)
{
    streams *owner = self->streams;

    if (atomic_fetch_sub(&self->references, 1) != 1)
        return;
    assert(self->readers == 0 && self->channel == NULL && !self->building);
    frame_streams_forget(self);
    pthread_mutex_destroy(&self->lock);
    free(self);

    pthread_mutex_lock(&owner->lock);
    owner->users--;
    pthread_cond_signal(&owner->quiet);
    pthread_mutex_unlock(&owner->lock);
}

bool feed_is_wanted(const feed *self, const api_topic *topic)
{
    return self->channel != NULL && api_channel_wanted(self->channel, topic);
}

void feed_publish(feed *self, const api_topic *topic, api_payload *payload, const void *message)
{
    if (self->channel != NULL && api_payload_add(payload, message, 0))
        api_channel_publish(self->channel, topic, payload);
    api_payload_release(payload);
}

char *feed_uid_text(uint64_t uid, arena *arena)
{
    return arena_print(arena, "%016" PRIx64, uid);
}

/* It has memory of its own, since a reader's call can end as soon as the reader has joined. */
typedef struct world_visit {
    host_call call;
    arena memory;
    feed_read_function *read;
    feed *feed;           /* the one that is meant; NULL for that of whichever world has the id */
    api_call *newcomer;   /* until it has joined */
    atomic_bool *pending; /* optional; in the feed */
} world_visit;

static bool run_read(host_call *call, const host_view *view, mu_error *error)
{
    world_visit *self = CONTAINER_OF(call, world_visit, call);
    feed *found = view->attachment;

    if (found == NULL)
        return error_out_of_memory(error);
    if (self->feed != NULL && self->feed != found)
        return true;
    pthread_mutex_lock(&found->lock);
    const bool worked = self->read(found, view, self->newcomer, error);
    pthread_mutex_unlock(&found->lock);
    if (worked)
        self->newcomer = NULL;
    return worked;
}

static void finish_read(host_call *call)
{
    world_visit *self = CONTAINER_OF(call, world_visit, call);

    if (self->newcomer != NULL)
        api_call_fail(self->newcomer, &call->error);
    if (self->pending != NULL)
        atomic_store(self->pending, false);
    if (self->feed != NULL)
        feed_release(self->feed);
    arena_clear(&self->memory);
    free(self);
}

static world_visit *new_read(const char *id, feed_read_function *read)
{
    world_visit *self = calloc(1, sizeof *self);

    if (self == NULL)
        return NULL;
    self->read = read;
    self->call.world = arena_text(&self->memory, id);
    self->call.arena = &self->memory;
    self->call.answer = run_read;
    self->call.done = finish_read;
    self->call.provisional = true;
    return self;
}

void feed_request_read(feed *self, feed_read_function *read, atomic_bool *pending)
{
    if (pending != NULL && atomic_load(pending))
        return;
    world_visit *request = new_read(self->id, read);
    if (request == NULL)
        return;
    if (pending != NULL)
        atomic_store(pending, true);
    request->feed = feed_retain(self);
    request->pending = pending;
    request->call.allow_failed = true;
    host_read(self->streams->host, &request->call);
}

void feed_join(streams *owner, const char *id, api_call *caller, feed_read_function *join)
{
    world_visit *request = new_read(id, join);
    mu_error error;

    if (request == NULL) {
        error_out_of_memory(&error);
        api_call_fail(caller, &error);
        return;
    }
    request->newcomer = caller;
    host_set_caller(&request->call, api_call_rights(caller));
    host_read(owner->host, &request->call);
}

void feed_admit(feed *self, reader *newcomer, struct reader_list *list, const api_call_listener *listener)
{
    newcomer->feed = feed_retain(self);
    newcomer->list = list;
    TAILQ_INSERT_TAIL(list, newcomer, neighbours);
    atomic_fetch_add(&self->readers, 1);
    api_call_listen(newcomer->caller, listener, newcomer);
    api_stream_begin(newcomer->caller);
}

static void dismiss(reader *leaver, const mu_error *reason)
{
    assert(leaver->list != NULL);
    TAILQ_REMOVE(leaver->list, leaver, neighbours);
    leaver->list = NULL;
    atomic_fetch_sub(&leaver->feed->readers, 1);
    api_call_fail(leaver->caller, reason);
}

void feed_dismiss_all(struct reader_list *list, const mu_error *reason)
{
    while (!TAILQ_EMPTY(list))
        dismiss(TAILQ_FIRST(list), reason);
}

void feed_hurry_if_over_limit(const feed *self, const struct reader_list *list)
{
    if (!streams_are_over_limit(self->streams))
        return;
    for (const reader *each = TAILQ_FIRST(list); each != NULL; each = TAILQ_NEXT(each, neighbours))
        api_stream_hurry(each->caller);
}

void feed_reader_left(void *context, api_call *caller)
{
    static const mu_error LEFT = {.code = MU_CANCELLED, .message = "the reader has left"};
    reader *leaver = context;

    (void)caller;
    pthread_mutex_lock(&leaver->feed->lock);
    if (leaver->list != NULL)
        dismiss(leaver, &LEFT);
    pthread_mutex_unlock(&leaver->feed->lock);
}

void feed_reader_released(void *context)
{
    feed_release(((reader *)context)->feed);
}
