/* Views of a capture: which columns, which rows, and in how many parts. */
#include "sim/view/frames.h"

#include "proto/support/field.h"
#include "sim/core/random.h"
#include "sim/core/sort.h"
#include "sim/space/shapes.h"
#include "sim/view/capture.h"

static const uint32_t USUAL_COLUMNS = COLUMN_BIT(COLUMN_RADIUS + 1) - COLUMN_BIT(COLUMN_ID);

/* 0 for a name that is no column. */
static uint32_t columns_named(const char *name, suggestion *nearest)
{
    const ProtobufCMessageDescriptor *descriptor = &pb__agent_columns__descriptor;
    for (unsigned i = 0; i < descriptor->n_fields; i++) {
        const char *json_name = schema_field_of(descriptor, &descriptor->fields[i])->json_name;
        if (strcmp(name, json_name) == 0 || strcmp(name, descriptor->fields[i].name) == 0)
            return COLUMN_BIT(descriptor->fields[i].id);
        if (nearest != NULL)
            suggestion_offer(nearest, json_name);
    }
    if (named_columns_name(name, "attributes") != NULL)
        return COLUMN_BIT(COLUMN_ATTRIBUTES);
    if (named_columns_name(name, "buffs") != NULL)
        return COLUMN_BIT(COLUMN_BUFFS);
    return strcmp(name, "default") == 0 ? USUAL_COLUMNS : 0;
}

static uint32_t columns_of(const Pb__View *view)
{
    uint32_t columns = view->n_columns == 0 ? USUAL_COLUMNS : COLUMN_BIT(COLUMN_ID);
    for (size_t i = 0; i < view->n_columns; i++)
        columns |= columns_named(view->columns[i], NULL);
    return columns;
}

bool frames_check_view(const Pb__View *view, const mu_path *path, mu_error *error)
{
    view = PB_OR_DEFAULT(view, View);
    if (!message_check(view, path, error) || !region_check(view->region, PATH_FIELD(path, "region"), error))
        return false;
    for (size_t i = 0; i < view->n_include; i++) {
        if (view->include[i] == PB__VIEW__TABLE__TABLE_UNSPECIFIED)
            return mu_invalid(error, PATH_ITEM(path, "include", i), NULL,
                              "must be AGENTS, PROJECTILES, LOOT or EFFECTS");
    }
    for (size_t i = 0; i < view->n_columns; i++) {
        if (columns_named(view->columns[i], NULL) != 0)
            continue;
        suggestion nearest = {.typed = view->columns[i]};
        columns_named(view->columns[i], &nearest);
        return mu_invalid(error, PATH_ITEM(path, "columns", i), NULL,
                          "\"%s\" is not a field of AgentColumns; %s \"%s\"%s", view->columns[i],
                          nearest.best != NULL ? "did you mean" : "name one such as",
                          nearest.best != NULL ? nearest.best : "healthFraction", nearest.best != NULL ? "?" : "");
    }
    return true;
}

void frames_add_needs(frame_needs *needs, const Pb__View *view)
{
    view = PB_OR_DEFAULT(view, View);
    needs->columns |= columns_of(view);
    if (view->camera != NULL)
        needs->columns |= COLUMN_BIT(COLUMN_Z) | COLUMN_BIT(COLUMN_TEMPLATE) | COLUMN_BIT(COLUMN_STATUS);
    if (PB_HAS(view, visible_to)) {
        needs->teams[view->visible_to / 64] |= UINT64_C(1) << view->visible_to % 64;
        needs->columns |= COLUMN_BIT(COLUMN_TEAM);
    }
    needs->visuals |= view->include_visuals;
}

/* ---- Rows ---- */

typedef struct selection {
    const frame_capture *capture;
    const Pb__View *view;
    capture_table table;
    const bool *visible; /* NULL without fog of war */
    uint32_t *rows;      /* NULL for all of them */
    uint32_t count;
    uint32_t visible_count;
} selection;

static float distance_from_camera(const selection *chosen, uint32_t row)
{
    const captured_rows *all = &chosen->capture->tables[chosen->table];
    const Pb__Vector *camera = chosen->view->camera;
    float rise = camera->z - (chosen->table == TABLE_AGENTS ? chosen->capture->whole.agents->z[row] : 0);
    return sqrtf(vec2_distance_squared((vec2){all->x[row], all->y[row]}, vector_ground(camera)) + rise * rise);
}

