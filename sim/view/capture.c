/* Copies what frames need out of a world. This is all that viewers cost a tick, so it does little but copy. */
#include "sim/view/capture.h"

#include "proto/support/field.h"
#include "sim/combat/loot.h"
#include "sim/combat/projectiles.h"
#include "sim/core/sort.h"
#include "sim/perception/perception.h"
#include "sim/world/parts.h"

static const float HIT_GLOW_SECONDS = 0.2f;

/* A message of columns, with room for `count` rows in each of the wanted ones. */
static void *new_columns(arena *arena, const ProtobufCMessageDescriptor *descriptor, uint32_t wanted, uint32_t count)
{
    ProtobufCMessage *columns = message_new(arena, descriptor);
    for (unsigned i = 0; columns != NULL && i < descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &descriptor->fields[i];
        if ((wanted & COLUMN_BIT(field->id)) == 0)
            continue;
        size_t length = (size_t)count * column_width(descriptor, field);
        *(void **)field_member(columns, field) = arena_take(arena, length, sizeof(uint32_t));
        *field_length(columns, field) = length;
    }
    return columns;
}

/* ---- Agents ---- */

typedef struct agent_copy {
    const agent_store *agents;
    Pb__AgentColumns *to;
    vec2 *facing;
    mu_ids squads; /* in the order of the frame's */
    bool may_be_stunned;
} agent_copy;

/* The loops that the usual columns need take `restrict` arguments, which lets the compiler make vectors of them. */
static void copy_alternate(float *restrict column, size_t first, const float *restrict pairs, size_t count)
{
    if (column == NULL)
        return;
    for (size_t row = 0; row < count; row++)
        column[first + row] = pairs[2 * row];
}

static void copy_teams(uint32_t *restrict to, const uint8_t *restrict team, size_t count)
{
    for (size_t row = 0; row < count; row++)
        to[row] = team[row];
}

static void copy_versions(uint32_t *restrict to, const identity *restrict who, size_t count)
{
    for (size_t row = 0; row < count; row++)
        to[row] = who[row].version;
}

static void copy_fractions(float *restrict to, const health *restrict life, size_t count)
{
    if (life == NULL) {
        for (size_t row = 0; row < count; row++)
            to[row] = 1;
        return;
    }
    for (size_t row = 0; row < count; row++)
        to[row] = life[row].points / life[row].max;
}

static void copy_states(uint32_t *restrict to, const uint8_t *restrict status, bool airborne, size_t count)
{
    for (size_t row = 0; row < count; row++)
        to[row] = agent_states(status[row], NULL, airborne);
}

static void mark_hurt(uint32_t *restrict to, const health *restrict life, uint32_t hit_after, size_t count)
{
    for (size_t row = 0; row < count; row++)
        to[row] |=
            (life[row].points < life[row].max ? STATE_WOUNDED : 0) | (life[row].hit_tick > hit_after ? STATUS_HIT : 0);
}

static void mark_winding_up(uint32_t *restrict to, const weapon *restrict weapon, size_t count)
{
    for (size_t row = 0; row < count; row++)
        to[row] |= weapon[row].victim != 0 ? STATUS_WINDING_UP : 0;
}

static void copy_places(const mu_chunk *chunk, const agent_copy *copy)
{
    Pb__AgentColumns *to = copy->to;
    const float *position = mu_chunk_read(chunk, &POSITION);
    const float *velocity = mu_chunk_read(chunk, &VELOCITY);
    const pose *stance = mu_chunk_read(chunk, &POSE);
    const flight *air = mu_chunk_read(chunk, &FLIGHT);
    const float *altitude = mu_chunk_read(chunk, &ALTITUDE);
    const terrain *ground = copy->agents->terrain;
    const uint32_t count = chunk->count;
    const size_t first = chunk->offset;

    memcpy(to->id + first, chunk->ids, count * sizeof *to->id);
    copy_alternate(to->x, first, position, count);
    copy_alternate(to->y, first, position + 1, count);
    copy_alternate(to->vx, first, velocity, count);
    copy_alternate(to->vy, first, velocity + 1, count);
    if (to->z != NULL)
        memset(to->z + first, 0, count * sizeof *to->z);
    for (uint32_t row = 0; to->z != NULL && (stance != NULL || air != NULL || altitude != NULL) && row < count; row++)
        to->z[first + row] = agent_elevation(stance != NULL ? &stance[row] : NULL, air != NULL ? &air[row] : NULL,
                                             altitude != NULL ? &altitude[row] : NULL);
    for (uint32_t row = 0; to->z != NULL && terrain_has_relief(ground) && row < count; row++)
        to->z[first + row] += terrain_elevation(ground, ((const vec2 *)position)[row]);
    for (uint32_t row = 0; to->vz != NULL && row < count; row++)
        to->vz[first + row] = air != NULL ? air[row].climb : 0;
}

