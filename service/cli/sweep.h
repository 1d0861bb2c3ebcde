/* One scenario fought with each of a range of seeds, a battle to a thread. */
#ifndef SERVICE_CLI_SWEEP_H
#define SERVICE_CLI_SWEEP_H

#include "service/cli/battle.h"

enum {
    SWEEP_MAX_SEEDS = 1000000
};

typedef struct sweep_plan {
    battle_plan battle; /* its options' host runs the sweep too */
    unsigned threads;
    uint64_t first_seed;
    uint32_t seeds;
    /* Is shown the results one at a time, by rising seed, each as soon as it can be. False ends the sweep. */
    bool (*report)(void *context, const battle_result *result, mu_error *error);
    void *context;
    bool report_prints; /* on the terminal, where the progress must make way */
} sweep_plan;

/* Shows its progress on a terminal. It ends at the first seed that fails, once those before it are reported. */
bool sweep_run(const sweep_plan *plan, mu_error *error);

#endif
