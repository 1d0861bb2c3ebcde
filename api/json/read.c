/* From jansson's tree to a message. */
#include "api/freeing.h"
#include "api/json/json.h"
#include "api/json/syntax.h"
#include "api/json/values.h"

static bool read_message(ProtobufCMessage *message, json_t *json, const api_json_slot *place);

static api_json_slot slot_within(const api_json_slot *outer, const ProtobufCFieldDescriptor *field, void *value,
                                 const mu_path *path)
{
    return (api_json_slot){field, value, path, outer->memory, outer->error};
}

static bool read_value(const api_json_slot *slot, json_t *json)
{
    if (slot->field->type != PROTOBUF_C_TYPE_MESSAGE)
        return api_json_scalar_from_json(slot, json);
    ProtobufCMessage *message = message_new(slot->memory, slot->field->descriptor);
    *(ProtobufCMessage **)slot->value = message;
    return message != NULL ? read_message(message, json, slot) : error_out_of_memory(slot->error);
}

static bool read_list(const api_json_slot *list, json_t *json, const char *name, size_t *length)
{
    if (!json_is_array(json))
        return api_json_mismatch(list, "a list in [ ]", json);
    const size_t size = field_value_size(list->field);
    char *items = arena_take(list->memory, json_array_size(json), size);
    if (items == NULL)
        return error_out_of_memory(list->error);
    for (size_t index = 0; index < json_array_size(json); index++) {
        const mu_path *path = PATH_ITEM(list->path->parent, name, index);
        const api_json_slot item = slot_within(list, list->field, items + index * size, path);

        if (!read_value(&item, json_array_get(json, index)))
            return false;
    }
    *(char **)list->value = items;
    *length = json_array_size(json);
    return true;
}

static bool read_entry(const api_json_slot *map, ProtobufCMessage *entry, const char *key, json_t *json)
{
    const ProtobufCFieldDescriptor *fields = entry->descriptor->fields;
    const mu_path *path = PATH_FIELD(map->path, key);
    const api_json_slot key_slot = slot_within(map, &fields[0], field_member(entry, &fields[0]), path);
    const api_json_slot value_slot = slot_within(map, &fields[1], field_member(entry, &fields[1]), path);

    return api_json_scalar_from_text(&key_slot, key) && read_value(&value_slot, json);
}

static bool read_map(const api_json_slot *map, json_t *json, size_t *length)
{
    if (!json_is_object(json))
        return api_json_mismatch(map, "an object in { }", json);
    ProtobufCMessage **entries =
        message_new_list(map->memory, schema_of(map->field->descriptor)->defaults, json_object_size(json));
    size_t count = 0;
    if (map->memory->failed)
        return error_out_of_memory(map->error);
    for (void *each = json_object_iter(json); each != NULL; each = json_object_iter_next(json, each))
        if (!read_entry(map, entries[count++], json_object_iter_key(each), json_object_iter_value(each)))
            return false;
    *(ProtobufCMessage ***)map->value = entries;
    *length = count;
    return true;
}

static bool read_member(ProtobufCMessage *message, json_t *object, void *member, const api_json_slot *place)
{
    const char *key = json_object_iter_key(member);
    json_t *json = json_object_iter_value(member);
    const ProtobufCFieldDescriptor *field = api_json_find_field(message->descriptor, key, place->path, place->error);

    if (field == NULL)
        return false;
    const schema_field *about = api_json_about(message, field);
    const mu_path *path = PATH_FIELD(place->path, about->json_name);
    const api_json_slot slot = slot_within(place, field, field_member(message, field), path);

    if (strcmp(key, about->json_name) != 0 && json_object_get(object, about->json_name) != NULL)
        return mu_invalid(place->error, path, NULL, "is a duplicate of \"%s\"; give one spelling", key);
    if (json_is_null(json))
        return true;
    if (about->map)
        return read_map(&slot, json, field_length(message, field));
    if (field_is_repeated(field))
        return read_list(&slot, json, about->json_name, field_length(message, field));
    return api_json_choose(message, field, place->path, place->error) && read_value(&slot, json);
}

static bool read_message(ProtobufCMessage *message, json_t *json, const api_json_slot *place)
{
    if (!json_is_object(json))
        return api_json_mismatch(place, "an object in { }", json);
    for (void *member = json_object_iter(json); member != NULL; member = json_object_iter_next(json, member))
        if (!read_member(message, json, member, place))
            return false;
    return true;
}

bool api_json_read_into(ProtobufCMessage *message, const void *text, size_t size, size_t budget, arena *memory,
                        mu_error *error)
{
    const size_t own_budget = memory->budget;
    arena scratch = {.budget = budget};
    json_t *tree = api_json_parse(text, size, &scratch, error);
    const size_t allowed = memory->used + (budget - scratch.used) + 1;

    if (own_budget == 0 || allowed < own_budget)
        memory->budget = allowed;
    const bool read = tree != NULL && read_message(message, tree, &(api_json_slot){.memory = memory, .error = error});
    memory->budget = own_budget;
    if (!read && (scratch.failed || memory->failed))
        mu_fail(error, MU_RESOURCE_EXHAUSTED,
                "the JSON needs more than the limit of %zu MiB to decode; send less at once, or use gRPC",
                budget >> 20);
    api_give_back_arena(&scratch);
    return read;
}

ProtobufCMessage *api_json_read(const ProtobufCMessageDescriptor *descriptor, const void *text, size_t size,
                                arena *memory, mu_error *error)
{
    ProtobufCMessage *message = message_new(memory, descriptor);

    if (message == NULL)
        error_out_of_memory(error);
    else if (api_json_read_into(message, text, size, MESSAGE_MAX_DECODED_BYTES, memory, error))
        return message;
    return NULL;
}
