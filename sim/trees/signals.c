/* Named signals to state trees: from inputs, from tasks and from extensions. */
#include <stdio.h>

#include "sim/behaviour/selectors.h"
#include "sim/trees/parts.h"

bool signals_check(const Pb__Signal *signal, const mu_path *path, mu_error *error)
{
    if (signal->agents != NULL)
        return selector_check(signal->agents, PATH_FIELD(path, "agents"), error);
    return PB_HAS(signal, team) || !text_is_empty(signal->squad) ||
           mu_invalid(error, path, NULL, "goes to nobody; give a \"team\", a \"squad\" or \"agents\"");
}

/* No bit if the owner has no run, or its tree does not know the name. */
static uint32_t bit_for(const trees *self, const tree_run *run, const char *name)
{
    return run != NULL ? tree_signal_bit(&self->stored.items[run->tree], name) : 0;
}

static bool deliver(const trees *self, run_owner owner, const char *name)
{
    tree_run *run = run_of(self, owner);
    uint32_t bit = bit_for(self, run, name);

    if (bit == 0)
        return false;
    if (run->signals == 0)
        run_wake(self, owner, 0);
    run->signals |= bit;
    return true;
}

static bool is_addressed(const Pb__StateTree *tree, const Pb__Signal *signal)
{
    if (tree_asker(tree) == ASKER_SQUAD)
        return strcmp(tree->squad, signal->squad) == 0;
    return PB_HAS(signal, team) && tree->team == signal->team;
}

bool trees_signal(trees *self, const Pb__Signal *signal, const mu_path *path, uint32_t *count, mu_error *error)
{
    const squads *squads = self->queries->squads;
    const bool to_groups = PB_HAS(signal, team) || !text_is_empty(signal->squad);
    arena scratch = memory_arena(self->memory);
    mu_ids ids = {0};

    if (!signals_check(signal, path, error) ||
        (!text_is_empty(signal->squad) && !squads_resolve(squads, signal->squad, path, "squad", &(uint32_t){0}, error)))
        return false;

    bool valid = signal->agents == NULL ||
                 selector_pick(self->agents, squads, signal->agents, PATH_FIELD(path, "agents"), &scratch, &ids, error);

    for (uint32_t i = 0; valid && i < ids.count; i++)
        *count += deliver(self, (run_owner){ids.items[i], false}, signal->name);
    for (uint32_t slot = 0; valid && to_groups && slot < self->stored.count; slot++) {
        const stored_tree *tree = &self->stored.items[slot];

        if (tree->commander != 0 && is_addressed(tree->definition, signal))
            *count += deliver(self, (run_owner){tree->commander, true}, signal->name);
    }
    arena_clear(&scratch);
    return valid;
}

static bool is_built_in(const char *name)
{
    return strcmp(name, SIGNAL_WAKE) == 0 || strcmp(name, SIGNAL_ORDER_DONE) == 0 ||
           strcmp(name, SIGNAL_ORDER_FAILED) == 0;
}

void signals_hear(void *context, uint32_t agent, const char *name, uint32_t delay_ticks)
{
    trees *self = context;
    const run_owner owner = {agent, false};
    const uint32_t now = self->agents->clock->tick;

    if (is_built_in(name) || bit_for(self, run_of(self, owner), name) == 0 || delay_ticks > UINT32_MAX - now)
        return;
    if (delay_ticks == 0) {
        deliver(self, owner, name);
        return;
    }

    tree_signal later = {.agent = agent, .due_tick = now + delay_ticks};
    uint32_t at = self->delayed.count;

    snprintf(later.name, sizeof later.name, "%s", name);
    while (at > 0 && self->delayed.items[at - 1].due_tick > later.due_tick)
        at--;
    if (LIST_INSERT(self->memory, &self->delayed, at, later))
        run_wake(self, owner, delay_ticks);
}

/* Their runs were set to wake in this tick when the signals were sent. */
void signals_deliver_due(trees *self)
{
    uint32_t done = 0;

    for (; done < self->delayed.count && self->delayed.items[done].due_tick <= self->agents->clock->tick; done++) {
        tree_run *run = run_of(self, (run_owner){self->delayed.items[done].agent, false});

        if (run != NULL)
            run->signals |= bit_for(self, run, self->delayed.items[done].name);
    }
    if (done > 0)
        LIST_REMOVE(&self->delayed, 0, done);
}
