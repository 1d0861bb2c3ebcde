/* Frames, events and statistics for those who watch: on the NNG sockets, on gRPC streams and as server-sent events.
 *
 * A world's thread does no more for them than copy: one capture for all views, and the new events once for each
 * filter. Frames are built on the pool and encoded by the transports, once for all equal views. With nobody watching,
 * nothing is copied. Any thread may call any function, unless it takes a host_view. */
#ifndef SERVICE_STREAMS_STREAMS_H
#define SERVICE_STREAMS_STREAMS_H

#include "api/call.h"
#include "api/nng/publisher.h"
#include "service/compact/encoder.h"
#include "service/host/host.h"

typedef struct streams streams;

enum {
    STREAMS_DEFAULT_FRAME_BYTES = 1 << 30
};

/* The pool and the publisher are lent. */
typedef struct streams_options {
    pool *pool;
    api_publisher *publisher;
    uint64_t max_frame_bytes; /* for frames and events on their way, encodings included; 0: the default */
    api_log log;
} streams_options;

streams *streams_create(const streams_options *options, mu_error *error);

/* Give the observer to host_open, and then the host to streams_start. */
host_observer streams_observer(streams *self);
void streams_start(streams *self, host *host);

/* Waits for its tasks. Call it once the host has stopped and the server is gone, and before the host is closed. */
void streams_stop(streams *self);

/* After the publisher has stopped too, since that holds frames. This and streams_stop take NULL. */
void streams_destroy(streams *self);

/* Both take over the call. The request has been checked. */
void streams_watch_frames(streams *self, api_call *caller, const Pb__FrameRequest *request);
void streams_watch_events(streams *self, api_call *caller, const Pb__WatchEventsRequest *request);

/* Whether the frames and events on their way leave room for the caller's stream. */
bool streams_admit(const streams *self, const api_call *caller, mu_error *error);

/* Counts a payload and its encodings among those, until it is released. */
void streams_count_payload(streams *self, api_payload *payload);

/* Adds a batch that is in the payload's arena, with its id and timeline, and counts the payload.
 * False without memory. */
bool streams_add_events(streams *self, api_payload *payload, const Pb__EventBatch *batch);

/* As compact_encode and compact_encoder_clear. What the encoder keeps counts as a frame on its way. */
Pb__Frame *streams_encode_compact(streams *self, compact_encoder *encoder, const Pb__Frame *plain, float precision,
                                  compact_kind kind, arena *memory);
void streams_clear_encoder(streams *self, compact_encoder *encoder);

/* ---- Messages for handlers. Each is NULL without memory. ---- */

/* Where a world is published. */
Pb__World__Streams *streams_addresses(const streams *self, const char *id, arena *arena);

/* As host_describe, with `streams`. */
Pb__World *streams_describe_world(const host_view *view, unsigned details, arena *arena);

/* The world's frame as it stands. `wanted` may be NULL. */
Pb__Frame *streams_take_frame(const host_view *view, const Pb__View *wanted, arena *arena);

typedef struct streams_statistics {
    uint64_t max_frame_bytes;
    uint64_t frame_bytes; /* held by frames and events on their way */
    /* Since the start. */
    uint64_t captures;
    uint64_t copy_ns; /* all that worlds' threads have spent on streams */
    uint64_t frames;  /* built */
    uint64_t event_batches;
} streams_statistics;

streams_statistics streams_get_statistics(const streams *self);

#endif