static void copy_bodies(const mu_chunk *chunk, const agent_copy *copy)
{
    Pb__AgentColumns *to = copy->to;
    const vec2 *facing = mu_chunk_read(chunk, &FACING);
    const pose *stance = mu_chunk_read(chunk, &POSE);
    const uint8_t *team = mu_chunk_read(chunk, &TEAM);
    const identity *who = mu_chunk_read(chunk, &IDENTITY);
    const uint32_t count = chunk->count;
    const size_t first = chunk->offset;

    if (copy->facing != NULL)
        memcpy(copy->facing + first, facing, count * sizeof *facing);
    if (to->radius != NULL)
        memcpy(to->radius + first, mu_chunk_read(chunk, &RADIUS), count * sizeof *to->radius);
    if (to->team != NULL)
        copy_teams(to->team + first, team, count);
    if (to->template_ != NULL)
        copy_versions(to->template_ + first, who, count);
    for (uint32_t row = 0; to->rotation != NULL && row < count; row++) {
        quat rotation = agent_rotation(facing[row], stance != NULL ? &stance[row] : NULL);
        memcpy(to->rotation + (first + row) * 4, &rotation, sizeof rotation);
    }
    for (uint32_t row = 0; to->scale != NULL && row < count; row++)
        memcpy(to->scale + (first + row) * 3, stance != NULL ? &stance[row].scale : &(vec3){1, 1, 1}, sizeof(vec3));
}

static void mark_stunned_and_casting(const mu_chunk *chunk, const agent_copy *copy, uint32_t *to)
{
    const agent_store *agents = copy->agents;
    const identity *who = mu_chunk_read(chunk, &IDENTITY);
    const task *job = mu_chunk_read(chunk, &TASK);
    const bool casts = mu_chunk_has(chunk, &CASTER);

    for (uint32_t row = 0; copy->may_be_stunned && row < chunk->count; row++)
        to[row] |= agents_stunned(agents, who[row]) ? STATUS_STUNNED : 0;
    for (uint32_t row = 0; casts && row < chunk->count; row++)
        if (caster_is_winding_up(ecs_get(agents->family, chunk->ids[row], agents->columns.caster), &job[row]))
            to[row] |= STATUS_CASTING;
}

static void copy_status(const mu_chunk *chunk, const agent_copy *copy)
{
    uint32_t *to = copy->to->status + chunk->offset;
    const uint8_t *status = mu_chunk_read(chunk, &STATUS);
    const health *life = mu_chunk_read(chunk, &HEALTH);
    const weapon *weapon = mu_chunk_read(chunk, &WEAPON);
    const bool airborne = mu_chunk_has(chunk, &FLIGHT);
    const bool any_bound = mu_sparse_count(chunk->family, &BINDING_KEY) > 0;
    const uint32_t glow_ticks = clock_ticks(copy->agents->clock, HIT_GLOW_SECONDS);
    const uint32_t tick = copy->agents->clock->tick;
    const uint32_t count = chunk->count;

    copy_states(to, status, airborne, count);
    if (life != NULL)
        mark_hurt(to, life, max_u32(tick, glow_ticks) - glow_ticks, count);
    if (weapon != NULL)
        mark_winding_up(to, weapon, count);
    mark_stunned_and_casting(chunk, copy, to);
    for (uint32_t row = 0; any_bound && row < count; row++)
        to[row] |= mu_has(chunk->family, chunk->ids[row], &BINDING_KEY) ? STATUS_BOUND : 0;
}

