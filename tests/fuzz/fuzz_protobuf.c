/* Requests as gRPC gets them: a method's name on a line, then the wire format.
 *
 * Random bytes seldom make a message that passes the schema's rules, so most mutations work on the decoded request
 * instead: they set some field, however deep, to a value at the edge of its rule. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "proto/support/field.h"
#include "tests/fuzz/fuzz.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

typedef struct mutator {
    arena memory;
    unsigned seed;
} mutator;

static size_t below(mutator *self, size_t bound)
{
    return (size_t)rand_r(&self->seed) % bound;
}

static double pick_number(mutator *self, const schema_field *rule)
{
    const double choices[] = {
        0, 1, 2, 1e-30, 0.01, rule->min, rule->max, (double)below(self, 10), (double)below(self, 3200) / 100};

    return choices[below(self, sizeof choices / sizeof *choices)];
}

static void mutate_message(mutator *self, ProtobufCMessage *message);

static void mutate_value(mutator *self, const ProtobufCFieldDescriptor *field, const schema_field *rule, void *value)
{
    static char *const WORDS[] = {"a",    "b",           "soldier",       "archer", "attack", "move",
                                  "Unit", "Unit.Ranged", "Intent.Attack", "old",    "played"};
    const double number = pick_number(self, rule);

    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        if (*(void **)value == NULL)
            *(void **)value = message_new(&self->memory, field->descriptor);
        mutate_message(self, *(ProtobufCMessage **)value);
    } else if (field->type == PROTOBUF_C_TYPE_STRING) {
        *(char **)value = WORDS[below(self, sizeof WORDS / sizeof *WORDS)];
    } else if (field->type == PROTOBUF_C_TYPE_FLOAT) {
        *(float *)value = (float)number;
    } else if (field->type == PROTOBUF_C_TYPE_DOUBLE) {
        *(double *)value = number;
    } else if (field->type == PROTOBUF_C_TYPE_ENUM) {
        *(int *)value = (int)below(self, ((const ProtobufCEnumDescriptor *)field->descriptor)->n_values);
    } else if (field->type != PROTOBUF_C_TYPE_BYTES) {
        *(uint32_t *)value = (uint32_t)fmin(fabs(number), UINT32_MAX);
    }
}

/* One of a list's items, or a new one. */
static void *pick_item(mutator *self, ProtobufCMessage *message, const ProtobufCFieldDescriptor *field)
{
    const field_values old = field_get(message, field);

    if (old.count > 0 && below(self, 6) > 0)
        return field_value(old, below(self, old.count));
    char *items = arena_zeroed(&self->memory, old.count + 1, old.stride);
    if (old.count > 0)
        memcpy(items, old.first, old.count * old.stride);
    *(char **)field_member(message, field) = items;
    *field_length(message, field) = old.count + 1;
    return items + old.count * old.stride;
}

static void mutate_message(mutator *self, ProtobufCMessage *message)
{
    const ProtobufCMessageDescriptor *descriptor = message->descriptor;

    if (descriptor->n_fields == 0 || below(self, 16) == 0)
        return;
    const size_t index = below(self, descriptor->n_fields);
    const ProtobufCFieldDescriptor *field = &descriptor->fields[index];
    void *value = field_is_repeated(field) ? pick_item(self, message, field) : field_member(message, field);

    if (field_is_in_oneof(field) && *field_case(message, field) != field->id) {
        *field_case(message, field) = field->id;
        memset(value, 0, field_value_size(field));
    }
    mutate_value(self, field, &schema_of(descriptor)->fields[index], value);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    mutator self = {.seed = seed};
    const uint8_t *body = data;
    size_t body_size = size;
    const schema_method *method = below(&self, 4) > 0 ? fuzz_take_method(&body, &body_size) : NULL;
    ProtobufCMessage *request =
        method != NULL ? message_unpack(&self.memory, method->request, body, body_size, NULL) : NULL;
    const size_t head = size - body_size;

    if (request != NULL)
        mutate_message(&self, request);
    if (request != NULL && head + protobuf_c_message_get_packed_size(request) <= room)
        size = head + protobuf_c_message_pack(request, data + head);
    else
        size = LLVMFuzzerMutate(data, size, room);
    arena_clear(&self.memory);
    return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const schema_method *method = fuzz_take_method(&data, &size);
    arena memory = {0};
    const ProtobufCMessage *request =
        method != NULL ? message_unpack(&memory, method->request, data, size, NULL) : NULL;

    if (request != NULL)
        fuzz_apply_request(method, request, &memory);
    arena_clear(&memory);
    return 0;
}
