/* The bytes of NNG's publish protocol, on each of its transports. */
#ifndef API_NNG_WIRE_H
#define API_NNG_WIRE_H

#include "api/call/encoding.h"

typedef enum wire_kind {
    WIRE_TCP,
    WIRE_IPC,
    WIRE_WEBSOCKET
} wire_kind;

enum {
    WIRE_GREETING_BYTES = 8
};

/* Bytes to write. It is made with one reference, and is NULL without memory. */
typedef struct parcel {
    struct parcel *next; /* the message that was published after it */
    uint32_t references;
    size_t size;
    uint8_t bytes[];
} parcel;

parcel *parcel_copy(const void *bytes, size_t size);
void parcel_release(parcel *self); /* takes NULL too */

/* One message, of a topic and a body. */
parcel *wire_message(wire_kind kind, const char *topic, api_bytes body);

/* Except on a WebSocket, each side starts by naming its protocol. */
parcel *wire_greeting(void);
bool wire_is_subscribers_greeting(const uint8_t bytes[WIRE_GREETING_BYTES]);

/* What a subscriber may send on a WebSocket. */
typedef enum wire_remark {
    WIRE_UNFINISHED,
    WIRE_PING,
    WIRE_PONG,
    WIRE_FAREWELL /* a close frame, or anything else */
} wire_remark;

/* Reads one frame. For a ping or a pong it gives the size, and for a ping the answer too. */
wire_remark wire_read_remark(uint8_t *bytes, size_t size, size_t *used, parcel **answer);

/* A WebSocket's close frame. */
parcel *wire_farewell(void);

#endif
