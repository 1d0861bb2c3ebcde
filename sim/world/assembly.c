/*
 * The order in which the parts register their families, elements and resources is the order of a snapshot, and of the
 * parts of a hash that followers compare. So add a new part after the others that register something.
 */
#include "sim/world/assembly.h"

#include <stdlib.h>

#include "sim/behaviour/actions.h"
#include "sim/behaviour/thinking.h"
#include "sim/behaviour/traits.h"
#include "sim/movement/lanes/lanes.h"
#include "sim/movement/walking.h"
#include "sim/rules1/optimal.h"
#include "sim/rules1/systems.h"
#include "sim/trees/trees.h"
#include "sim/world/systems.h"
#include "sim/world/tick.h"

static const mu_extensions NO_EXTENSIONS;

static bool restore_timeline(void *data, mu_error *error)
{
    const timeline *now = data;

    if (now->clock.tick_seconds != 1.0F / (float)now->clock.tick_rate)
        return mu_invalid(error, NULL, "timeline.tick_rate", "differs from the one in the header");
    return true;
}

_Static_assert(offsetof(timeline, clock) == 0, "the clock's fields are saved as the timeline's own");

const mu_resource TIMELINE = {
    .name = "timeline",
    .layout = MU_LAYOUT(timeline, MU_FIELD(world_clock, seed), MU_FIELD(world_clock, tick_rate, MU_RANGE(1, 240)),
                        MU_FIELD(world_clock, tick, MU_RANGE(0, WORLD_MAX_TICK)),
                        MU_FIELD(timeline, sequence, MU_PRESENTATION), MU_FIELD(timeline, decided, MU_PRESENTATION)),
    .restore = restore_timeline,
};

/* It saves nothing: mu_engine_of finds the world by it. */
static const mu_resource WORLD = {.name = "world"};

static void create_model(world *self)
{
    const world_clock *clock = &self->timeline.clock;

    state_set_rules(self->ecs, self->rules->version);
    mu_ecs_add_resource(self->ecs, &TIMELINE, &self->timeline);
    mu_ecs_add_resource(self->ecs, &WORLD, self);
    schedule_create(&self->schedule, self->ecs, &clock->tick);
    self->events = events_create(self->ecs, clock);
    self->terrain = terrain_create(self->ecs);
    if (memory_failed(&self->memory))
        return;
    self->terrain->displaces_to_connected = self->rules->displaces_to_connected;
    self->agents = agents_create(self->ecs, clock, self->rules, self->terrain,
                                 self->rules->reworked_behaviour ? ACTIONS : RULES1_ACTIONS,
                                 self->options.extensions != NULL ? self->options.extensions : &NO_EXTENSIONS);
    if (self->agents == NULL)
        return;
    effects_create(&self->effects, self->agents);
    mu_ecs_add_family(self->ecs, "projectile");
    mu_ecs_add_family(self->ecs, "loot");
}

static void create_movement(world *self)
{
    mu_family *family = self->agents->family;
    const world_clock *clock = &self->timeline.clock;
    const float tick_seconds = clock->tick_seconds;
    const float step_seconds =
        self->rules->reworked_behaviour ? walking_step_seconds(clock) : movement_step_seconds(tick_seconds);

    self->squads = squads_create(self->ecs, family, self->terrain, self->rules, tick_seconds);
    if (self->rules->reworked_behaviour)
        self->navigation = navigation_create(self->ecs, family, self->terrain, clock);
    else
        self->rules1.navigation = rules1_navigation_create(self->ecs, family, self->terrain, tick_seconds);
    self->movement = movement_create(self->ecs, family, self->terrain, tick_seconds, step_seconds,
                                     simd_available(self->options.simd));
}

static void create_combat(world *self)
{
    const neighbours *grid = movement_grid(self->movement);

    mu_ecs_add_element(self->ecs, &SHOT);
    self->loot = loot_create(self->agents, mu_ecs_find_family(self->ecs, "loot"), grid, self->events, &self->effects);
    self->combat = combat_create(self->agents, grid, self->events, &self->effects, self->loot,
                                 self->rules->has_buffs ? &LINGERING_AS_BUFFS : &RULES1_AFFLICTIONS);
    if (self->combat != NULL)
        self->projectiles = projectiles_create(self->agents, mu_ecs_find_family(self->ecs, "projectile"), grid,
                                               &self->combat->queue, &self->effects);
}

static bool check_summons(void *context, const Pb__Spawn *spawn, mu_error *error)
{
    return trees_check_spawn(((const world *)context)->trees, spawn, NULL, error);
}

