/* Reaches one field of a generated message through its descriptor, for code that walks any message. */
#ifndef PROTO_SUPPORT_FIELD_H
#define PROTO_SUPPORT_FIELD_H

#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>
#include <stddef.h>

static inline void *field_member(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field)
{
    return (char *)message + field->offset;
}

/* The length of a repeated field. */
static inline size_t *field_length(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field)
{
    return (size_t *)(void *)((char *)message + field->quantifier_offset);
}

/* Which member of its oneof is set, by field number. An `optional` field is alone in one. */
static inline uint32_t *field_case(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field)
{
    return (uint32_t *)(void *)((char *)message + field->quantifier_offset);
}

static inline bool field_is_repeated(const ProtobufCFieldDescriptor *field)
{
    return field->label == PROTOBUF_C_LABEL_REPEATED;
}

static inline bool field_is_in_oneof(const ProtobufCFieldDescriptor *field)
{
    return (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) != 0;
}

/* The bytes that one value takes in the struct or in a list. */
size_t field_value_size(const ProtobufCFieldDescriptor *field);

/* The values that a field holds: a list's items; none for an unset message or member of a oneof; else its one value. */
typedef struct field_values {
    char *first;
    size_t count;
    size_t stride;
} field_values;

field_values field_get(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field);

static inline void *field_value(field_values values, size_t index)
{
    return values.first + index * values.stride;
}

/* Whether the field would be written to the wire: it has presence and is set, or it is not zero or empty. */
bool field_is_set(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field);

/* A number, bool or enum value as a double; 0 for the other types. */
double field_number(const ProtobufCFieldDescriptor *field, const void *value);

/* Whether two entries of one map have the same key. */
bool field_same_key(const ProtobufCMessage *a, const ProtobufCMessage *b);

#endif