static bool is_culled(const selection *chosen, uint32_t row)
{
    if (chosen->table != TABLE_AGENTS || chosen->view->camera == NULL)
        return false;
    const Pb__AgentColumns *agents = chosen->capture->whole.agents;
    const captured_template *look = &chosen->capture->templates[agents->template_[row]];
    return (agents->status[row] & STATUS_BOUND) == 0 &&
           (!look->drawn || (look->cull_distance > 0 && distance_from_camera(chosen, row) > look->cull_distance));
}

/* Rows are in the order of storage, so those that rank the same as the last one kept must go by id. */
static void settle_tie(uint64_t *keys, uint32_t count, uint32_t most, const uint32_t *ids)
{
    uint64_t rank = keys[most - 1] >> 32;
    uint32_t begin = most - 1;
    uint32_t end = most;

    while (begin > 0 && keys[begin - 1] >> 32 == rank)
        begin--;
    while (end < count && keys[end] >> 32 == rank)
        end++;
    for (uint32_t i = begin; i < end; i++)
        keys[i] = (uint64_t)ids[(uint32_t)keys[i]] << 32 | (uint32_t)keys[i];
    sort_u64(keys + begin, keys + count, end - begin);
}

/* With no camera each id has a fixed random rank, so the sample is even, and changes only as agents come and go. */
static void keep_best(selection *chosen, uint32_t most, arena *arena)
{
    const uint32_t *ids = chosen->capture->tables[chosen->table].id;
    uint64_t *keys = arena_take(arena, (size_t)chosen->count * 2, sizeof *keys);
    if (keys == NULL)
        return;
    for (uint32_t i = 0; i < chosen->count; i++) {
        uint32_t row = chosen->rows[i];
        uint32_t rank = chosen->view->camera != NULL ? sort_key_of_float(distance_from_camera(chosen, row))
                                                     : (uint32_t)random_mix(ids[row]);
        keys[i] = (uint64_t)rank << 32 | row;
    }
    sort_by_high_half(keys, keys + chosen->count, chosen->count);
    settle_tie(keys, chosen->count, most, ids);
    for (chosen->count = 0; chosen->count < most; chosen->count++)
        chosen->rows[chosen->count] = (uint32_t)keys[chosen->count];
}

static bool is_included(const Pb__View *view, capture_table table)
{
    for (size_t i = 0; i < view->n_include; i++) {
        if ((int)view->include[i] - PB__VIEW__TABLE__AGENTS == (int)table)
            return true;
    }
    return view->n_include == 0;
}

static selection select_rows(const frame_capture *capture, const Pb__View *view, capture_table table, arena *arena)
{
    const captured_rows *all = &capture->tables[table];
    selection chosen = {capture, view, table, NULL, NULL, all->count, all->count};
    for (uint32_t i = 0; PB_HAS(view, visible_to) && i < capture->fog_count; i++) {
        if (capture->fogs[i].team == view->visible_to)
            chosen.visible = capture->fogs[i].visible[table];
    }
    uint32_t most = view->max_agents == 0 ? UINT32_MAX : view->max_agents;
    const bool included = is_included(view, table);
    if (included && !PB_HAS(view, visible_to) && view->region == NULL && view->camera == NULL && all->count <= most)
        return chosen;
    chosen.rows = arena_take(arena, all->count, sizeof *chosen.rows);
    chosen.count = chosen.visible_count = 0;
    for (uint32_t row = 0; chosen.rows != NULL && row < all->count; row++) {
        /* A fog that was not captured hides everything. */
        if (PB_HAS(view, visible_to) && (chosen.visible == NULL || !chosen.visible[row]))
            continue;
        chosen.visible_count++;
        if (included && region_contains(view->region, (vec2){all->x[row], all->y[row]}) && !is_culled(&chosen, row))
            chosen.rows[chosen.count++] = row;
    }
    if (chosen.count > most)
        keep_best(&chosen, most, arena);
    return chosen;
}

/* ---- Columns ---- */

static void *gather(const char *column, size_t row_bytes, const selection *chosen, arena *arena)
{
    char *gathered = arena_take(arena, chosen->count, row_bytes);
    for (size_t i = 0; gathered != NULL && i < chosen->count; i++) {
        for (size_t at = 0; at < row_bytes; at += sizeof(uint32_t))
            memcpy(gathered + i * row_bytes + at, column + chosen->rows[i] * row_bytes + at, sizeof(uint32_t));
    }
    return gathered;
}

