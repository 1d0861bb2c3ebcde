/* Copies of a world: its snapshot, its history, and forks of the present or the past. The owner only captures the
 * present; a job encodes it, or reads the store and replays. */
#ifndef SERVICE_HOST_OPERATIONS_COPY_H
#define SERVICE_HOST_OPERATIONS_COPY_H

#include "service/host/call.h"

typedef struct copy_state {
    uint32_t count; /* under way */
} copy_state;

bool copies_are_under_way(const hosted_world *hosted);

/* Chooses whether a fork goes to its source or to its new id. Under the host's lock, each time that
 * it is dispatched. */
void copies_direct_fork(host_call *call, bool id_is_taken);

#endif
