/* The wire format. protobuf-c's reader has no depth limit and checks no text, so the bytes are scanned first. */
#include "proto/support/message.h"
#include "proto/support/text.h"

typedef struct reader {
    const uint8_t *at;
    const uint8_t *end;
} reader;

ProtobufCBinaryData message_pack(arena *arena, const void *message)
{
    uint8_t *bytes = arena_take(arena, 1, protobuf_c_message_get_packed_size(message));
    return (ProtobufCBinaryData){bytes == NULL ? 0 : protobuf_c_message_pack(message, bytes), bytes};
}

static bool read_varint(reader *from, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; shift < 64 && from->at < from->end; shift += 7) {
        uint8_t byte = *from->at++;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

/* Steps over one field. `payload` is its bytes, unless it is a varint. */
static bool read_field(reader *from, uint64_t *key, reader *payload)
{
    uint64_t size = 0;
    if (!read_varint(from, key) || *key >> 3 == 0 || *key > UINT32_MAX)
        return false;
    switch (*key & 7) {
    case PROTOBUF_C_WIRE_TYPE_VARINT:
        return read_varint(from, &size);
    case PROTOBUF_C_WIRE_TYPE_64BIT:
        size = 8;
        break;
    case PROTOBUF_C_WIRE_TYPE_32BIT:
        size = 4;
        break;
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
        if (!read_varint(from, &size))
            return false;
        break;
    default:
        return false;
    }
    if (size > (uint64_t)(from->end - from->at))
        return false;
    *payload = (reader){from->at, from->at + size};
    from->at += size;
    return true;
}

static const char *field_name(const ProtobufCMessageDescriptor *descriptor, const ProtobufCFieldDescriptor *field)
{
    const schema_message *schema = schema_of(descriptor);
    return schema == NULL ? field->name : schema->fields[field - descriptor->fields].json_name;
}

static bool scan(const ProtobufCMessageDescriptor *descriptor, reader from, const mu_path *path, int depth,
                 mu_error *error)
{
    if (depth > MESSAGE_MAX_DEPTH)
        return mu_invalid(error, NULL, NULL, "the message is nested too deeply; the limit is %d levels",
                          MESSAGE_MAX_DEPTH);
    while (from.at < from.end) {
        uint64_t key = 0;
        reader payload = {NULL, NULL};
        if (!read_field(&from, &key, &payload))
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
    const uint8_t *start = size == 0 ? (const uint8_t *)"" : bytes;
    if (!scan(descriptor, (reader){start, start + size}, NULL, 1, error))
        return NULL;
    size_t own_budget = arena->budget;
    size_t budget = own_budget != 0 ? own_budget : MESSAGE_MAX_DECODED_BYTES;
    arena->budget = own_budget != 0 ? own_budget : arena->used + budget;
    ProtobufCAllocator allocator = {take, keep, arena};
    ProtobufCMessage *message = protobuf_c_message_unpack(descriptor, &allocator, size, start);
    arena->budget = own_budget;
    if (message == NULL && arena->failed)
        mu_fail(error, MU_RESOURCE_EXHAUSTED,
                "the message needs more than the limit of %zu MiB to decode; send less at once", budget >> 20);
    else if (message == NULL)
        mu_invalid(error, NULL, NULL, "the bytes are not a %s message", descriptor->name);
    return message;
}
