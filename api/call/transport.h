/* A call as the transports see it, and what they share.
 *
 * A transport's own record of a call starts with an api_call, and is freed when its last reference goes. The
 * transport holds one until it is done with the caller, the handler one until it finishes, and each posted job one. */
#ifndef API_CALL_TRANSPORT_H
#define API_CALL_TRANSPORT_H

#include <pthread.h>
#include <stdatomic.h>

#include "api/access/allowance.h"
#include "api/access/certificate.h"
#include "api/call/encoding.h"
#include "api/server.h"
#include "api/workers.h"

/* Decoding or encoding more than this goes to a worker, so that it holds up neither a network thread nor a handler. */
enum {
    API_INLINE_BYTES = 32 << 10
};

/* Of a message that a two-way stream gets once it has begun. */
enum {
    API_MAX_STREAMED_BYTES = 128 << 10
};

/* A slow caller gets a second more for each so many bytes. */
enum {
    API_SLOWEST_BYTES_PER_SECOND = 64 << 10
};

typedef struct api_rest api_rest;
typedef struct api_grpc api_grpc;

struct api_server {
    api_server_options options; /* with a policy, and every limit filled in */
    api_address http_address, grpc_address;
    api_certificate certificate;
    api_workers *workers;
    /* One thread each, apart from the workers: a request can take a second to decode, and streams must not wait. */
    api_workers *decoder, *large_decoder;
    api_rest *rest;
    api_grpc *grpc;
    pthread_rwlock_t dispatching;
    atomic_bool ready;
    atomic_bool stopping;
    atomic_uint http_connections;
    atomic_bool grpc_is_down;
    api_allowance calls, streams;
    api_allowance small_transfers, large_transfers; /* in bytes: see memory.c */
};

/* `begin`, `write` and `finish` are called one at a time, in that order, from any thread. They can race with the
 * caller's leaving, so each checks that under the transport's own lock. */
typedef struct api_call_operations {
    api_transport transport;
    bool (*decode)(api_call *call, mu_error *error); /* sets `request` from `body` */
    void (*begin)(api_call *call);
    void (*write)(api_call *call, api_payload *payload, api_bytes bytes); /* answered by api_call_written */
    void (*finish)(api_call *call);                                       /* by `error`, or else with `encoded` */
    void (*read)(api_call *call); /* asks for a later request, answered by api_call_received */
    void (*destroy)(api_call *call);
} api_call_operations;

typedef struct api_queued {
    api_payload *payload;
    struct api_queued *next;
} api_queued;

void api_queued_free(api_queued *queued); /* and those after it */

struct api_call {
    /* Set by the transport before api_call_start. */
    api_server *server;
    const api_call_operations *operations;
    const schema_method *method;
    const api_rights *rights;
    api_identity identity; /* where those are, for an issued token */
    uint64_t revocations_seen;
    bool forwarded;
    bool wants_whole;  /* it was forwarded from REST, so frames are not cut into parts */
    bool event_source; /* the caller is a browser's EventSource, or behaves as one */
    bool accepts_gzip;
    bool inner;      /* made by a handler, so its messages are not encoded */
    bool continues;  /* see api_stream_continues */
    bool unreported; /* not a call of a method, so not for the observer */
    double started;
    api_buffer body;
    size_t request_bytes;
    api_claim call_claim, stream_claim, memory_claim;

    ProtobufCMessage *request;
    arena memory;
    atomic_uint references;
    atomic_bool left;
    api_job job;

    pthread_mutex_t lock; /* guards the rest */
    const api_call_listener *listener;
    void *context;
    bool scheduled; /* the job is posted or running */
    bool finished;  /* by the handler */
    bool ending;    /* the outcome is settled, and is sent once the backlog is */
    bool closed;    /* nothing more goes to the transport */
    bool wants_begin, begun, writing, reading;
    bool tell_left, tell_drained, tell_received;
    api_queued *first, *last;
    size_t backlog;
    double hurried_at; /* 0 unless the write in progress has been hurried */
    size_t write_bytes;
    size_t next_message; /* of the first payload; above 0 once that has begun */
    const ProtobufCMessage *answer;
    api_buffer encoded;
    mu_error error;
    size_t response_bytes;
};

static inline bool api_is_upload(const schema_method *method)
{
    return method != NULL && method->raw && method->client_streams;
}

/* On REST such a method is a WebSocket. */
static inline bool api_is_bidirectional(const schema_method *method)
{
    return method != NULL && method->client_streams && method->server_streams;
}

/* For a zeroed call. */
void api_call_init(api_call *call, api_server *server, const api_call_operations *operations);
void api_call_retain(api_call *call);
void api_call_release(api_call *call);

/* Before reading the body: checks the caller's rights against the method, and the server's limits on calls. */
bool api_call_admit(api_call *call, mu_error *error);

/* Decodes the request and dispatches the call, unless it is already closed. */
void api_call_start(api_call *call);

void api_call_written(api_call *call);
void api_call_received(api_call *call); /* a later request is in `body` */

/* Ends the call with an error whatever its handler is doing, unless its outcome is settled. */
void api_call_interrupt(api_call *call, const mu_error *error);

/* The transport is done with the caller: it has the outcome, or it has gone. */
void api_call_close(api_call *call);

/* With the lock held: posts the call's job, unless it is already posted or running. */
void api_call_schedule(api_call *call);

/* Without the lock, and once: encodes the answer, and hands the outcome to the transport. */
void api_call_send_outcome(api_call *call);

/* ---- memory.c ---- */

/* Checks a size against the most that the body may hold. */
bool api_call_check_body_size(const api_call *call, size_t size, mu_error *error);

/* Claims the memory for a checked size ahead of the bytes, so that a body is refused whole or not at all. */
bool api_call_expect_body(api_call *call, size_t size, mu_error *error);

/* Adds to the body, within its limit and the server's. */
bool api_call_add_body(api_call *call, const void *data, size_t size, mu_error *error);
void api_call_free_body(api_call *call);

/* Makes the call's claim so many bytes. */
bool api_call_claim_memory(api_call *call, size_t size, mu_error *error);

/* Claims all that the call holds with its answer. A small answer is never refused, nor that of a change
 * that is made. */
bool api_call_claim_answer(api_call *call, mu_error *error);

/* Whether a caller that has taken this long over so many bytes is past the request timeout. */
bool api_call_is_too_slow(const api_call *call, double seconds, size_t bytes);

/* The same for a large transfer, by the far shorter time that it gets while others are being refused for memory. */
bool api_call_is_in_the_way(const api_call *call, double seconds, size_t bytes);

/* Whether a write that was hurried has had that shorter time. Without the lock. */
bool api_call_has_ignored_hurry(api_call *call, double now);

/* ---- page_tokens.c ---- */

bool api_call_open_page_token(api_call *call, mu_error *error);

/* The answer, or a shallow copy with its token sealed. The arena's `failed` says if memory ran out. */
const ProtobufCMessage *api_call_seal_page_token(api_call *call, const ProtobufCMessage *answer);

/* ---- Stopping ---- */

/* A listener is stopped in stages, so that all of them wind down at once. */
typedef enum api_stop_stage {
    API_SERVING,
    API_ENDING_STREAMS,
    API_ENDING_CALLS,
    API_CLOSING,
} api_stop_stage;

api_stop_stage api_stop_stage_after(double seconds);

/* Interrupts the call if calls of its kind end at this stage, or if it is a stream whose token is no longer good. The
 * transport calls it ten times a second for each call that it has dispatched, and always from the same thread. */
void api_call_wind_down(api_call *call, api_stop_stage stage);

#endif
