/* Inside the streams. Each world has a feed, which holds its readers.
 *
 * A feed is counted by reference: the world holds one, and so does each reader, task and pending read. Its lock guards
 * all that can change in it and in its readers. Whoever takes a reader off its list finishes the reader's call. */
#ifndef SERVICE_STREAMS_FEED_H
#define SERVICE_STREAMS_FEED_H

#include <pthread.h>
#include <sys/queue.h>

#include "proto/support/text.h"
#include "service/streams/streams.h"

typedef struct stream_feed feed;

struct streams {
    streams_options options;
    host *host;

    pthread_mutex_t lock; /* for the members down to `sweep`; taken before any feed's */
    pthread_cond_t quiet;
    TAILQ_HEAD(, stream_feed) feeds; /* of the worlds that are open */
    size_t users;                    /* feeds, open or not, and the sweep */
    bool stopping;
    pool_task sweep;

    atomic_uint_fast64_t frame_bytes, captures, copy_ns, frames, event_batches;
};

/* One gRPC or server-sent stream. It lives in its call's arena, as the first member of a reader of its kind. */
typedef struct reader {
    TAILQ_ENTRY(reader) neighbours;
    struct reader_list *list; /* NULL once it has been dismissed */
    api_call *caller;
    feed *feed;
} reader;

TAILQ_HEAD(reader_list, reader);

/* Names a state of a world. */
typedef struct moment {
    uint32_t epoch;
    uint32_t tick;
    uint32_t sequence;
} moment;

/* How far somebody has come through a world's events. */
typedef struct event_cursor {
    uint32_t epoch;
    uint64_t after;
} event_cursor;

struct stream_feed {
    streams *streams;
    TAILQ_ENTRY(stream_feed) neighbours;
    atomic_uint references;
    atomic_uint readers;
    char id[TEXT_MAX_ID_LENGTH + 1];

    pthread_mutex_t lock;
    api_channel *channel; /* NULL if it could not be opened, and once the world has closed */

    TAILQ_HEAD(, audience) audiences;
    struct audience *published; /* the one whose frames go on NNG */
    moment latest;
    uint64_t serial; /* rises whenever `latest` changes */
    pool_task builder;
    bool building;

    struct reader_list event_readers;

    pool_task timer;
    bool timer_running;
    atomic_bool periodic_pending;

    /* The world's owner alone uses these. */
    event_cursor published_events;
    int64_t next_copy_ns;
};

extern const api_topic FRAME_TOPIC, EVENTS_TOPIC, STATS_TOPIC;

/* While it is, new streams are refused, and a reader is sent nothing more until it has taken what it has. */
bool streams_are_over_limit(const streams *self);

/* ---- feed.c ---- */

feed *feed_create(streams *owner, const host_view *view);
feed *feed_retain(feed *self);
void feed_release(feed *self); /* not under its lock */

/* For the world's owner, or with the lock held. */
bool feed_is_wanted(const feed *self, const api_topic *topic);

/* A read of a feed's world. It runs on the world's owner with the feed's lock held. */
typedef bool feed_read_function(feed *self, const host_view *view, void *context, mu_error *error);

/* Has `read` run soon, unless the world has gone. It must cope with a FAILED world. Not under the lock. */
void feed_request_read(feed *self, feed_read_function *read, atomic_bool *pending);

/* Has `join` run with the call as its context. If that cannot be, or it returns false, the call fails. */
void feed_join(streams *owner, const char *id, api_call *caller, feed_read_function *join);

/* Adding and removing readers, with the lock held. */
void feed_admit(feed *self, reader *newcomer, struct reader_list *list, const api_call_listener *listener);
void feed_dismiss_all(struct reader_list *list, const mu_error *reason);

/* With the lock held: if the streams are over their limit, readers that have stalled are soon cut off. */
void feed_hurry_if_over_limit(const feed *self, const struct reader_list *list);

/* For listeners, whose context is the reader. */
void feed_reader_left(void *context, api_call *caller);
void feed_reader_released(void *context);

/* Publishes one message, which is in the payload's arena or NULL, and releases the payload. With the lock held. */
void feed_publish(feed *self, const api_topic *topic, api_payload *payload, const void *message);

char *feed_uid_text(uint64_t uid, arena *arena);

/* ---- frame_streams.c and event_streams.c, with the lock held. An offer returns whether it copied ---- */

bool frame_streams_offer(feed *source, const host_view *view, host_news news);
void frame_streams_repeat(feed *source, const host_view *view); /* on NNG, for late joiners */
void frame_streams_end(feed *source, const mu_error *reason);
void frame_streams_forget(feed *source); /* when nobody else holds the feed */

bool event_streams_offer(feed *source, const host_view *view);

/* Without the lock: NNG's subscribers start with what happens after they have joined. */
void event_streams_skip_unpublished(feed *source, const host_view *view);

/* ---- periodic.c ---- */

/* Looks a few times a second for worlds that have gained a subscriber. */
void periodic_sweep(pool_task *task);

/* With the lock held. Returns whether the timer's reference is now the caller's to release. */
bool periodic_cancel(feed *self);

#endif
