/* The wire format.
 *
 * WORKAROUND: the reader of protobuf-c 1.4 has no depth limit and checks no text, so the bytes are scanned first. Nor
 * does it follow the specification when something comes twice, as it does in two messages that were joined: it cannot
 * merge a message that has a oneof, and it keeps both entries for a map's key. Both are put right here. */
#include <stdlib.h>
#include <string.h>

#include "proto/support/field.h"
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

/* NULL unless the key is that of a known field whose value has a length. */
static const ProtobufCFieldDescriptor *sized_field(const ProtobufCMessageDescriptor *descriptor, uint64_t key)
{
    if ((key & 7) != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
        return NULL;
    return protobuf_c_message_descriptor_get_field(descriptor, (unsigned)(key >> 3));
}

static bool is_map(const ProtobufCMessageDescriptor *descriptor, const ProtobufCFieldDescriptor *field)
{
    return schema_of(descriptor) != NULL && schema_field_of(descriptor, field)->map;
}

/* What a scan has found. Each may be true without need. */
typedef struct wire_repeats {
    bool messages; /* a field of one message came more than once */
    bool entries;  /* a map has more than one entry */
} wire_repeats;

static bool scan(const ProtobufCMessageDescriptor *descriptor, wire_reader from, const mu_path *path, int depth,
                 wire_repeats *repeats, mu_error *error)
{
    uint64_t seen = 0;
    if (depth > MESSAGE_MAX_DEPTH)
        return mu_invalid(error, NULL, NULL, "the message is nested too deeply; the limit is %d levels",
                          MESSAGE_MAX_DEPTH);
    while (from.at < from.end) {
        uint64_t key = 0;
        wire_reader payload = {NULL, NULL};
        if (!wire_read_field(&from, &key, &payload))
            return mu_invalid(error, path, NULL, "the bytes are not a whole %s message", descriptor->name);
        const ProtobufCFieldDescriptor *field = sized_field(descriptor, key);
        if (field != NULL && field->type == PROTOBUF_C_TYPE_STRING &&
            !text_is_utf8((const char *)payload.at, wire_size(payload)))
            return mu_invalid(error, path, field_name(descriptor, field), "must be UTF-8 text with no NUL in it");
        if (field == NULL || field->type != PROTOBUF_C_TYPE_MESSAGE)
            continue;
        const uint64_t bit = UINT64_C(1) << ((field - descriptor->fields) % 64);
        if ((seen & bit) != 0) {
            repeats->messages |= !field_is_repeated(field);
            repeats->entries |= is_map(descriptor, field);
        }
        seen |= bit;
        if (!scan(field->descriptor, payload, PATH_FIELD(path, field_name(descriptor, field)), depth + 1, repeats,
                  error))
            return false;
    }
    return true;
}

static bool has_key(wire_reader from, uint64_t wanted)
{
    uint64_t key = 0;
    wire_reader payload;
    while (wire_read_field(&from, &key, &payload)) {
        if (key == wanted)
            return true;
    }
    return false;
}

static bool are_in_one_oneof(const ProtobufCFieldDescriptor *a, const ProtobufCFieldDescriptor *b)
{
    return field_is_in_oneof(a) && field_is_in_oneof(b) && a->quantifier_offset == b->quantifier_offset;
}

/* Every value of the field, joined, but for those that another member of its oneof replaced. With `joined` NULL it only
 * gives the most that their size can be. */
static size_t join_values(const ProtobufCMessageDescriptor *descriptor, const ProtobufCFieldDescriptor *wanted,
                          wire_reader from, uint8_t *joined)
{
    size_t size = 0;
    uint64_t key = 0;
    wire_reader payload;
    while (wire_read_field(&from, &key, &payload)) {
        if (key >> 3 == wanted->id && (key & 7) == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED) {
            if (joined != NULL)
                memcpy(joined + size, payload.at, wire_size(payload));
            size += wire_size(payload);
        } else if (joined != NULL && field_is_in_oneof(wanted)) {
            const ProtobufCFieldDescriptor *other =
                protobuf_c_message_descriptor_get_field(descriptor, (unsigned)(key >> 3));
            if (other != NULL && are_in_one_oneof(wanted, other))
                size = 0;
        }
    }
    return size;
}

/* Writes scanned bytes again with each field of one message once, in its last place. To read two values joined is to
 * merge them. It writes no more than it reads, but needs room for a header more at each level. NULL without memory. */
static uint8_t *write_merged(const ProtobufCMessageDescriptor *descriptor, wire_reader whole, uint8_t *out,
                             arena *scratch)
{
    wire_reader from = whole;
    uint64_t key = 0;
    wire_reader payload;
    for (const uint8_t *start = from.at; wire_read_field(&from, &key, &payload); start = from.at) {
        const ProtobufCFieldDescriptor *field = sized_field(descriptor, key);
        if (field == NULL || field->type != PROTOBUF_C_TYPE_MESSAGE) {
            memcpy(out, start, (size_t)(from.at - start));
            out += from.at - start;
            continue;
        }
        if (!field_is_repeated(field)) {
            const wire_reader so_far = {whole.at, from.at};
            if (has_key(from, key))
                continue;
            const size_t size = join_values(descriptor, field, so_far, NULL);
            if (size > wire_size(payload)) {
                uint8_t *joined = arena_take(scratch, 1, size);
                if (joined == NULL)
                    return NULL;
                payload = wire_open(joined, join_values(descriptor, field, so_far, joined));
            }
        }
        uint8_t *value = out + WIRE_MAX_HEADER_BYTES;
        const uint8_t *end = write_merged(field->descriptor, payload, value, scratch);
        if (end == NULL)
            return NULL;
        out = wire_write_bytes(out, field->id, value, (size_t)(end - value));
    }
    return out;
}

static int compare_keys(const ProtobufCMessage *a, const ProtobufCMessage *b)
{
    const ProtobufCFieldDescriptor *key = &a->descriptor->fields[0];
    if (key->type == PROTOBUF_C_TYPE_STRING)
        return strcmp(*(char **)field_member(a, key), *(char **)field_member(b, key));
    return memcmp(field_member(a, key), field_member(b, key), field_value_size(key));
}

/* Of two places in a list of entries: by key, and then by place. */
static int compare_places(const void *a, const void *b)
{
    ProtobufCMessage *const *first = *(ProtobufCMessage * *const *)a;
    ProtobufCMessage *const *second = *(ProtobufCMessage * *const *)b;
    const int order = compare_keys(*first, *second);
    return order != 0 ? order : (first > second) - (first < second);
}

static void keep_last_of_each_key(ProtobufCMessage **entries, size_t *count, arena *scratch)
{
    ProtobufCMessage ***places = arena_take(scratch, *count, sizeof *places);
    size_t kept = 0;
    if (places == NULL)
        return;
    for (size_t i = 0; i < *count; i++)
        places[i] = &entries[i];
    qsort(places, *count, sizeof *places, compare_places);
    for (size_t i = 0; i + 1 < *count; i++) {
        if (compare_keys(*places[i], *places[i + 1]) == 0)
            *places[i] = NULL;
    }
    for (size_t i = 0; i < *count; i++) {
        if (entries[i] != NULL)
            entries[kept++] = entries[i];
    }
    *count = kept;
}

static void drop_replaced_entries(ProtobufCMessage *message, arena *scratch)
{
    const ProtobufCMessageDescriptor *descriptor = message->descriptor;
    for (size_t index = 0; index < descriptor->n_fields; index++) {
        const ProtobufCFieldDescriptor *field = &descriptor->fields[index];

        if (field->type != PROTOBUF_C_TYPE_MESSAGE)
            continue;
        if (is_map(descriptor, field) && *field_length(message, field) > 1)
            keep_last_of_each_key(*(ProtobufCMessage ***)field_member(message, field), field_length(message, field),
                                  scratch);
        const field_values values = field_get(message, field);
        for (size_t i = 0; i < values.count; i++)
            drop_replaced_entries(*(ProtobufCMessage **)field_value(values, i), scratch);
    }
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

static ProtobufCMessage *unpack_scanned(arena *memory, const ProtobufCMessageDescriptor *descriptor, wire_reader whole,
                                        wire_repeats repeats, arena *scratch)
{
    if (repeats.messages) {
        uint8_t *merged = arena_take(scratch, 1, wire_size(whole) + (size_t)MESSAGE_MAX_DEPTH * WIRE_MAX_HEADER_BYTES);
        whole = (wire_reader){merged, merged != NULL ? write_merged(descriptor, whole, merged, scratch) : NULL};
        if (whole.end == NULL)
            return NULL;
    }
    ProtobufCAllocator allocator = {take, keep, memory};
    ProtobufCMessage *message = protobuf_c_message_unpack(descriptor, &allocator, wire_size(whole), whole.at);
    if (message != NULL && repeats.entries)
        drop_replaced_entries(message, scratch);
    return scratch->failed ? NULL : message;
}

void *message_unpack(arena *arena, const ProtobufCMessageDescriptor *descriptor, const void *bytes, size_t size,
                     mu_error *error)
{
    wire_reader whole = wire_open(bytes, size);
    wire_repeats repeats = {0};
    if (!scan(descriptor, whole, NULL, 1, &repeats, error))
        return NULL;
    size_t own_budget = arena->budget;
    size_t budget = own_budget != 0 ? own_budget : MESSAGE_MAX_DECODED_BYTES;
    struct arena scratch = {.budget = budget};
    arena->budget = own_budget != 0 ? own_budget : arena->used + budget;
    ProtobufCMessage *message = unpack_scanned(arena, descriptor, whole, repeats, &scratch);
    arena->budget = own_budget;
    if (message == NULL && (arena->failed || scratch.failed))
        mu_fail(error, MU_RESOURCE_EXHAUSTED,
                "the message needs more than the limit of %zu MiB to decode; send less at once", budget >> 20);
    else if (message == NULL)
        mu_invalid(error, NULL, NULL, "the bytes are not a %s message", descriptor->name);
    arena_clear(&scratch);
    return message;
}
