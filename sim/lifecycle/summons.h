/* The agents that abilities make. They appear once the tick's hits have been settled. */
#ifndef SIM_LIFECYCLE_SUMMONS_H
#define SIM_LIFECYCLE_SUMMONS_H

#include "sim/combat/projectiles.h"
#include "sim/lifecycle/spawn.h"

typedef struct summons {
    const spawner *spawner;
    projectiles *projectiles; /* whose `landings` say what to make, and where */

    /* For what only the systems above this one know of a spawn. */
    bool (*check)(void *context, const Pb__Spawn *spawn, mu_error *error);
    void *context;
} summons;

/* The processor. */
void summons_run(void *context);

#endif