static void copy_fighting(const mu_chunk *chunk, const agent_copy *copy)
{
    Pb__AgentColumns *to = copy->to;
    const health *life = mu_chunk_read(chunk, &HEALTH);
    const weapon *weapon = mu_chunk_read(chunk, &WEAPON);
    const attention *attention = mu_chunk_read(chunk, &ATTENTION);
    const tally *record = mu_chunk_read(chunk, &TALLY);
    const task *job = mu_chunk_read(chunk, &TASK);
    const uint32_t tick = copy->agents->clock->tick;
    const uint32_t count = chunk->count;
    const size_t first = chunk->offset;

    if (to->health_fraction != NULL)
        copy_fractions(to->health_fraction + first, life, count);
    for (uint32_t row = 0; to->health != NULL && row < count; row++)
        to->health[first + row] = life != NULL ? life[row].points : 0;
    for (uint32_t row = 0; to->shield != NULL && row < count; row++)
        to->shield[first + row] = life != NULL ? life[row].shield : 0;
    for (uint32_t row = 0; to->cooldown != NULL && row < count; row++)
        to->cooldown[first + row] =
            weapon != NULL ? (float)(max_u32(weapon[row].ready_tick, tick) - tick) * copy->agents->clock->tick_seconds
                           : 0;
    for (uint32_t row = 0; to->damage_dealt != NULL && row < count; row++)
        to->damage_dealt[first + row] = record != NULL ? (float)damage_to_points(record[row].dealt) : 0;
    for (uint32_t row = 0; to->damage_taken != NULL && row < count; row++)
        to->damage_taken[first + row] = record != NULL ? (float)damage_to_points(record[row].taken) : 0;
    for (uint32_t row = 0; to->kills != NULL && row < count; row++)
        to->kills[first + row] = record != NULL ? record[row].kills : 0;
    for (uint32_t row = 0; (to->target != NULL || to->action != NULL) && row < count; row++) {
        bool commanded = job[row].source == TASK_ASSIGNED || job[row].source == TASK_ORDERED;
        if (to->action != NULL)
            to->action[first + row] = commanded ? job[row].action : 0;
        if (to->target != NULL)
            to->target[first + row] = attention != NULL && attention[row].subject != 0 ? attention[row].subject
                                      : commanded                                      ? job[row].target
                                                                                       : 0;
    }
}

static void copy_membership(const mu_chunk *chunk, const agent_copy *copy)
{
    const agent_store *agents = copy->agents;

    for (uint32_t row = 0; row < chunk->count; row++) {
        const squad_member *member = ecs_get(agents->family, chunk->ids[row], agents->columns.member);

        copy->to->squad[chunk->offset + row] =
            member != NULL ? sorted_position(copy->squads.items, copy->squads.count, member->squad) + 1 : 0;
    }
}

static void copy_agents(mu_chunk *chunk)
{
    const agent_copy *copy = chunk->context;
    copy_places(chunk, copy);
    copy_bodies(chunk, copy);
    copy_fighting(chunk, copy);
    if (copy->to->status != NULL)
        copy_status(chunk, copy);
    if (copy->to->squad != NULL)
        copy_membership(chunk, copy);
}

/* ---- Projectiles, loot and effects ---- */

static void copy_projectiles(mu_chunk *chunk)
{
    Pb__ProjectileColumns *to = chunk->context;
    const shot *shots = mu_chunk_read(chunk, &SHOT);
    for (uint32_t row = 0, at = chunk->offset; row < chunk->count; row++, at++) {
        to->id[at] = chunk->ids[row];
        to->x[at] = shots[row].position.x;
        to->y[at] = shots[row].position.y;
        to->z[at] = shots[row].height;
        to->vx[at] = shots[row].velocity.x;
        to->vy[at] = shots[row].velocity.y;
        to->vz[at] = shots[row].climb;
        to->team[at] = shots[row].team;
        to->template_[at] = shots[row].version;
    }
}

