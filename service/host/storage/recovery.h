/* Going back to what is stored: at the start, and after a failed write or a broken world.
 *
 * The world is read and replayed by a job. It is then held, readable but not ticking, until the store has taken its new
 * epoch; so it carries on by itself when the cause goes. That write is called the probe.
 *
 * A world that ran out of memory would only do so again, so it comes back paused. */
#ifndef SERVICE_HOST_STORAGE_RECOVERY_H
#define SERVICE_HOST_STORAGE_RECOVERY_H

#include "service/host/inbox.h"
#include "service/store/store.h"

/* Loads run side by side, within the memory limit. One that does not fit is tried again alone, and then the copy of its
 * checkpoint is not counted: so worlds that fit together can always be opened. Under the host's lock. */
typedef struct load_gate {
    uint32_t side_by_side;
    bool is_claimed; /* by a load that is running alone, or waiting to */
} load_gate;

typedef struct recovery_state {
    inbox_item adoption;
    store_batch probe;
    bool is_probing;
    bool store_is_away;   /* at the last load */
    int64_t retry_due_ns; /* of a load or a probe that failed */
    int64_t room_wait_ns; /* between loads that do not fit */
    bool must_pause;      /* once it is loaded */
    mu_error shortage;    /* why it was paused, until it next ticks or is resumed */
} recovery_state;

void recovery_init(recovery_state *recovery);
void recovery_free(recovery_state *recovery);

/* For the registry: has a hosted world that was just created load itself. */
void recovery_adopt(hosted_world *hosted);

/* Rolls back if a write has failed or the world is broken. An ephemeral world fails instead. */
void recovery_check(hosted_world *hosted);
void recovery_roll_back(hosted_world *hosted, const mu_error *cause);

/* The same choice, for a world that is broken or has been destroyed. */
void recovery_lose_world(hosted_world *hosted, const mu_error *cause);

/* If the world has broken on the memory limit, has the error say so, and what becomes of the world. */
void recovery_explain_shortage(hosted_world *hosted, mu_error *error);

/* What World.failure shows. Its code is MU_OK if there is nothing. */
const mu_error *recovery_shown_failure(const hosted_world *hosted);
void recovery_forget_pause(hosted_world *hosted);

/* Tries the load or the probe again. */
void recovery_retry(hosted_world *hosted);
void recovery_cancel_retry(hosted_world *hosted);
int64_t recovery_due_ns(const hosted_world *hosted);

bool recovery_is_probing(const hosted_world *hosted);

/* Whether it is in PHASE_FAILED only because its store cannot be reached. Clients are not told that it has failed. */
bool recovery_awaits_store(const hosted_world *hosted);

#endif
