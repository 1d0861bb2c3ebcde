/* Messages made once and sent to many streams and sockets.
 *
 * A payload is counted by reference and must not change once it has been sent. It is encoded at most once for each
 * format, by the first transport that needs it and never on the sender's thread. It holds one message, or several
 * (the parts of a frame) that are delivered in order, all or none. */
#ifndef API_PAYLOAD_H
#define API_PAYLOAD_H

#include <protobuf-c/protobuf-c.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "proto/support/arena.h"

typedef struct api_payload api_payload;

/* Empty, with one reference; NULL without memory. Build the messages in its arena, then add them. */
api_payload *api_payload_create(void);
arena *api_payload_arena(api_payload *payload);

/* `event_id`, unless 0, is the server-sent event's id. False without memory. */
bool api_payload_add(api_payload *payload, const ProtobufCMessage *message, uint64_t event_id);

/* An event's id is a bare number that programs read, and says nothing of which timeline it counts in. So an EventSource
 * is also sent that number with `timeline` zeros in front, outside any event, and sends that back
 * when it reconnects. */
enum {
    API_TIMELINES = 64
};

/* From 1 to API_TIMELINES. */
void api_payload_set_timeline(api_payload *payload, uint32_t timeline);

/* Says that later payloads are no use without this one, so that only another key replaces it in a queue. */
void api_payload_mark_key(api_payload *payload);
bool api_payload_is_key(const api_payload *payload);

/* Adds the payload's arena to `bytes` now, and each encoding when it is made. All comes off when it is freed. */
void api_payload_count_on(api_payload *payload, atomic_uint_fast64_t *bytes);

/* For messages that point outside the arena: `release` runs, on any thread, when the last reference goes. */
void api_payload_on_release(api_payload *payload, void (*release)(void *context), void *context);

api_payload *api_payload_retain(api_payload *payload);
void api_payload_release(api_payload *payload); /* takes NULL too */

#endif
