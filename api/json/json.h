/* Messages to and from JSON text, by their descriptors: the proto3 mapping, as docs/api.md describes it. */
#ifndef API_JSON_JSON_H
#define API_JSON_JSON_H

#include <protobuf-c/protobuf-c.h>

#include "api/buffer.h"
#include "proto/support/arena.h"
#include "proto/support/error.h"

enum {
    API_JSON_MAX_DEPTH = 64
};

/* Reads text in UTF-8, UTF-16 or UTF-32 into a new message in the arena; no text at all is `{}`. NULL on failure, with
 * the field's path or the line. Field rules are left to message_check. */
ProtobufCMessage *api_json_read(const ProtobufCMessageDescriptor *descriptor, const void *text, size_t size,
                                arena *memory, mu_error *error);

/* The same into a message that exists, using at most `budget` bytes for the parse tree and the message together. */
bool api_json_read_into(ProtobufCMessage *message, const void *text, size_t size, size_t budget, arena *memory,
                        mu_error *error);

/* Sets one field, or adds to a list, from a URL's parameter: `name` is dotted for a nested field, "camera.x". */
bool api_json_set_parameter(ProtobufCMessage *message, const char *name, const char *value, arena *memory,
                            mu_error *error);

/* Appends the message as one line, without a line end. */
void api_json_write(api_buffer *out, const ProtobufCMessage *message);

/* The same as a string for the caller to free; NULL without memory. */
char *api_json_print(const ProtobufCMessage *message);

/* Appends a quoted string, which is sound JSON whatever the bytes. */
void api_json_write_string(api_buffer *out, const char *text);

#endif