static void create_behaviour(world *self)
{
    self->orders = (orders){self->agents, self->squads, self->events, &TREE_RUN};
    self->spawner = (spawner){self->agents,      self->squads, self->events, &self->effects, self->projectiles->family,
                              self->loot->family};
    self->summons = (summons){&self->spawner, self->projectiles, check_summons, self};
    self->updater = (updater){self->agents, self->squads, self->movement, self->combat, self->events};
    self->queries = (query_space){self->agents, self->movement, self->loot->family, self->squads};
    self->tactics =
        tactics_create(&self->queries, self->squads, self->events,
                       self->rules->optimal_by_auction ? &OPTIMAL_BY_AUCTION : &RULES1_OPTIMAL, self->options.simd);
    self->lanes = lanes_create(self->agents);
}

static void create_walking_and_thinking(world *self)
{
    const neighbours *grid = movement_grid(self->movement);
    const hit_queue *hits = &self->combat->queue;

    if (self->rules->reworked_behaviour) {
        self->walking =
            walking_create(self->ecs, self->movement, self->navigation, &self->agents->teams, &self->timeline.clock);
        last_seen_create(&self->last_seen, self->agents, grid);
        breaching_create(&self->breaching, self->agents, navigation_breaches(self->navigation));
        squads_use_breaches(self->squads, navigation_breaches(self->navigation));
        self->thinking = thinking_create(&self->orders, grid, hits, self->projectiles, &self->effects);
    } else {
        self->rules1.walking = rules1_walking_create(self->movement, self->rules1.navigation);
        self->rules1.thinking = rules1_thinking_create(&self->orders, grid, hits, self->projectiles, &self->effects);
    }
}

static void create_trees(world *self)
{
    self->trees = trees_create(&self->orders, &self->spawner, &self->updater, &self->queries, self->tactics);
}

static void create_lod(world *self)
{
    lod_create(&self->lod, self->agents);
}

static void create_objectives(world *self)
{
    objectives_create(&self->objectives, &self->queries, self->tactics, &self->timeline.decided);
}

static void register_traits(world *self)
{
    for (const trait *row = TRAITS; row->field != NULL; row++)
        for (uint32_t index = 0; index < TRAIT_MAX_FRAGMENTS && row->fragments[index] != NULL; index++)
            mu_ecs_add_element(self->ecs, row->fragments[index]);
}

/* Each stage may rely on those before it, since they stop as soon as memory has run out. */
static void (*const STAGES[])(world *self) = {
    /* clang-format off */
    create_model,
    create_movement,
    create_combat,
    create_behaviour,
    create_walking_and_thinking,
    create_trees,
    tick_add_processors,
    create_lod,
    register_traits,
    create_objectives,
    /* clang-format on */
};

world *world_assemble(const world_options *options, const rules *rules, uint64_t seed, uint32_t tick_rate,
                      mu_error *error)
{
    world *self = calloc(1, sizeof *self);
    if (self == NULL) {
        error_out_of_memory(error);
        return NULL;
    }
    self->options = *options;
    self->rules = rules;
    self->memory.limit = options->memory_limit;
    self->memory.yield = options->yield;
    self->memory.source = options->source;
    self->memory.notes = &self->memory_notes;
    self->timeline =
        (timeline){.clock = {.seed = seed, .tick_rate = tick_rate, .tick_seconds = 1.0F / (float)tick_rate}};
    self->ecs = mu_ecs_create(&self->memory, &self->options.host);
    for (size_t stage = 0; stage < COUNT_OF(STAGES) && !memory_failed(&self->memory); stage++)
        STAGES[stage](self);
    if (!memory_failed(&self->memory) && world_install_systems(self))
        mu_ecs_check(self->ecs, &self->misuse);
    if (world_check_sound(self, error))
        return self;
    world_destroy(self);
    return NULL;
}

void world_destroy(world *self)
{
    if (self == NULL)
        return;
    mu_free(&self->memory, self->copy_steps);
    lanes_destroy(self->lanes);
    world_uninstall_systems(self);
    requests_destroy(self);
    searches_destroy(&self->searches);
    objectives_destroy(&self->objectives);
    lod_destroy(&self->lod);
    trees_destroy(self->trees);
    tactics_destroy(self->tactics);
    breaching_destroy(&self->breaching);
    thinking_destroy(self->thinking);
    walking_destroy(self->walking);
    rules1_thinking_destroy(self->rules1.thinking);
    rules1_walking_destroy(self->rules1.walking);
    rules1_navigation_destroy(self->rules1.navigation);
    projectiles_destroy(self->projectiles);
    combat_destroy(self->combat);
    loot_destroy(self->loot);
    movement_destroy(self->movement);
    navigation_destroy(self->navigation);
    squads_destroy(self->squads);
    effects_destroy(&self->effects);
    agents_destroy(self->agents);
    terrain_destroy(self->terrain);
    events_destroy(self->events);
    schedule_destroy(&self->schedule);
    mu_ecs_destroy(self->ecs);
    free(self);
}
