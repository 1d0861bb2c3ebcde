/* The hash and the weight of what a message means, whatever way it was written. */
#include <string.h>
#include <xxhash.h>

#include "proto/support/field.h"
#include "proto/support/message.h"
#include "proto/support/text.h"

static uint64_t combine(uint64_t hash, uint64_t value)
{
    return XXH3_64bits_withSeed(&value, sizeof value, hash);
}

static uint64_t hash_message(const void *message, bool exact);

static uint64_t hash_value(const ProtobufCFieldDescriptor *field, const void *value, bool exact)
{
    const ProtobufCBinaryData *bytes = value;
    const char *const *text = value;
    uint64_t bits = 0;
    switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE:
        return hash_message(*(void *const *)value, exact);
    case PROTOBUF_C_TYPE_STRING:
        return exact ? XXH3_64bits(*text, strlen(*text)) : text_hash_folded(*text);
    case PROTOBUF_C_TYPE_BYTES:
        return XXH3_64bits(bytes->data, bytes->len);
    default:
        if (field_number(field, value) != 0)
            memcpy(&bits, value, field_value_size(field));
        return bits;
    }
}

static bool has_meaning(const void *message, const ProtobufCFieldDescriptor *field, const schema_field *rule)
{
    return !rule->presentation && !rule->output && field_is_set(message, field);
}

static uint64_t hash_message(const void *message, bool exact)
{
    if (message == NULL)
        return 0;
    const ProtobufCMessageDescriptor *descriptor = ((const ProtobufCMessage *)message)->descriptor;
    const schema_field *rules = schema_of(descriptor)->fields;
    uint64_t hash = 1;
    for (unsigned i = 0; i < descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &descriptor->fields[i];
        if (exact ? !field_is_set(message, field) : !has_meaning(message, field, &rules[i]))
            continue;
        field_values values = field_get(message, field);
        uint64_t items = 0;
        for (size_t item = 0; item < values.count; item++) {
            uint64_t value = hash_value(field, field_value(values, item), exact);
            items = rules[i].map ? items + value : combine(items, value);
        }
        hash = combine(combine(hash, field->id), items);
    }
    return hash;
}

uint64_t message_hash(const void *message)
{
    return hash_message(message, false);
}

uint64_t message_hash_exactly(const void *message)
{
    return hash_message(message, true);
}

uint64_t message_weight(const void *message)
{
    enum {
        MESSAGE_BYTES = 96,
        VALUE_BYTES = 8
    };
    const ProtobufCMessageDescriptor *descriptor = ((const ProtobufCMessage *)message)->descriptor;
    const schema_field *rules = schema_of(descriptor)->fields;
    uint64_t weight = MESSAGE_BYTES;

    for (unsigned i = 0; i < descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &descriptor->fields[i];
        if (!has_meaning(message, field, &rules[i]))
            continue;
        field_values values = field_get(message, field);
        weight += VALUE_BYTES * values.count;
        for (size_t item = 0; field->type == PROTOBUF_C_TYPE_STRING && item < values.count; item++)
            weight += strlen(*(char **)field_value(values, item));
        for (size_t item = 0; field->type == PROTOBUF_C_TYPE_MESSAGE && item < values.count; item++)
            weight += message_weight(*(void **)field_value(values, item));
    }
    return weight;
}