static void copy_loot(mu_chunk *chunk)
{
    Pb__LootColumns *to = chunk->context;
    const piece *pieces = mu_chunk_read(chunk, &PIECE);
    for (uint32_t row = 0, at = chunk->offset; row < chunk->count; row++, at++) {
        to->id[at] = chunk->ids[row];
        to->x[at] = pieces[row].position.x;
        to->y[at] = pieces[row].position.y;
        to->template_[at] = pieces[row].version;
    }
}

static uint32_t count_effects(const effect_table *effects)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < effects->live.count; i++)
        count += !effects_has_ended(effects, &effects->live.items[i], effects->agents->clock->tick);
    return count;
}

/* One that lasts goes where its parent does, so that a view's region and fog take or leave the two together. */
static effect as_it_stands(const effect_table *effects, effect shown)
{
    const agent_store *agents = effects->agents;
    if (shown.end_tick != EFFECT_LASTS)
        return shown;
    const Pb__Visual *visual = PB_OR_DEFAULT(agents_template(agents, shown.version)->definition->visual, Visual);
    if (shown.rule == 0 || shown.rule > visual->n_effects || !visual->effects[shown.rule - 1]->attached)
        return shown;
    const mu_view parent = mu_view_of(effects_parent_family(effects, &shown), shown.parent);
    if (shown.kind == EFFECT_PROJECTILE) {
        const shot *flying = mu_view_get(parent, &SHOT);
        shown.place = flying->position;
        shown.elevation = flying->height - terrain_elevation(agents->terrain, shown.place);
    } else if (shown.kind != EFFECT_LOOT) {
        shown.place = agents_position(agents, parent);
        shown.elevation = agents_elevation(agents, parent);
        shown.facing = *(const vec2 *)ecs_view_get(parent, agents->columns.facing);
        shown.team = agents_team(agents, parent);
    }
    return shown;
}

static void copy_effects(const effect_table *effects, Pb__EffectColumns *to)
{
    for (uint32_t i = 0, at = 0; i < effects->live.count; i++) {
        if (effects_has_ended(effects, &effects->live.items[i], effects->agents->clock->tick))
            continue;
        const effect current = as_it_stands(effects, effects->live.items[i]);
        const effect *shown = &current;
        to->id[at] = shown->id;
        to->kind[at] = shown->kind;
        to->start_tick[at] = shown->start_tick;
        to->end_tick[at] = shown->end_tick;
        to->parent[at] = shown->parent;
        to->x[at] = shown->place.x;
        to->y[at] = shown->place.y;
        to->z[at] = terrain_elevation(effects->agents->terrain, shown->place) + shown->elevation;
        to->yaw[at] = frames_yaw(shown->facing);
        to->size[at] = shown->size;
        to->team[at] = shown->team;
        to->template_[at] = shown->version;
        to->rule[at++] = shown->rule;
    }
}

/* ---- The whole ---- */

/* They are made at a world's first capture, since most worlds are never watched. */
static bool prepare_queries(world *source)
{
    if (source->frame_queries[TABLE_LOOT] != NULL)
        return true;
    source->frame_queries[TABLE_AGENTS] = mu_query_create(
        source->ecs,
        &(mu_query_def){.family = source->agents->family,
                        .read = {&POSITION, &VELOCITY, &FACING, &RADIUS, &TEAM, &IDENTITY, &STATUS, &TASK},
                        .optional_read = {&POSE, &FLIGHT, &ALTITUDE, &HEALTH, &WEAPON, &ATTENTION, &TALLY}});
    source->frame_queries[TABLE_PROJECTILES] =
        mu_query_create(source->ecs, &(mu_query_def){.family = source->projectiles->family, .read = {&SHOT}});
    source->frame_queries[TABLE_LOOT] =
        mu_query_create(source->ecs, &(mu_query_def){.family = source->loot->family, .read = {&PIECE}});
    return !world_is_broken(source);
}

