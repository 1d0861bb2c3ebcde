/* What reading a body and reading a URL's parameters share: finding a field by name, and converting one scalar. */
#ifndef API_JSON_VALUES_H
#define API_JSON_VALUES_H

#include <jansson.h>

#include "proto/support/field.h"
#include "proto/support/message.h"

/* Where one value goes. */
typedef struct api_json_slot {
    const ProtobufCFieldDescriptor *field;
    void *value;
    const mu_path *path;
    arena *memory;
    mu_error *error;
} api_json_slot;

/* By either spelling. NULL for an unknown name, with a suggestion in the error. */
const ProtobufCFieldDescriptor *api_json_find_field(const ProtobufCMessageDescriptor *descriptor, const char *name,
                                                    const mu_path *path, mu_error *error);

static inline const schema_field *api_json_about(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field)
{
    return &schema_of(message->descriptor)->fields[field - message->descriptor->fields];
}

/* Marks a field of a oneof as the one that is set, unless another already is. `path` is the message's. */
bool api_json_choose(ProtobufCMessage *message, const ProtobufCFieldDescriptor *field, const mu_path *path,
                     mu_error *error);

bool api_json_scalar_from_text(const api_json_slot *slot, const char *text);
bool api_json_scalar_from_json(const api_json_slot *slot, const json_t *json);

/* Fails with what the slot takes and what it was given. */
bool api_json_mismatch(const api_json_slot *slot, const char *wanted, const json_t *json);

#endif
