#include "service/cli/sweep.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

typedef struct seed_outcome {
    arena memory;
    battle_result result;
    mu_error error;
} seed_outcome;

typedef struct seed_sweep {
    const sweep_plan *plan;
    battle_plan battle;
    progress *progress; /* counts seeds */

    pthread_mutex_t lock;
    seed_outcome **waiting; /* by seed: fought, while an earlier one is not */
    uint32_t started;
    uint32_t reported;
    mu_error error;
} seed_sweep;

static void free_outcome(seed_outcome *self)
{
    if (self != NULL)
        arena_clear(&self->memory);
    free(self);
}

static void report_in_order(seed_sweep *self)
{
    const sweep_plan *plan = self->plan;

    while (self->error.code == MU_OK && self->reported < plan->seeds && self->waiting[self->reported] != NULL) {
        seed_outcome *next = self->waiting[self->reported];

        if (plan->report_prints)
            progress_hide(self->progress);
        progress_hide(self->battle.progress);
        if (next->error.code == MU_OK)
            plan->report(plan->context, &next->result, &self->error);
        else if (plan->seeds == 1)
            self->error = next->error;
        else
            mu_fail(&self->error, next->error.code, "with seed %" PRIu64 ": %s", plan->first_seed + self->reported,
                    next->error.message);
        self->waiting[self->reported++] = NULL;
        free_outcome(next);
    }
}

static void fight_seeds(void *context, uint32_t index, uint32_t worker)
{
    seed_sweep *self = context;

    (void)index;
    (void)worker;
    pthread_mutex_lock(&self->lock);
    while (self->error.code == MU_OK && self->started < self->plan->seeds) {
        const uint32_t index = self->started++;
        seed_outcome *fought = calloc(1, sizeof *fought);

        if (fought == NULL) {
            error_out_of_memory(&self->error);
            break;
        }
        pthread_mutex_unlock(&self->lock);
        if (battle_fight(&self->battle, self->plan->first_seed + index, &fought->memory, &fought->result,
                         &fought->error))
            fought->error.code = MU_OK;
        pthread_mutex_lock(&self->lock);
        self->waiting[index] = fought;
        report_in_order(self);
        progress_advance(self->progress);
    }
    pthread_mutex_unlock(&self->lock);
}

bool sweep_run(const sweep_plan *plan, mu_error *error)
{
    const mu_host *threads = &plan->battle.options.host;
    const uint32_t at_once = plan->seeds < plan->threads ? plan->seeds : plan->threads;
    seed_sweep self = {.plan = plan, .battle = plan->battle, .waiting = calloc(plan->seeds, sizeof(seed_outcome *))};

    if (self.waiting == NULL)
        return error_out_of_memory(error);
    pthread_mutex_init(&self.lock, NULL);
    self.battle.options.memory_limit = battle_memory_limit(at_once);
    if (plan->seeds > 1)
        self.progress = progress_start("seeds", plan->seeds);
    else
        self.battle.progress = progress_start("ticks", plan->battle.until_decided ? 0 : plan->battle.ticks);
    /* With a battle for every thread, spreading a tick over them would gain nothing. */
    if (at_once == plan->threads)
        self.battle.options.host = (mu_host){.context = threads->context, .nanoseconds = threads->nanoseconds};
    if (at_once > 1)
        threads->parallel_for(threads->context, at_once, fight_seeds, &self);
    else
        fight_seeds(&self, 0, 0);

    progress_end(self.progress);
    progress_end(self.battle.progress);
    for (uint32_t i = self.reported; i < self.started; i++)
        free_outcome(self.waiting[i]);
    free(self.waiting);
    pthread_mutex_destroy(&self.lock);
    *error = self.error;
    return error->code == MU_OK;
}
