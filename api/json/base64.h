/* Bytes as JSON text: written in the standard alphabet with padding, read in either alphabet with or without. */
#ifndef API_JSON_BASE64_H
#define API_JSON_BASE64_H

#include <protobuf-c/protobuf-c.h>

#include "api/buffer.h"

void api_base64_write(api_buffer *out, ProtobufCBinaryData bytes);

/* `bytes->data` must have room for as many bytes as the text has characters. */
bool api_base64_read(const char *text, ProtobufCBinaryData *bytes);

#endif
