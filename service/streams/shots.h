/* A shot is one capture of a world, shared by every view of that moment. It is counted by reference, never changes,
 * and may be used and released on any thread. */
#ifndef SERVICE_STREAMS_SHOTS_H
#define SERVICE_STREAMS_SHOTS_H

#include "service/streams/feed.h"
#include "sim/view/frames.h"

typedef struct shot shot;

/* On the world's owner. NULL without memory. */
shot *shot_take(streams *owner, const host_view *view, const frame_needs *needs);
shot *shot_retain(shot *self);
void shot_release(shot *self); /* takes NULL too */

/* One view's frame, ready to send. They are the same payload unless the frame is too large for one gRPC message. */
typedef struct shot_payloads {
    api_payload *whole;
    api_payload *in_parts;
} shot_payloads;

/* False without memory. Release the payloads either way. */
bool shot_develop(shot *self, const Pb__View *view, shot_payloads *payloads);

#endif
