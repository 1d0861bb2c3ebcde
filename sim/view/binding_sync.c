/* Carries location, rotation and scale between a binding's agent and its host. */
#include "sim/space/shapes.h"
#include "sim/space/terrain/relief.h"
#include "sim/view/binding.h"
#include "sim/view/transforms.h"
#include "sim/world/parts.h"

static bool reaches_host(mu_sync_mode mode)
{
    return mode == MU_ENTITY_TO_COMPONENT || mode == MU_ENTITY_TO_ACTOR;
}

static void move_host(const mu_binding *self, const mu_binding_def *modes, const mu_transform *entity)
{
    mu_transform *actor = self->def.actor;
    mu_transform *component = self->def.component;
    if (reaches_host(modes->scale))
        component->scale = entity->scale;
    if (reaches_host(modes->rotation))
        component->rotation =
            self->def.free_yaw ? rotation_with_yaw(entity->rotation, component->rotation) : entity->rotation;
    if (reaches_host(modes->location))
        component->location = entity->location;
    if (modes->scale == MU_ENTITY_TO_ACTOR)
        actor->scale = vector_shrink(component->scale, self->offset.scale);
    if (modes->rotation == MU_ENTITY_TO_ACTOR)
        actor->rotation = rotation_multiply(component->rotation, rotation_inverse(self->offset.rotation));
    if (modes->location == MU_ENTITY_TO_ACTOR)
        actor->location = vector_between(
            rotation_apply(actor->rotation, vector_stretch(self->offset.location, actor->scale)), component->location);
}

static bool is_alike(const mu_transform *a, const mu_transform *b)
{
    return vector_is_near(a->location, b->location) && vector_is_near(a->scale, b->scale) &&
           vector_length(rotation_to_turn(rotation_multiply(a->rotation, rotation_inverse(b->rotation)))) < 1e-2f;
}

/* The parts of a transform that the host gives, with the rest left at the identity so that it cannot count. */
static mu_transform hosts_share(const mu_binding_def *def, const mu_transform *whole)
{
    mu_transform share = MU_TRANSFORM_IDENTITY;
    if (def->location == MU_COMPONENT_TO_ENTITY)
        share.location = whole->location;
    if (def->rotation == MU_COMPONENT_TO_ENTITY)
        share.rotation = def->free_yaw ? rotation_with_yaw(whole->rotation, share.rotation) : whole->rotation;
    if (def->scale == MU_COMPONENT_TO_ENTITY)
        share.scale = whole->scale;
    return share;
}

/* An agent that could not take the host's transform, as inside a wall, is asked again only once a second. */
static bool is_due(const mu_binding *self, const mu_transform *share, const mu_agent *agent)
{
    const world *source = self->set->world;
    const uint32_t waited = world_current_tick(source) - self->sent_tick;
    const mu_transform held = hosts_share(&self->def, &agent->transform);
    const bool moves = agent->velocity.x != 0 || agent->velocity.y != 0;

    if (!self->has_sent)
        return true;
    if (waited == 0)
        return false;
    if (!is_alike(share, &self->sent))
        return true;
    /* The same place again says that the host has stopped. */
    if (moves && self->def.location == MU_COMPONENT_TO_ENTITY)
        return true;
    /* Under rules 1 any update halts an agent, so one that walks is corrected only when it stops. */
    if (is_alike(share, &held) || (moves && !source->rules->measures_driving))
        return false;
    return !is_alike(&held, &self->answered) || waited >= world_tick_rate(source);
}

static float altitude_of(const world *source, uint32_t agent)
{
    const float *altitude = mu_get(source->agents->family, agent, &ALTITUDE);
    return altitude != NULL ? *altitude : 0;
}

static bool submit_share(const mu_binding *self, mu_transform share, const mu_transform *entity, mu_error *error)
{
    const mu_binding_def *def = &self->def;
    mu_rotation turned = def->free_yaw ? rotation_with_yaw(share.rotation, entity->rotation) : share.rotation;
    Pb__Vector position;
    Pb__Vector scale;
    Pb__Rotation rotation = {.base = PB_DEFAULT(Rotation)->base, turned.x, turned.y, turned.z, turned.w};
    Pb__Transform transform = PB__TRANSFORM__INIT;
    Pb__Update update = PB__UPDATE__INIT;
    transform.position = def->location == MU_COMPONENT_TO_ENTITY ? fill_vector(&position, share.location) : NULL;
    /* A host's z is measured from 0, and an update's from the ground or a flyer's altitude. */
    if (transform.position != NULL)
        position.z -= terrain_elevation(self->set->world->terrain, vector_ground(&position)) +
                      altitude_of(self->set->world, self->agent);
    transform.rotation = def->rotation == MU_COMPONENT_TO_ENTITY ? &rotation : NULL;
    transform.scale = def->scale == MU_COMPONENT_TO_ENTITY ? fill_vector(&scale, share.scale) : NULL;
    PB_SET(&transform, driven, transform.position != NULL);
    update.transform = &transform;
    return binding_update(self, self->agent, &update, error);
}

static bool move_entity(mu_binding *self, mu_agent agent, mu_error *error)
{
    const mu_transform share = hosts_share(&self->def, self->def.component);
    if (!is_due(self, &share, &agent))
        return true;

    bool taken = submit_share(self, share, &agent.transform, error);
    mu_engine_agent(world_engine(self->set->world), self->agent, &agent);
    self->sent = share;
    self->answered = hosts_share(&self->def, &agent.transform);
    self->sent_tick = world_current_tick(self->set->world);
    self->has_sent = true;
    return taken;
}

bool binding_sync(mu_binding *self, float seconds, mu_error *error)
{
    mu_agent agent;
    if (self->def.actor == NULL || !mu_engine_agent(world_engine(self->set->world), self->agent, &agent))
        return true;
    bool host_yields = self->set->fast_forwarding || (!self->announced && !self->spawned_here);
    bool host_leads = false;
    mu_binding_def modes = self->def;
    mu_sync_mode *channels[] = {&modes.location, &modes.rotation, &modes.scale};
    for (size_t i = 0; i < COUNT_OF(channels); i++) {
        if (*channels[i] == MU_COMPONENT_TO_ENTITY && host_yields)
            *channels[i] = MU_ENTITY_TO_ACTOR;
        host_leads |= *channels[i] == MU_COMPONENT_TO_ENTITY;
    }
    agent.interpolation.enabled &= self->def.interpolate && !host_yields;
    mu_transform shown =
        mu_interpolate(&self->interpolator, &agent.interpolation, &agent.transform, agent.velocity, seconds);
    move_host(self, &modes, &shown);
    return !host_leads || move_entity(self, agent, error);
}