/* A viewer knows no template's speed, so a walk that names none is given it. */
static Pb__Visual *copy_visual(const Pb__Template *definition, arena *arena)
{
    Pb__Visual *visual = PB_CLONE(arena, Visual, PB_OR_DEFAULT(definition->visual, Visual));
    for (size_t i = 0; visual != NULL && definition->movement != NULL && i < visual->n_animations; i++) {
        Pb__Animation *clip = visual->animations[i];
        if (clip->activity == PB__ANIMATION__ACTIVITY__MOVE && !PB_HAS(clip, speed))
            PB_SET(clip, speed, definition->movement->speed);
    }
    return visual;
}

static void copy_templates(const agent_store *agents, bool visuals, arena *arena, frame_capture *capture)
{
    Pb__Frame *frame = &capture->whole;
    frame->n_templates = agents->templates.versions.count;
    frame->n_visuals = visuals ? frame->n_templates : 0;
    frame->templates = ARENA_NEW(arena, char *, frame->n_templates);
    frame->visuals = ARENA_NEW(arena, Pb__Visual *, frame->n_visuals);
    capture->templates = ARENA_NEW(arena, captured_template, frame->n_templates);
    for (uint16_t version = 0; version < frame->n_templates && !arena->failed; version++) {
        const Pb__Template *definition = agents_template(agents, version)->definition;
        const Pb__Visual *visual = PB_OR_DEFAULT(definition->visual, Visual);
        frame->templates[version] = arena_text(arena, definition->id);
        capture->templates[version] = (captured_template){visual->cull_distance, visual->enabled};
        if (visuals)
            frame->visuals[version] = copy_visual(definition, arena);
    }
}

/* Names the squads in the frame, oldest first, and returns their ids. */
static mu_ids copy_squads(const world *source, arena *arena, Pb__Frame *frame)
{
    const mu_family *family = mu_ecs_find_family(source->ecs, "squad");
    uint32_t *ids = arena_take(arena, mu_family_count(family), sizeof *ids);

    frame->squads = ARENA_NEW(arena, char *, mu_family_count(family));
    for (uint32_t id = mu_family_after(family, 0); id != 0 && !arena->failed; id = mu_family_after(family, id)) {
        ids[frame->n_squads] = id;
        frame->squads[frame->n_squads++] = arena_text(arena, squads_name(source->squads, id));
    }
    return (mu_ids){ids, (uint32_t)frame->n_squads};
}

#define ROWS_OF(columns)                                                                                               \
    ((captured_rows){&(columns)->base, (uint32_t)(columns)->n_id, (columns)->id, (columns)->x, (columns)->y,           \
                     (columns)->z})

static bool copy_tables(world *source, uint32_t columns, arena *arena, frame_capture *capture)
{
    const agent_store *agents = source->agents;
    Pb__Frame *frame = &capture->whole;
    vec2 *facing = (columns & COLUMN_BIT(COLUMN_YAW)) != 0 ? arena_take(arena, frame->agent_count, sizeof(vec2)) : NULL;
    const mu_ids squads = (columns & COLUMN_BIT(COLUMN_SQUAD)) != 0 ? copy_squads(source, arena, frame) : (mu_ids){0};

    columns |= COLUMN_BIT(COLUMN_ID) | COLUMN_BIT(COLUMN_X) | COLUMN_BIT(COLUMN_Y);
    frame->agents = new_columns(arena, &pb__agent_columns__descriptor,
                                columns & ~(COLUMN_BIT(COLUMN_YAW) | NAMED_COLUMNS), frame->agent_count);
    frame->projectiles = new_columns(arena, &pb__projectile_columns__descriptor, UINT32_MAX,
                                     mu_family_count(source->projectiles->family));
    frame->loot = new_columns(arena, &pb__loot_columns__descriptor, UINT32_MAX, mu_family_count(source->loot->family));
    frame->effects = new_columns(arena, &pb__effect_columns__descriptor, UINT32_MAX, count_effects(&source->effects));
    if (arena->failed || !prepare_queries(source))
        return false;
    mu_query_each_parallel(source->frame_queries[TABLE_AGENTS], copy_agents,
                           &(agent_copy){agents, frame->agents, facing, squads, agents_may_be_stunned(agents)});
    mu_query_each_parallel(source->frame_queries[TABLE_PROJECTILES], copy_projectiles, frame->projectiles);
    mu_query_each(source->frame_queries[TABLE_LOOT], copy_loot, frame->loot);
    for (size_t row = 0; row < frame->loot->n_z; row++)
        frame->loot->z[row] = terrain_elevation(agents->terrain, (vec2){frame->loot->x[row], frame->loot->y[row]});
    copy_effects(&source->effects, frame->effects);
    capture->facing = facing;
    capture->tables[TABLE_AGENTS] = ROWS_OF(frame->agents);
    capture->tables[TABLE_PROJECTILES] = ROWS_OF(frame->projectiles);
    capture->tables[TABLE_LOOT] = ROWS_OF(frame->loot);
    capture->tables[TABLE_EFFECTS] = ROWS_OF(frame->effects);
    return true;
}

