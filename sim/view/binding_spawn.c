/* Turns a binding's template, transform and options into the input that spawns its agent. */
#include "sim/space/shapes.h"
#include "sim/space/terrain/relief.h"
#include "sim/view/binding.h"
#include "sim/view/transforms.h"
#include "sim/world/parts.h"

static const float LEAST_HEIGHT = 1e-3f; /* metres: less is a rounding of the ground's */

/* NULL for one that is left at zeros. */
static Pb__Range *fill_range(Pb__Range *message, mu_factor_range range)
{
    *message = *PB_DEFAULT(Range);
    if (range.min != 0)
        PB_SET(message, min, range.min);
    if (range.max != 0)
        PB_SET(message, max, range.max);
    return range.min != 0 || range.max != 0 ? message : NULL;
}

/* The messages that a spawn points to. */
typedef struct spawn_parts {
    Pb__Vector place, scale, launch;
    Pb__Rotation rotation;
    Pb__Range ranges[4];
    Pb__Spawn__Multipliers multipliers;
} spawn_parts;

/* A host's scale may be a mirror's, or a mesh's in other units, or left at zeros. Only one that suits a body counts. */
static Pb__Vector *scale_for(const Pb__Template *resolved, mu_vector scale, Pb__Vector *message)
{
    const mu_vector size = {fabsf(scale.x), fabsf(scale.y), fabsf(scale.z)};
    const float radius = PB_OR_DEFAULT(resolved->body, Body)->radius * max_float(size.x, size.y);
    const bool fits = min_float(min_float(size.x, size.y), size.z) >= SPAWN_MIN_SCALE &&
                      max_float(max_float(size.x, size.y), size.z) <= SPAWN_MAX_SCALE &&
                      agents_check_radius(radius, NULL, NULL);

    return fits && !vector_is_near(size, (mu_vector){1, 1, 1}) ? fill_vector(message, size) : NULL;
}

/* Rules 1 has no tilt or scale in a spawn. Its height is from the ground, or from a flyer's altitude. */
static void place_spawn(const world *source, const mu_transform *foot, Pb__Spawn *spawn, spawn_parts *parts)
{
    const mu_rotation turn = rotation_unit(foot->rotation);
    const mu_vector ahead = rotation_apply(turn, (mu_vector){1, 0, 0});
    const bool takes_pose = source->rules->measures_driving;
    const float height =
        foot->location.z - terrain_elevation(source->terrain, (vec2){foot->location.x, foot->location.y});

    spawn->at = fill_vector(&parts->place, (mu_vector){foot->location.x, foot->location.y, 0});
    parts->rotation = (Pb__Rotation){.base = PB_DEFAULT(Rotation)->base, turn.x, turn.y, turn.z, turn.w};
    if (takes_pose && (turn.x != 0 || turn.y != 0))
        spawn->rotation = &parts->rotation;
    else
        spawn->yaw = vec2_degrees((vec2){ahead.x, ahead.y});
    if (height < LEAST_HEIGHT && vector_is_near(foot->scale, (mu_vector){1, 1, 1}))
        return;

    /* A follower may not have heard of the template yet. */
    arena scratch = {0};
    const Pb__Template *resolved =
        templates_resolve(&source->agents->templates, spawn->template_, &scratch, NULL, NULL);
    resolved = PB_OR_DEFAULT(resolved, Template);
    if (height >= LEAST_HEIGHT)
        spawn->at->z = max_float(height - PB_OR_DEFAULT(resolved->movement, Movement)->altitude, 0);
    if (takes_pose)
        spawn->scale = scale_for(resolved, foot->scale, &parts->scale);
    arena_clear(&scratch);
}

static void vary_spawn(const mu_spawn_options *options, Pb__Spawn *spawn, spawn_parts *parts)
{
    Pb__Spawn__Multipliers *factors = &parts->multipliers;

    if (!vector_is_near(options->launch_velocity, (mu_vector){0, 0, 0}))
        spawn->launch_velocity = fill_vector(&parts->launch, options->launch_velocity);
    *factors = *PB_DEFAULT(Spawn__Multipliers);
    factors->health = fill_range(&parts->ranges[0], options->health);
    factors->speed = fill_range(&parts->ranges[1], options->speed);
    factors->damage = fill_range(&parts->ranges[2], options->damage);
    factors->scale = fill_range(&parts->ranges[3], options->scale);
    if (factors->health != NULL || factors->speed != NULL || factors->damage != NULL || factors->scale != NULL)
        spawn->multipliers = factors;
}

bool binding_submit_spawn(const mu_binding *self, mu_error *error)
{
    spawn_parts parts;
    Pb__Spawn spawn = PB__SPAWN__INIT;
    Pb__Input input = PB__INPUT__INIT;

    spawn.template_ = (char *)self->def.template_id;
    spawn.team = self->def.team;
    spawn.binding_key = (char *)self->def.key;
    spawn.player = (char *)self->def.player;
    if (self->def.component != NULL)
        place_spawn(self->set->world, self->def.component, &spawn, &parts);
    vary_spawn(&self->spawn, &spawn, &parts);
    input.change_case = PB__INPUT__CHANGE_SPAWN;
    input.spawn = &spawn;
    return self->set->submit(self->set->context, &input, error);
}
