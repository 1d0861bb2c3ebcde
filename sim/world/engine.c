/* What extensions see of a world. A mu_engine is the world itself under its public name. */
#include <stdio.h>
#include <xxhash.h>

#include "muster/extensions.h"
#include "proto/support/text.h"
#include "sim/core/random.h"
#include "sim/space/terrain/relief.h"
#include "sim/trees/trees.h"
#include "sim/world/parts.h"

mu_engine *world_engine(world *self)
{
    return (mu_engine *)self;
}

static const world *world_of(const mu_engine *engine)
{
    return (const world *)engine;
}

mu_engine *mu_engine_of(const mu_ecs *ecs)
{
    return mu_ecs_find_resource(ecs, "world");
}

mu_ecs *mu_engine_ecs(const mu_engine *engine)
{
    return world_of(engine)->ecs;
}

mu_family *mu_engine_agents(const mu_engine *engine)
{
    return world_of(engine)->agents->family;
}

uint32_t mu_engine_tick(const mu_engine *engine)
{
    return world_of(engine)->timeline.clock.tick;
}

uint32_t mu_engine_tick_rate(const mu_engine *engine)
{
    return world_of(engine)->timeline.clock.tick_rate;
}

float mu_engine_random(const mu_engine *engine, uint32_t id, uint32_t purpose)
{
    const world_clock *now = &world_of(engine)->timeline.clock;
    /* Another seed than the engine's own draws, so that no purpose can clash with one of those. */
    return random_unit(random_bits(~now->seed, id, now->tick, purpose));
}

static const char *text_of(mu_view agent, const mu_element *element)
{
    const char *const *text = mu_view_get(agent, element);
    return text != NULL && *text != NULL ? *text : "";
}

static mu_rotation public_rotation(quat rotation)
{
    return (mu_rotation){rotation.x, rotation.y, rotation.z, rotation.w};
}

static void describe_template(const template_version *version, mu_agent *agent)
{
    const Pb__Body *body = version->body;
    const Pb__Rotation *turn = PB_OR_DEFAULT(body->rotation, Rotation);
    const Pb__Interpolation *smoothing =
        PB_OR_DEFAULT(PB_OR_DEFAULT(version->definition->visual, Visual)->interpolation, Interpolation);
    agent->template_id = version->definition->id;
    agent->body = (mu_body){body->radius, body->half_height, body->ground_offset,
                            public_rotation(quat_unit((quat){turn->x, turn->y, turn->z, turn->w}))};
    agent->interpolation =
        (mu_interpolation){smoothing->enabled, smoothing->speed, smoothing->predict_time, smoothing->snap_distance};
}

bool mu_engine_agent(const mu_engine *engine, uint32_t id, mu_agent *agent)
{
    const agent_store *agents = world_of(engine)->agents;
    mu_view view = agents_view(agents, id);
    if (view.block == NULL)
        return false;
    const pose *stance = ecs_view_get(view, agents->columns.pose);
    const flight *air = ecs_view_get(view, agents->columns.flight);
    const health *life = agents_health(agents, view);
    vec2 position = agents_position(agents, view);
    vec2 velocity = *(const vec2 *)ecs_view_get(view, agents->columns.velocity);
    vec3 scale = stance != NULL ? stance->scale : (vec3){1, 1, 1};
    *agent = (mu_agent){
        .id = id,
        .team = agents_team(agents, view),
        .binding_key = text_of(view, &BINDING_KEY),
        .player = text_of(view, &PLAYER),
        .transform = {{position.x, position.y, agents_height(agents, view)},
                      public_rotation(
                          agent_rotation(*(const vec2 *)ecs_view_get(view, agents->columns.facing), stance)),
                      {scale.x, scale.y, scale.z}},
        .velocity = {velocity.x, velocity.y, air != NULL ? air->climb : 0},
        .health = life != NULL ? life->points : 0,
        .max_health = life != NULL ? life->max : 0,
    };
    describe_template(agents_template_of(agents, view), agent);
    return true;
}

