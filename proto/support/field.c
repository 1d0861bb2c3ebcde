#include "proto/support/field.h"

#include <string.h>

#include "proto/support/text.h"

size_t field_value_size(const ProtobufCFieldDescriptor *field)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_SINT64:
    case PROTOBUF_C_TYPE_SFIXED64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
    case PROTOBUF_C_TYPE_DOUBLE:
        return sizeof(uint64_t);
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_MESSAGE:
        return sizeof(void *);
    case PROTOBUF_C_TYPE_BYTES:
        return sizeof(ProtobufCBinaryData);
    default:
        return sizeof(uint32_t);
    }
}

field_values field_get(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field)
{
    void *member = field_member(message, field);
    if (field_is_repeated(field))
        return (field_values){*(char **)member, *field_length(message, field), field_value_size(field)};
    bool pointer = field->type == PROTOBUF_C_TYPE_MESSAGE || field->type == PROTOBUF_C_TYPE_STRING;
    bool absent =
        (field_is_in_oneof(field) && *field_case(message, field) != field->id) || (pointer && *(void **)member == NULL);
    return (field_values){member, absent ? 0 : 1, 0};
}

bool field_is_set(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field)
{
    field_values values = field_get(message, field);
    if (values.count == 0 || field_is_repeated(field) || field_is_in_oneof(field))
        return values.count > 0;
    const void *value = values.first;
    switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE:
        return true;
    case PROTOBUF_C_TYPE_STRING:
        return !text_is_empty(*(char *const *)value);
    case PROTOBUF_C_TYPE_BYTES:
        return ((const ProtobufCBinaryData *)value)->len > 0;
    default:
        return field_number(field, value) != 0;
    }
}

double field_number(const ProtobufCFieldDescriptor *field, const void *value)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_FLOAT:
        return *(const float *)value;
    case PROTOBUF_C_TYPE_DOUBLE:
        return *(const double *)value;
    case PROTOBUF_C_TYPE_UINT32:
    case PROTOBUF_C_TYPE_FIXED32:
        return *(const uint32_t *)value;
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
        return (double)*(const uint64_t *)value;
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_SINT64:
    case PROTOBUF_C_TYPE_SFIXED64:
        return (double)*(const int64_t *)value;
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_BYTES:
    case PROTOBUF_C_TYPE_MESSAGE:
        return 0;
    default:
        return *(const int32_t *)value;
    }
}

bool field_same_key(const ProtobufCMessage *a, const ProtobufCMessage *b)
{
    const ProtobufCFieldDescriptor *key = &a->descriptor->fields[0];
    if (key->type == PROTOBUF_C_TYPE_STRING)
        return strcmp(*(char **)field_member(a, key), *(char **)field_member(b, key)) == 0;
    return memcmp(field_member(a, key), field_member(b, key), field_value_size(key)) == 0;
}