static void *build_columns(const selection *chosen, uint32_t wanted, arena *arena)
{
    const ProtobufCMessage *all = chosen->capture->tables[chosen->table].columns;
    ProtobufCMessage *built = message_new(arena, all->descriptor);
    for (unsigned i = 0; !arena->failed && i < all->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &all->descriptor->fields[i];
        char *column = *(char **)field_member(all, field);
        if ((wanted & COLUMN_BIT(field->id)) == 0 || column == NULL)
            continue;
        size_t width = column_width(all->descriptor, field);
        *field_length(built, field) = chosen->count * width;
        *(void **)field_member(built, field) =
            chosen->rows == NULL ? column : gather(column, width * sizeof(uint32_t), chosen, arena);
    }
    return built;
}

static void write_yaws(float *restrict yaw, const vec2 *restrict facing, size_t count)
{
    for (size_t row = 0; row < count; row++)
        yaw[row] = frames_yaw(facing[row]);
}

static void add_yaw(const selection *chosen, Pb__AgentColumns *agents, arena *arena)
{
    const vec2 *all = chosen->capture->facing;
    const vec2 *facing = chosen->rows == NULL ? all : gather((const char *)all, sizeof *all, chosen, arena);
    float *yaw = arena_take(arena, chosen->count, sizeof *yaw);
    if (!arena->failed)
        write_yaws(yaw, facing, chosen->count);
    agents->yaw = yaw;
    agents->n_yaw = chosen->count;
}

/* Under fog of war a target that the team cannot see is none, since its id would give it away. */
static void hide_unseen_targets(const selection *chosen, Pb__AgentColumns *agents, arena *arena)
{
    const captured_rows *all = &chosen->capture->tables[TABLE_AGENTS];
    uint32_t *seen = arena_take(arena, (size_t)chosen->visible_count * 2, sizeof *seen);
    uint32_t count = 0;
    if (seen == NULL)
        return;
    for (uint32_t row = 0; row < all->count; row++) {
        if (chosen->visible[row])
            seen[count++] = all->id[row];
    }
    sort_u32(seen, seen + count, count);
    for (size_t i = 0; i < agents->n_target; i++) {
        size_t at = sorted_position(seen, count, agents->target[i]);
        if (at == count || seen[at] != agents->target[i])
            agents->target[i] = 0;
    }
}

/* Nor does a team know what the others have been told to do, their squads or their attributes. */
static void hide_others_secrets(const selection *chosen, Pb__AgentColumns *agents)
{
    for (uint32_t i = 0; i < chosen->count; i++) {
        if (chosen->capture->whole.agents->team[chosen->rows[i]] == chosen->view->visible_to)
            continue;
        if (agents->n_target > 0)
            agents->target[i] = 0;
        if (agents->n_action > 0)
            agents->action[i] = 0;
        if (agents->n_squad > 0)
            agents->squad[i] = 0;
        for (size_t column = 0; column < agents->n_attributes; column++)
            agents->attributes[column]->values[i] = 0;
    }
}

/* A squad that no row shows keeps its place in the list, but not its name. */
static void hide_unseen_squads(Pb__Frame *frame, arena *arena)
{
    char **names = ARENA_NEW(arena, char *, frame->n_squads);
    if (names == NULL)
        return;
    for (size_t i = 0; i < frame->n_squads; i++)
        names[i] = "";
    for (size_t i = 0; i < frame->agents->n_squad; i++) {
        if (frame->agents->squad[i] != 0)
            names[frame->agents->squad[i] - 1] = frame->squads[frame->agents->squad[i] - 1];
    }
    frame->squads = names;
}

static void *build_table(const frame_capture *capture, const Pb__View *view, capture_table table, arena *arena)
{
    selection chosen = select_rows(capture, view, table, arena);
    return build_columns(&chosen, UINT32_MAX, arena);
}

Pb__Frame *frames_build(const frame_capture *capture, const Pb__View *view, arena *arena)
{
    view = PB_OR_DEFAULT(view, View);
    Pb__Frame *frame = arena_copy(arena, &capture->whole, sizeof *frame);
    selection chosen = select_rows(capture, view, TABLE_AGENTS, arena);
    uint32_t wanted = columns_of(view);
    Pb__AgentColumns *agents = build_columns(&chosen, wanted, arena);
    if (arena->failed)
        return NULL;
    if ((wanted & COLUMN_BIT(COLUMN_YAW)) != 0 && capture->facing != NULL)
        add_yaw(&chosen, agents, arena);
    agents->attributes = named_columns_build(&capture->attributes, view, "attributes", chosen.rows, chosen.count, arena,
                                             &agents->n_attributes);
    agents->buffs =
        named_columns_build(&capture->buffs, view, "buffs", chosen.rows, chosen.count, arena, &agents->n_buffs);
    if (arena->failed)
        return NULL;
    if (chosen.visible != NULL && agents->n_target > 0)
        hide_unseen_targets(&chosen, agents, arena);
    if (chosen.visible != NULL)
        hide_others_secrets(&chosen, agents);
    frame->agents = agents;
    frame->n_squads = (wanted & COLUMN_BIT(COLUMN_SQUAD)) != 0 ? frame->n_squads : 0;
    if (PB_HAS(view, visible_to) && frame->n_squads > 0)
        hide_unseen_squads(frame, arena);
    frame->agent_count = chosen.visible_count;
    frame->projectiles = build_table(capture, view, TABLE_PROJECTILES, arena);
    frame->loot = build_table(capture, view, TABLE_LOOT, arena);
    frame->effects = build_table(capture, view, TABLE_EFFECTS, arena);
    frame->n_visuals = view->include_visuals ? frame->n_visuals : 0;
    return arena->failed ? NULL : frame;
}

