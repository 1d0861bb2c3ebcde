#include "sim/world/tick.h"

#include <assert.h>

#include "sim/behaviour/custom_actions.h"
#include "sim/behaviour/thinking.h"
#include "sim/combat/areas.h"
#include "sim/movement/driving.h"
#include "sim/movement/flight.h"
#include "sim/movement/lanes/traffic.h"
#include "sim/movement/squads/march.h"
#include "sim/movement/steering.h"
#include "sim/movement/walking.h"
#include "sim/rules1/systems.h"
#include "sim/trees/trees.h"
#include "sim/world/inputs/inputs.h"

/* Its name and group are public: extensions order their own processors by them. */
typedef struct tick_row {
    const char *name;
    mu_phase phase;
    mu_processor_def work; /* a row with none is left out */
    const char *group;
} tick_row;

static mu_processor_def run(void (*function)(void *context), void *system)
{
    return (mu_processor_def){.context = system, .run = function};
}

/* An extension's action may defer changes that the sessions must see. */
static mu_processor_def custom_actions(world *self)
{
    if (self->agents->extensions->action_count == 0)
        return (mu_processor_def){0};
    return (mu_processor_def){.context = &self->orders, .run = custom_actions_run, .flush = true};
}

/* The steps below take what extensions have asked for so far, so each sees it. */

/* The maps for breaching are a cache, which a restored world lacks until they are next made. */
static void run_squads(void *context)
{
    world *self = context;

    if (squads_have_breachers(self->squads))
        breaching_run(&self->breaching);
    squads_march(self->squads);
}

static void run_lanes(void *context)
{
    world *self = context;

    requests_apply(self);
    lane_traffic_run(self->lanes);
}

static void run_hits(void *context)
{
    world *self = context;

    requests_apply(self);
    combat_run(self->combat);
}

static void run_tactics(void *context)
{
    world *self = context;

    requests_finish(self);
    tactics_run(self->tactics);
}

static void run_movement(void *context)
{
    world *self = context;

    driving_expire(self->agents);
    steering_begin_step(self->agents);
    walking_run(self->walking);
    steering_end_step(self->agents);
}

static void add_rows(world *self, const tick_row *tick, size_t count)
{
    for (const tick_row *row = tick; row < tick + count; row++) {
        mu_processor_def processor = row->work;

        processor.name = row->name;
        processor.phase = row->phase;
        processor.group = row->group;
        if (processor.run != NULL || processor.each != NULL)
            mu_ecs_add_processor(self->ecs, &processor);
    }
}

static void add_newest_tick(world *self)
{
    /* clang-format off */
    const tick_row tick[] = {
        {"trees.teams",  MU_PHASE_PREPARE, trees_wake_teams(self->trees)},
        {"trees.agents", MU_PHASE_PREPARE, trees_wake_agents(self->trees)},
        {"trees",        MU_PHASE_PREPARE, run(trees_run, self->trees)},
        {"squads",       MU_PHASE_PREPARE, run(run_squads, self)},
        {"lod",          MU_PHASE_PREPARE, run(lod_run, &self->lod)},

        {"lanes",        MU_PHASE_MOVE,    run(run_lanes, self)},
        {"breaching",    MU_PHASE_MOVE,    run(breaching_run, &self->breaching)},
        {"navigation",   MU_PHASE_MOVE,    run(navigation_step, self->navigation)},
        {"flight",       MU_PHASE_MOVE,    flight_processor(self->movement)},
        {"movement",     MU_PHASE_MOVE,    run(run_movement, self)},

        {"fog",          MU_PHASE_ACT,     run(last_seen_run, &self->last_seen)},
        {"behaviour",    MU_PHASE_ACT,     run(thinking_run, self->thinking)},
        {"projectiles",  MU_PHASE_ACT,     run(projectiles_run, self->projectiles)},
        {"loot",         MU_PHASE_ACT,     run(loot_run, self->loot)},

        {"regeneration", MU_PHASE_SETTLE,  combat_regeneration(self->combat), "combat"},
        {"shields",      MU_PHASE_SETTLE,  combat_shields(self->combat), "combat"},
        {"auras",        MU_PHASE_SETTLE,  areas_auras(&self->combat->queue), "combat"},
        {"lifespan",     MU_PHASE_SETTLE,  combat_lifespan(self->combat), "combat"},
        {"hits",         MU_PHASE_SETTLE,  run(run_hits, self), "combat"},

        {"summons",      MU_PHASE_FINISH,  run(summons_run, &self->summons)},
        {"actions",      MU_PHASE_FINISH,  custom_actions(self)},
        {"tactics",      MU_PHASE_FINISH,  run(run_tactics, self)},
        {"objectives",   MU_PHASE_FINISH,  run(objectives_run, &self->objectives)},
    };
    /* clang-format on */

    add_rows(self, tick, COUNT_OF(tick));
}