/* A team sees what happens to its own agents wherever they are, but its shots only while somebody watches them. */
static bool is_visible(const agent_store *agents, const watchers *team_watchers, const frame_capture *capture,
                       const captured_fog *fog, capture_table table, uint32_t row)
{
    const captured_rows *rows = &capture->tables[table];
    if (table == TABLE_AGENTS)
        return perception_visible(team_watchers, agents_view(agents, rows->id[row]));
    const Pb__EffectColumns *effects = capture->whole.effects;
    bool own = table == TABLE_EFFECTS && effects->parent[row] != 0 && effects->team[row] == fog->team;
    return own || perception_watched_at(team_watchers, (vec2){rows->x[row], rows->y[row]}, rows->z[row]);
}

static void copy_fog(const agent_store *agents, uint8_t team, arena *arena, frame_capture *capture)
{
    captured_fog *fog = &capture->fogs[capture->fog_count++];
    const watchers *team_watchers = perception_watchers(agents, team, arena);
    fog->team = team;
    for (capture_table table = 0; table < TABLE_COUNT; table++) {
        fog->visible[table] = arena_take(arena, capture->tables[table].count, sizeof(bool));
        for (uint32_t row = 0; row < capture->tables[table].count && !arena->failed; row++)
            fog->visible[table][row] = is_visible(agents, team_watchers, capture, fog, table, row);
    }
}

bool frames_check_names(const world *source, const Pb__View *view, const mu_path *path, mu_error *error)
{
    for (size_t i = 0; view != NULL && i < view->n_columns; i++) {
        if (!named_columns_check(source->agents, view->columns[i], PATH_ITEM(path, "columns", i), error))
            return false;
    }
    return true;
}

const frame_capture *frames_capture(world *source, const frame_needs *needs, arena *arena)
{
    frame_capture *capture = ARENA_NEW(arena, frame_capture, 1);
    if (capture == NULL)
        return NULL;
    Pb__Frame *frame = &capture->whole;
    *frame = *PB_DEFAULT(Frame);
    frame->tick = world_current_tick(source);
    frame->sequence = world_sequence(source);
    frame->last_event_index = world_last_event_index(source);
    frame->agent_count = world_agent_count(source);
    frame->tick_rate = world_tick_rate(source);
    frame->part_count = 1;
    copy_templates(source->agents, needs->visuals, arena, capture);
    if (!copy_tables(source, needs->columns, arena, capture))
        return NULL;
    const mu_ids ids = {frame->agents->id, frame->agent_count};
    if ((needs->columns & COLUMN_BIT(COLUMN_ATTRIBUTES)) != 0)
        capture->attributes = named_columns_capture_attributes(source->agents, ids, arena);
    if ((needs->columns & COLUMN_BIT(COLUMN_BUFFS)) != 0)
        capture->buffs = named_columns_capture_buffs(source->agents, ids, arena);

    size_t fog_count = 0;
    for (size_t word = 0; word < COUNT_OF(needs->teams); word++)
        fog_count += (size_t)__builtin_popcountll(needs->teams[word]);
    capture->fogs = ARENA_NEW(arena, captured_fog, fog_count);
    for (unsigned team = 0; capture->fog_count < fog_count && !arena->failed; team++) {
        if (needs->teams[team / 64] >> team % 64 & 1)
            copy_fog(source->agents, (uint8_t)team, arena, capture);
    }
    return arena->failed ? NULL : capture;
}