Pb__Frame *frames_take(world *source, const Pb__View *view, arena *arena)
{
    frame_needs needs = {0};
    frames_add_needs(&needs, view);
    const frame_capture *capture = frames_capture(source, &needs, arena);
    return capture == NULL ? NULL : frames_build(capture, view, arena);
}

/* ---- Parts ---- */

/* An upper bound on the wire's bytes, which unlike the exact figure costs nothing to find. */
static size_t most_bytes(const void *message)
{
    const ProtobufCMessage *columns = message;
    size_t bytes = 0;
    for (unsigned i = 0; i < columns->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &columns->descriptor->fields[i];
        size_t length = *field_length(columns, field);

        if (field->type == PROTOBUF_C_TYPE_MESSAGE && length > 0)
            length *= (*(Pb__NamedColumn ***)field_member(columns, field))[0]->n_values;
        bytes += length * (field->type == PROTOBUF_C_TYPE_UINT32 ? 5 : 4);
    }
    return bytes;
}

static Pb__NamedColumn **slice_named(Pb__NamedColumn *const *whole, size_t count, size_t part, size_t parts,
                                     arena *arena)
{
    Pb__NamedColumn **sliced = count > 0 ? PB_NEW_LIST(arena, NamedColumn, count) : NULL;
    for (size_t i = 0; sliced != NULL && i < count; i++) {
        size_t rows = whole[i]->n_values;
        sliced[i]->id = whole[i]->id;
        sliced[i]->values = rows > 0 ? whole[i]->values + rows * part / parts : NULL;
        sliced[i]->n_values = rows * (part + 1) / parts - rows * part / parts;
    }
    return sliced;
}

static void *slice(const void *message, size_t part, size_t parts, arena *arena)
{
    const ProtobufCMessageDescriptor *descriptor = ((const ProtobufCMessage *)message)->descriptor;
    ProtobufCMessage *columns = arena_copy(arena, message, descriptor->sizeof_message);
    for (unsigned i = 0; columns != NULL && i < descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &descriptor->fields[i];
        if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
            Pb__NamedColumn ***named = field_member(columns, field);
            *named = slice_named(*named, *field_length(columns, field), part, parts, arena);
            continue;
        }
        size_t width = column_width(descriptor, field);
        size_t rows = *field_length(columns, field) / width;
        if (rows > 0)
            *(uint32_t **)field_member(columns, field) += rows * part / parts * width;
        *field_length(columns, field) = (rows * (part + 1) / parts - rows * part / parts) * width;
    }
    return columns;
}

Pb__Frame **frames_split(const Pb__Frame *frame, size_t bytes, arena *arena, size_t *count)
{
    size_t total = most_bytes(frame->agents) + most_bytes(frame->projectiles) + most_bytes(frame->loot) +
                   most_bytes(frame->effects);
    *count = total / bytes + 1;
    Pb__Frame **parts = message_new_list(arena, frame, *count);
    for (size_t i = 0; parts != NULL && i < *count; i++) {
        parts[i]->part = (uint32_t)i;
        parts[i]->part_count = (uint32_t)*count;
        parts[i]->n_visuals = i == 0 ? frame->n_visuals : 0;
        parts[i]->n_squads = i == 0 ? frame->n_squads : 0;
        parts[i]->agents = slice(frame->agents, i, *count, arena);
        parts[i]->projectiles = slice(frame->projectiles, i, *count, arena);
        parts[i]->loot = slice(frame->loot, i, *count, arena);
        parts[i]->effects = slice(frame->effects, i, *count, arena);
    }
    return arena->failed ? NULL : parts;
}
