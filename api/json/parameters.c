/* From a URL's parameters to the fields of a message. */
#include "api/json/json.h"
#include "api/json/values.h"
#include "proto/support/text.h"

/* Lengthens a list, and returns its first new item. */
static char *extend(ProtobufCMessage *message, const ProtobufCFieldDescriptor *field, size_t more, arena *memory)
{
    const field_values old = field_get(message, field);
    char *items = arena_zeroed(memory, old.count + more, old.stride);

    if (items == NULL)
        return NULL;
    if (old.count > 0)
        memcpy(items, old.first, old.count * old.stride);
    *(char **)field_member(message, field) = items;
    *field_length(message, field) += more;
    return items + old.count * old.stride;
}

/* Commas separate items too, except in free text, where they may be part of one. */
static bool add_items(ProtobufCMessage *message, api_json_slot slot, const char *value)
{
    const bool splits =
        slot.field->type != PROTOBUF_C_TYPE_STRING || api_json_about(message, slot.field)->format != SCHEMA_ANY_TEXT;
    char *rest = arena_copy(slot.memory, value, strlen(value) + 1);
    size_t count = 1;

    for (const char *at = value; splits && *at != '\0'; at++)
        count += *at == ',';
    char *items = rest != NULL ? extend(message, slot.field, count, slot.memory) : NULL;
    if (items == NULL)
        return error_out_of_memory(slot.error);
    for (size_t index = 0; index < count; index++) {
        slot.value = items + index * field_value_size(slot.field);
        if (!api_json_scalar_from_text(&slot, strsep(&rest, splits ? "," : "")))
            return false;
    }
    return true;
}

static bool add_entry(ProtobufCMessage *message, const api_json_slot *map, const char *key, const char *value)
{
    ProtobufCMessage *entry = message_new(map->memory, map->field->descriptor);
    void *item = entry != NULL ? extend(message, map->field, 1, map->memory) : NULL;

    if (item == NULL)
        return error_out_of_memory(map->error);
    *(ProtobufCMessage **)item = entry;
    for (size_t index = 0; index < 2; index++) {
        const ProtobufCFieldDescriptor *field = &entry->descriptor->fields[index];
        const api_json_slot slot = {field, field_member(entry, field), map->path, map->memory, map->error};

        if (field->type == PROTOBUF_C_TYPE_MESSAGE || key == NULL)
            return mu_invalid(map->error, map->path, NULL, "cannot be set this way in a URL");
        if (!api_json_scalar_from_text(&slot, index == 0 ? key : value))
            return false;
    }
    return true;
}

static bool set_field(ProtobufCMessage *message, char *name, const char *value, const api_json_slot *place);

static bool set_nested(const api_json_slot *slot, char *rest, const char *value)
{
    const ProtobufCMessageDescriptor *descriptor = slot->field->descriptor;
    ProtobufCMessage **nested = slot->value;

    if (field_is_repeated(slot->field) || descriptor->n_fields == 0)
        return mu_invalid(slot->error, slot->path, NULL, "cannot be set in a URL");
    if (rest == NULL)
        return mu_invalid(slot->error, slot->path, NULL,
                          "is an object; set its fields one by one, as in %s.%s=", slot->path->name,
                          schema_of(descriptor)->fields[0].json_name);
    if (*nested == NULL)
        *nested = message_new(slot->memory, descriptor);
    return *nested != NULL ? set_field(*nested, rest, value, slot) : error_out_of_memory(slot->error);
}

static bool set_field(ProtobufCMessage *message, char *name, const char *value, const api_json_slot *place)
{
    char *rest = name;
    const ProtobufCFieldDescriptor *field =
        api_json_find_field(message->descriptor, strsep(&rest, "."), place->path, place->error);

    if (field == NULL || !api_json_choose(message, field, place->path, place->error))
        return false;
    const schema_field *about = api_json_about(message, field);
    const mu_path *path = PATH_FIELD(place->path, about->json_name);
    const api_json_slot slot = {field, field_member(message, field), path, place->memory, place->error};

    if (about->map)
        return add_entry(message, &slot, rest, value);
    if (field->type == PROTOBUF_C_TYPE_MESSAGE)
        return set_nested(&slot, rest, value);
    if (rest != NULL)
        return mu_invalid(place->error, path, NULL, "has no field \"%.80s\"", rest);
    if (field_is_repeated(field))
        return add_items(message, slot, value);
    return api_json_scalar_from_text(&slot, field->type == PROTOBUF_C_TYPE_BOOL && value[0] == '\0' ? "true" : value);
}

bool api_json_set_parameter(ProtobufCMessage *message, const char *name, const char *value, arena *memory,
                            mu_error *error)
{
    char steps[2 * API_JSON_MAX_DEPTH]; /* A step takes two bytes at least, so this bounds the nesting. */

    if ((size_t)snprintf(steps, sizeof steps, "%s", name) >= sizeof steps)
        return mu_invalid(error, NULL, steps, "unknown field");
    if (!text_is_utf8(value, strlen(value)) || !text_is_utf8(name, strlen(name)))
        return mu_invalid(error, NULL, name, "must be UTF-8 text");
    return set_field(message, steps, value, &(api_json_slot){.memory = memory, .error = error});
}
