#include "service/library/typed_frame.h"

#include <stdlib.h>
#include <xxhash.h>

#include "api/json/json.h"
#include "proto/support/field.h"
#include "proto/support/text.h"
#include "service/library/embedded.h"
#include "sim/view/capture.h"
#include "sim/view/transforms.h"

/* ---- Visuals ---- */

static mu_vector vector_of(const Pb__Vector *message)
{
    return message != NULL ? (mu_vector){message->x, message->y, message->z} : (mu_vector){0, 0, 0};
}

static mu_rotation rotation_of(const Pb__Rotation *message)
{
    message = PB_OR_DEFAULT(message, Rotation);
    return rotation_unit((mu_rotation){message->x, message->y, message->z, message->w});
}

static mu_transform offset_of(const Pb__Visual *visual)
{
    const mu_vector scale = vector_of(visual->scale);

    return (mu_transform){vector_of(visual->offset),
                          rotation_of(visual->rotation),
                          {scale.x != 0 ? scale.x : 1, scale.y != 0 ? scale.y : 1, scale.z != 0 ? scale.z : 1}};
}

static const mu_clip *clips_of(const Pb__Visual *visual, arena *memory)
{
    mu_clip *clips = ARENA_NEW(memory, mu_clip, visual->n_animations);

    for (size_t index = 0; clips != NULL && index < visual->n_animations; index++) {
        const Pb__Animation *given = visual->animations[index];

        clips[index] = (mu_clip){(mu_activity)given->activity,
                                 given->first_frame,
                                 given->last_frame,
                                 given->sample_rate,
                                 given->play_rate,
                                 given->blend_time,
                                 given->speed,
                                 given->strike_frame};
    }
    return clips;
}

static const mu_named_effect *effects_of(const Pb__Visual *visual, arena *memory)
{
    mu_named_effect *effects = ARENA_NEW(memory, mu_named_effect, visual->n_effects);

    for (size_t index = 0; effects != NULL && index < visual->n_effects; index++) {
        const Pb__EffectRule *given = visual->effects[index];

        effects[index] = (mu_named_effect){
            given->name, {given->attached, vector_of(given->offset), given->scale, rotation_of(given->rotation)}};
    }
    return effects;
}

static const char *or_empty(const char *text)
{
    return text != NULL ? text : "";
}

static mu_visual visual_of(const Pb__Visual *visual, arena *memory)
{
    const Pb__Interpolation *smoothing = PB_OR_DEFAULT(visual->interpolation, Interpolation);
    const bool has_color = !text_is_empty(visual->color);

    return (mu_visual){
        .enabled = visual->enabled,
        .has_color = has_color,
        .color = has_color ? (uint32_t)strtoul(visual->color + 1, NULL, 16) : 0,
        .shape = (mu_shape)visual->shape,
        .mesh = or_empty(visual->mesh),
        .renderer = or_empty(visual->renderer),
        .actor = or_empty(visual->actor),
        .simple_actor = or_empty(visual->simple_actor),
        .offset = offset_of(visual),
        .cull_distance = visual->cull_distance,
        .dissolve_time = visual->dissolve_time,
        .interpolation = {smoothing->enabled, smoothing->speed, smoothing->predict_time, smoothing->snap_distance},
        .clips = clips_of(visual, memory),
        .effects = effects_of(visual, memory),
        .clip_count = (uint32_t)visual->n_animations,
        .effect_count = (uint32_t)visual->n_effects};
}

/* ---- Columns by name. The descriptors find them, so a new one needs nothing here ---- */

typedef struct column_list {
    const Pb__Frame *frame;
    mu_column *items;
    uint32_t count;
    arena *memory;
    mu_error *error;
} column_list;

static bool add_column(column_list *list, mu_column column, size_t wanted)
{
    if (column.count == 0)
        return true;
    if (column.count != wanted)
        return mu_fail(list->error, MU_INVALID_ARGUMENT, "a frame's %s.%s has %zu values where its ids need %zu",
                       column.table, column.name, column.count, wanted);
    list->items[list->count++] = column;
    return true;
}

static bool add_named(column_list *list, const char *kind, field_values columns, size_t rows)
{
    for (size_t index = 0; index < columns.count; index++) {
        const Pb__NamedColumn *named = *(Pb__NamedColumn **)field_value(columns, index);
        const char *name = arena_print(list->memory, "%s.%s", kind, named->id);

        if (name == NULL)
            return error_out_of_memory(list->error);
        if (!add_column(list, (mu_column){"agents", name, named->values, named->n_values, true}, rows))
            return false;
    }
    return true;
}

static bool check_templates(const column_list *list, const char *table, field_values values)
{
    const uint32_t *indexes = (const void *)values.first;
    uint32_t greatest = 0;

    for (size_t row = 0; row < values.count; row++)
        greatest = max_u32(greatest, indexes[row]);
    if (values.count == 0 || greatest < list->frame->n_templates)
        return true;
    return mu_fail(list->error, MU_INVALID_ARGUMENT, "a frame's %s.template names a template that it does not list",
                   table);
}

static bool add_table(column_list *list, const char *table, const ProtobufCMessage *columns, size_t rows)
{
    const ProtobufCMessageDescriptor *descriptor = columns->descriptor;

    for (const ProtobufCFieldDescriptor *field = descriptor->fields; field < descriptor->fields + descriptor->n_fields;
         field++) {
        const char *name = schema_field_of(descriptor, field)->json_name;
        const field_values values = field_get(columns, field);
        const size_t width = column_width(descriptor, field);
        const mu_column column = {table, name, values.first, values.count, field->type == PROTOBUF_C_TYPE_FLOAT};
        const bool added = field->descriptor == &pb__named_column__descriptor ? add_named(list, name, values, rows)
                                                                              : add_column(list, column, rows * width);

        if (!added || (strcmp(name, "template") == 0 && !check_templates(list, table, values)))
            return false;
    }
    return true;
}

