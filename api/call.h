/* One call of one method, the same on every transport.
 *
 * The dispatch callback is handed a call whose request is decoded and whose caller may use the method. The handler
 * then owns the call until it finishes it, exactly once, with api_call_reply, api_call_fail or api_stream_end: at once
 * or much later, on any thread, and even if the caller has left. Nothing here blocks or waits for a socket. */
#ifndef API_CALL_H
#define API_CALL_H

#include "api/access/rights.h"
#include "api/payload.h"
#include "proto/support/schema.h"

typedef struct api_call api_call;

const schema_method *api_call_method(const api_call *call);

/* Lives in the call's arena and may be changed. Its types and text are sound; message_check is the handler's to run.
 * An upload (a client stream of raw bytes) arrives as one request, with the chunks joined. */
ProtobufCMessage *api_call_request(const api_call *call);

/* For the answer. It has no lock, so one thread uses it at a time. */
arena *api_call_arena(api_call *call);

/* The method's access class, and a player's world if the request has a `world`, are already enforced. Keeping a
 * player to its team is the handler's job. */
const api_rights *api_call_rights(const api_call *call);

/* True once nobody waits for the answer: the caller hung up, its deadline passed or the server is stopping. */
bool api_call_left(const api_call *call);

/* True if another node passed this call on (see api_client_options), so that it must not be passed on again. */
bool api_call_forwarded(const api_call *call);

/* A large answer is encoded later on another thread, so all that it points to must be in the call's arena, static, or
 * kept until `released`. On a server stream it is the last message. */
void api_call_reply(api_call *call, const ProtobufCMessage *answer);

/* Paths start at the request message. REST takes the body field off the front: "spawn.count" becomes "count". */
void api_call_fail(api_call *call, const mu_error *error);

/* What a handler may want to be told; each is optional. They run one at a time on the server's workers, never inside
 * a function of this header, so they may take the locks that the handler holds when it calls one. They can race with
 * the call being finished on another thread: the call stays valid inside them, and what is done to it is ignored. */
typedef struct api_call_listener {
    void (*left)(void *context, api_call *call);    /* the handler must still finish the call */
    void (*drained)(void *context, api_call *call); /* the backlog fell to zero */
    /* A later request of a bidirectional stream, valid until this returns. They wait until a listener is set. */
    void (*received)(void *context, api_call *call, const ProtobufCMessage *request);
    void (*released)(void *context); /* last of all: the call is gone, and the context may be freed */
} api_call_listener;

/* At most once, before finishing the call. The listener is not copied. */
void api_call_listen(api_call *call, const api_call_listener *listener, void *context);

/* Server streams. On REST they are server-sent events, or plain bytes for a raw method, and `Last-Event-ID` has been
 * put in the request's `after` and `timeline`. A failure before the stream begins is an ordinary error answer. */

/* Tells the caller that the stream is open, when the first message may be long in coming. Sending does so too. */
void api_stream_begin(api_call *call);

/* Queues the payload and takes a reference of its own. A reader whose backlog passes API_MAX_BACKLOG is cut off with
 * RESOURCE_EXHAUSTED, and counts as having left. */
void api_stream_send(api_call *call, api_payload *payload);

/* The same, but first drops every payload that has not begun to be written: a slow reader skips to the newest. A
 * key is dropped only for another key. */
void api_stream_replace(api_call *call, api_payload *payload);

/* Queues a copy of the bytes, cut into chunks, on a method that answers with raw bytes. */
void api_stream_send_bytes(api_call *call, const void *data, size_t size);

/* Payloads queued or being written. */
size_t api_stream_backlog(api_call *call);

/* Says that memory is short. A reader that is slow to take the payload now being written is then cut off within
 * seconds, and not at the idle timeout. */
void api_stream_hurry(api_call *call);

/* Whether the stream may open, when streams together hold `used` of something that cannot be counted by token. A token
 * is refused once that passes its share of `limit`; but where there are several tokens, not for its
 * first two streams. */
bool api_stream_may_draw_on(const api_call *call, uint64_t used, uint64_t limit);

/* Finishes the call with success once the backlog is written. api_call_fail also lets the backlog go first. */
void api_stream_end(api_call *call);

/* Whether it takes over from another stream of the same reader, which has just had a message. */
bool api_stream_continues(const api_call *call);

/* False on REST, where no message needs cutting into parts, and for a call that another node passed on from there. */
bool api_stream_limits_message_size(const api_call *call);

enum {
    API_MAX_BACKLOG = 4096
};

#endif