bool mu_engine_has_tag(const mu_engine *engine, uint32_t id, const char *tag)
{
    const agent_store *agents = world_of(engine)->agents;
    mu_view view = agents_view(agents, id);
    return view.block != NULL && tag != NULL && agents_hold(agents, agents_profile(agents, view), tag);
}

float mu_engine_ground(const mu_engine *engine, float x, float y)
{
    return isfinite(x) && isfinite(y) ? terrain_elevation(world_of(engine)->terrain, (vec2){x, y}) : 0;
}

bool mu_engine_blocked(const mu_engine *engine, float x, float y)
{
    const terrain *ground = world_of(engine)->terrain;
    return !isfinite(x) || !isfinite(y) || !terrain_contains(ground, (vec2){x, y}) ||
           terrain_blocked(ground, (vec2){x, y});
}

typedef struct deferred_hit {
    uint32_t victim;
    uint32_t source;
    float amount;
    char type[TEXT_MAX_ID_LENGTH + 1];
} deferred_hit;

static void land_hit(void *context, const void *data)
{
    deferred_hit hit = *(const deferred_hit *)data;
    Pb__Selector victim = PB__SELECTOR__INIT;
    Pb__Damage damage = PB__DAMAGE__INIT;
    uint32_t count = 0;
    victim.ids = &hit.victim;
    victim.n_ids = 1;
    damage.agents = &victim;
    damage.amount = hit.amount;
    damage.type = hit.type;
    damage.source = hit.source;
    if (message_check(&damage, NULL, NULL))
        updater_damage(context, &damage, NULL, &count, NULL);
}

/* Under rules 1 each hit is settled by itself, so it must not take its place in the queue from the order
 * of the calls. */
void mu_engine_damage(mu_engine *engine, uint32_t victim, float amount, const char *type, uint32_t source)
{
    const world *self = world_of(engine);
    deferred_hit hit = {victim, source, amount, ""};
    if (self->rules->takes_requests) {
        requests_queue_damage(mu_ecs_queue(self->ecs, 0, victim), victim, amount, type, source);
        return;
    }
    snprintf(hit.type, sizeof hit.type, "%s", type != NULL ? type : "");
    uint32_t place = (uint32_t)XXH3_64bits(&hit, sizeof hit);
    mu_queue_call(mu_ecs_queue(self->ecs, 0, place), land_hit, (void *)&self->updater, &hit, sizeof hit);
}

typedef struct deferred_signal {
    char name[TEXT_MAX_ID_LENGTH + 1];
    char squad[TEXT_MAX_ID_LENGTH + 1];
    uint32_t team; /* if there is no squad */
} deferred_signal;

static void land_signal(void *context, const void *data)
{
    deferred_signal sent = *(const deferred_signal *)data;
    Pb__Signal signal = PB__SIGNAL__INIT;

    signal.name = sent.name;
    signal.squad = sent.squad;
    if (text_is_empty(sent.squad))
        PB_SET(&signal, team, sent.team);
    trees_signal(((const world *)context)->trees, &signal, NULL, &(uint32_t){0}, NULL);
}

static void queue_signal(mu_engine *engine, const char *squad, uint32_t team, const char *name)
{
    deferred_signal sent = {.team = team};

    if (name == NULL || !text_is_id(name))
        return;
    snprintf(sent.name, sizeof sent.name, "%s", name);
    snprintf(sent.squad, sizeof sent.squad, "%s", squad);
    mu_queue_call(mu_ecs_queue(world_of(engine)->ecs, 0, (uint32_t)XXH3_64bits(&sent, sizeof sent)), land_signal,
                  engine, &sent, sizeof sent);
}

void mu_engine_signal_team(mu_engine *engine, uint32_t team, const char *name)
{
    queue_signal(engine, "", team, name);
}

void mu_engine_signal_squad(mu_engine *engine, const char *squad, const char *name)
{
    if (squad != NULL && text_is_id(squad))
        queue_signal(engine, squad, 0, name);
}