/* ---- Tables ---- */

#define COLUMN(name) .name = (from->n_##name > 0 ? from->name : NULL)
#define FIRST_COLUMNS                                                                                                  \
    .count = (uint32_t)from->n_id, COLUMN(id), COLUMN(x), COLUMN(y), COLUMN(z),                                        \
    .template_index = (from->n_template_ > 0 ? from->template_ : NULL)

static mu_agent_columns agents_of(const Pb__AgentColumns *from)
{
    return (mu_agent_columns){
        FIRST_COLUMNS,    COLUMN(vx),     COLUMN(vy),           COLUMN(vz),           COLUMN(yaw),
        COLUMN(rotation), COLUMN(scale),  COLUMN(radius),       COLUMN(team),         COLUMN(status),
        COLUMN(squad),    COLUMN(target), COLUMN(action),       COLUMN(cooldown),     COLUMN(health_fraction),
        COLUMN(health),   COLUMN(shield), COLUMN(damage_dealt), COLUMN(damage_taken), COLUMN(kills)};
}

static mu_projectile_columns projectiles_of(const Pb__ProjectileColumns *from)
{
    return (mu_projectile_columns){FIRST_COLUMNS, COLUMN(vx), COLUMN(vy), COLUMN(vz), COLUMN(team)};
}

static mu_loot_columns loot_of(const Pb__LootColumns *from)
{
    return (mu_loot_columns){FIRST_COLUMNS};
}

static mu_effect_columns effect_columns_of(const Pb__EffectColumns *from)
{
    return (mu_effect_columns){FIRST_COLUMNS, COLUMN(kind), COLUMN(start_tick), COLUMN(end_tick), COLUMN(parent),
                               COLUMN(yaw),   COLUMN(size), COLUMN(team),       COLUMN(rule)};
}

static bool fill_tables(mu_frame *frame, const Pb__Frame *message, arena *memory, mu_error *error)
{
    const Pb__AgentColumns *agents = PB_OR_DEFAULT(message->agents, AgentColumns);
    const Pb__ProjectileColumns *shots = PB_OR_DEFAULT(message->projectiles, ProjectileColumns);
    const Pb__LootColumns *loot = PB_OR_DEFAULT(message->loot, LootColumns);
    const Pb__EffectColumns *effects = PB_OR_DEFAULT(message->effects, EffectColumns);
    const size_t most = agents->n_attributes + agents->n_buffs + agents->base.descriptor->n_fields +
                        shots->base.descriptor->n_fields + loot->base.descriptor->n_fields +
                        effects->base.descriptor->n_fields;
    column_list list = {message, ARENA_NEW(memory, mu_column, most), 0, memory, error};

    if (list.items == NULL)
        return error_out_of_memory(error);
    if (!add_table(&list, "agents", &agents->base, agents->n_id) ||
        !add_table(&list, "projectiles", &shots->base, shots->n_id) ||
        !add_table(&list, "loot", &loot->base, loot->n_id) ||
        !add_table(&list, "effects", &effects->base, effects->n_id))
        return false;
    frame->columns = list.items;
    frame->column_count = list.count;
    frame->agents = agents_of(agents);
    frame->projectiles = projectiles_of(shots);
    frame->loot = loot_of(loot);
    frame->effects = effect_columns_of(effects);
    return true;
}

/* ---- The whole ---- */

mu_frame *typed_frame_of(const Pb__Frame *message, arena *memory, mu_error *error)
{
    const bool has_visuals = message->n_visuals > 0 && message->n_visuals == message->n_templates;
    mu_visual *visuals = has_visuals ? ARENA_NEW(memory, mu_visual, message->n_visuals) : NULL;
    mu_frame *frame = ARENA_NEW(memory, mu_frame, 1);

    for (size_t index = 0; visuals != NULL && index < message->n_visuals; index++)
        visuals[index] = visual_of(message->visuals[index], memory);
    if (memory->failed) {
        error_out_of_memory(error);
        return NULL;
    }
    *frame = (mu_frame){.tick = message->tick,
                        .tick_rate = message->tick_rate,
                        .template_count = (uint32_t)message->n_templates,
                        .squad_count = (uint32_t)message->n_squads,
                        .templates = (const char *const *)message->templates,
                        .squads = (const char *const *)message->squads,
                        .visuals = visuals,
                        .agent_count = message->agent_count,
                        .timeline = XXH3_64bits_withSeed(message->uid, strlen(message->uid), message->epoch),
                        .last_event_index = message->last_event_index};
    return fill_tables(frame, message, memory, error) ? frame : NULL;
}

Pb__View *typed_frame_read_view(const char *json, arena *memory, mu_error *error)
{
    Pb__View *view =
        (void *)api_json_read(&pb__view__descriptor, or_empty(json), strlen(or_empty(json)), memory, error);

    return view != NULL && frames_check_view(view, NULL, error) ? view : NULL;
}

const mu_frame *mu_world_frame(mu_world *world, const char *view, mu_error *error)
{
    struct world *source = embedded_world(world, error);
    arena *memory = &world->frame;

    arena_clear(memory);

    const Pb__View *wanted = source != NULL ? typed_frame_read_view(view, memory, error) : NULL;
    if (wanted == NULL || !frames_check_names(source, wanted, NULL, error))
        return NULL;

    Pb__Frame *message = frames_take(source, wanted, memory);
    if (message == NULL) {
        error_out_of_memory(error);
        return NULL;
    }
    message->epoch = world->bindings.attachments;
    return typed_frame_of(message, memory, error);
}