/* It never changes. */
static void add_rules1_tick(world *self)
{
    /* clang-format off */
    const tick_row tick[] = {
        {"trees.teams",  MU_PHASE_PREPARE, trees_wake_teams(self->trees)},
        {"trees.agents", MU_PHASE_PREPARE, trees_wake_agents(self->trees)},
        {"trees",        MU_PHASE_PREPARE, run(trees_run, self->trees)},
        {"squads",       MU_PHASE_PREPARE, run(squads_march, self->squads)},
        {"lod",          MU_PHASE_PREPARE, run(lod_run, &self->lod)},

        {"lanes",        MU_PHASE_MOVE,    run(lane_traffic_run, self->lanes)},
        {"navigation",   MU_PHASE_MOVE,    run(rules1_navigation_step, self->rules1.navigation)},
        {"flight",       MU_PHASE_MOVE,    flight_processor(self->movement)},
        {"movement",     MU_PHASE_MOVE,    run(rules1_walking_run, self->rules1.walking)},

        {"behaviour",    MU_PHASE_ACT,     run(rules1_thinking_run, self->rules1.thinking)},
        {"projectiles",  MU_PHASE_ACT,     run(projectiles_run, self->projectiles)},
        {"loot",         MU_PHASE_ACT,     run(loot_run, self->loot)},

        {"regeneration", MU_PHASE_SETTLE,  combat_regeneration(self->combat), "combat"},
        {"lifespan",     MU_PHASE_SETTLE,  combat_lifespan(self->combat), "combat"},
        {"hits",         MU_PHASE_SETTLE,  run(combat_run, self->combat), "combat"},

        {"actions",      MU_PHASE_FINISH,  custom_actions(self)},
        {"tactics",      MU_PHASE_FINISH,  run(tactics_run, self->tactics)},
    };
    /* clang-format on */

    add_rows(self, tick, COUNT_OF(tick));
}

void tick_add_processors(world *self)
{
    if (self->rules->reworked_behaviour)
        add_newest_tick(self);
    else
        add_rules1_tick(self);
}

static void run_processors(world *self)
{
    world_clock *clock = &self->timeline.clock;
    uint32_t revision = self->terrain->revision;

    assert(!clock->ticking);
    clock->ticking = true;
    mu_ecs_run(self->ecs, clock->tick, self->options.follower ? MU_ON_FOLLOWER : MU_ON_SERVER, &self->misuse);
    requests_finish(self);
    if (self->rules->displaces_to_connected && !memory_failed(&self->memory))
        movement_evict(self->movement);
    clock->ticking = false;
    clock->tick++;
    if (self->terrain->revision != revision)
        events_add(self->events, &(event){.type = PB__EVENT__TYPE__TERRAIN_CHANGED});
    self->timed_ticks += self->timing;
}

bool world_tick(world *self, mu_error *error)
{
    if (!world_check_sound(self, error))
        return false;
    if (self->timeline.clock.tick == WORLD_MAX_TICK)
        return mu_fail(error, MU_OUT_OF_RANGE, "the world has reached its last tick, %d; reset it", WORLD_MAX_TICK);
    run_processors(self);
    inputs_apply_due(self);
    return world_check_sound(self, error);
}
