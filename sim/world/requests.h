/*
 * The changes that extensions ask for: see muster/systems.h.
 *
 * A flush can come in the middle of a spawn or a death, through an observer. So it only lists a request, in the
 * flush's order, and the tick applies the list where no system is at work. Each goes through the code
 * of its input. */
#ifndef SIM_WORLD_REQUESTS_H
#define SIM_WORLD_REQUESTS_H

#include "muster/ecs.h"
#include "proto/support/arena.h"
#include "sim/core/list.h"
#include "sim/core/table.h"
#include "sim/world/world.h"

/* All scratch, and empty between ticks and inputs. It starts zeroed. */
typedef struct requests {
    LIST(const struct change_request *) waiting;
    arena memory;  /* of those, and of the impacts that hits refer to */
    table impacts; /* from an impact's hash to its index among those */
    bool in_use;
} requests;

/* Applies those that wait, and leaves their hits for the caller or the tick to settle. */
void requests_apply(world *self);

/* Applies them, settles their hits, and so on until nothing is left. */
void requests_finish(world *self);

void requests_queue_damage(mu_queue queue, uint32_t victim, float amount, const char *type, uint32_t source);
void requests_destroy(world *self);

#endif
