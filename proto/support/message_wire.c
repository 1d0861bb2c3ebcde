/* The wire format. protobuf-c's reader has no depth limit and checks no text, so the bytes are scanned first. */
#include "proto/support/message.h"
#include "proto/support/text.h"
#include "proto/support/wire.h"

ProtobufCBinaryData message_pack(arena *arena, const void *message)
{
    uint8_t *bytes = arena_take(arena, 1, protobuf_c_message_get_packed_size(message));
    return (ProtobufCBinaryData){bytes == NULL ? 0 : protobuf_c_message_pack(message, bytes), bytes};
}

static const char *field_name(const ProtobufCMessageDescriptor *descriptor, const ProtobufCFieldDescriptor *field)
{
    return schema_of(descriptor) == NULL ? field->name : schema_field_of(descriptor, field)->json_name;
}

static bool scan(const ProtobufCMessageDescriptor *descriptor, wire_reader from, const mu_path *path, int depth,
                 mu_error *error)
{
    if (depth > MESSAGE_MAX_DEPTH)
        return mu_invalid(error, NULL, NULL, "the message is nested too deeply; the limit is %d levels",
                          MESSAGE_MAX_DEPTH);
    while (from.at < from.end) {
        uint64_t key = 0;
        wire_reader payload = {NULL, NULL};
        if (!wire_read_field(&from, &key, &payload))
            return mu_invalid(error, path, NULL, "the bytes are not a whole %s message", descriptor->name);
        if ((key & 7) != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
            continue;
        const ProtobufCFieldDescriptor *field =
            protobuf_c_message_descriptor_get_field(descriptor, (unsigned)(key >> 3));
        if (field != NULL && field->type == PROTOBUF_C_TYPE_STRING &&
            !text_is_utf8((const char *)payload.at, (size_t)(payload.end - payload.at)))
            return mu_invalid(error, path, field_name(descriptor, field), "must be UTF-8 text with no NUL in it");
        if (field != NULL && field->type == PROTOBUF_C_TYPE_MESSAGE &&
            !scan(field->descriptor, payload, PATH_FIELD(path, field_name(descriptor, field)), depth + 1, error))
            return false;
    }
    return true;
}

static void *take(void *arena, size_t size)
{
    return arena_take(arena, 1, size);
}

static void keep(void *arena, void *bytes)
{
    (void)arena;
    (void)bytes;
}

void *message_unpack(arena *arena, const ProtobufCMessageDescriptor *descriptor, const void *bytes, size_t size,
                     mu_error *error)
{
    wire_reader whole = wire_open(bytes, size);
    if (!scan(descriptor, whole, NULL, 1, error))
        return NULL;
    size_t own_budget = arena->budget;
    size_t budget = own_budget != 0 ? own_budget : MESSAGE_MAX_DECODED_BYTES;
    arena->budget = own_budget != 0 ? own_budget : arena->used + budget;
    ProtobufCAllocator allocator = {take, keep, arena};
    ProtobufCMessage *message = protobuf_c_message_unpack(descriptor, &allocator, size, whole.at);
    arena->budget = own_budget;
    if (message == NULL && arena->failed)
        mu_fail(error, MU_RESOURCE_EXHAUSTED,
                "the message needs more than the limit of %zu MiB to decode; send less at once", budget >> 20);
    else if (message == NULL)
        mu_invalid(error, NULL, NULL, "the bytes are not a %s message", descriptor->name);
    return message;
}
