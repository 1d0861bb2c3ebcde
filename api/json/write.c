/* Writes straight to text. A jansson tree of a large frame would take many times longer to build than this to print. */
#include <stdio.h>

#include "api/json/base64.h"
#include "api/json/json.h"
#include "api/json/numbers.h"
#include "proto/support/field.h"
#include "proto/support/schema.h"
#include "proto/support/text.h"

static void put(api_buffer *out, char character)
{
    api_buffer_add(out, &character, 1);
}

static void write_escape(api_buffer *out, unsigned char byte)
{
    static const char SHORT[] = "\"\\\n\r\t";
    const char *found = strchr(SHORT, byte);
    char escape[8];

    if (found != NULL)
        snprintf(escape, sizeof escape, "\\%c", "\"\\nrt"[found - SHORT]);
    else
        snprintf(escape, sizeof escape, "\\u%04x", byte < 0x80 ? byte : 0xFFFDU);
    api_buffer_add_text(out, escape);
}

void api_json_write_string(api_buffer *out, const char *text)
{
    const size_t size = strlen(text);
    const unsigned char highest = text_is_utf8(text, size) ? 0xFF : 0x7F;
    size_t plain = 0;

    put(out, '"');
    for (size_t at = 0; at < size; at++) {
        const unsigned char byte = (unsigned char)text[at];

        if (byte >= ' ' && byte <= highest && byte != '"' && byte != '\\')
            continue;
        api_buffer_add(out, text + plain, at - plain);
        write_escape(out, byte);
        plain = at + 1;
    }
    api_buffer_add(out, text + plain, size - plain);
    put(out, '"');
}

static char *format_wide(char *out, bool is_signed, const void *value)
{
    *out++ = '"';
    out = is_signed ? api_format_signed(out, *(const int64_t *)value)
                    : api_format_unsigned(out, *(const uint64_t *)value);
    *out++ = '"';
    return out;
}

static char *format_number(char *out, ProtobufCType type, const void *value)
{
    switch (type) {
    case PROTOBUF_C_TYPE_FLOAT:
        return api_format_float(out, *(const float *)value);
    case PROTOBUF_C_TYPE_DOUBLE:
        return api_format_double(out, *(const double *)value);
    case PROTOBUF_C_TYPE_UINT32:
    case PROTOBUF_C_TYPE_FIXED32:
        return api_format_unsigned(out, *(const uint32_t *)value);
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
        return format_wide(out, false, value);
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_SINT64:
    case PROTOBUF_C_TYPE_SFIXED64:
        return format_wide(out, true, value);
    default:
        return api_format_signed(out, *(const int32_t *)value);
    }
}

static void write_number(api_buffer *out, ProtobufCType type, const void *value)
{
    char *end = api_buffer_reserve(out, API_NUMBER_SIZE);

    if (end != NULL)
        out->size += (size_t)(format_number(end, type, value) - end);
}

static void write_enum(api_buffer *out, const ProtobufCEnumDescriptor *descriptor, const void *value)
{
    const ProtobufCEnumValue *known = protobuf_c_enum_descriptor_get_value(descriptor, *(const int *)value);

    if (known != NULL)
        api_json_write_string(out, known->name);
    else
        write_number(out, PROTOBUF_C_TYPE_INT32, value);
}

static void write_value(api_buffer *out, const ProtobufCFieldDescriptor *field, const void *value)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE:
        api_json_write(out, *(const ProtobufCMessage *const *)value);
        break;
    case PROTOBUF_C_TYPE_STRING:
        api_json_write_string(out, *(char *const *)value != NULL ? *(char *const *)value : "");
        break;
    case PROTOBUF_C_TYPE_BYTES:
        put(out, '"');
        api_base64_write(out, *(const ProtobufCBinaryData *)value);
        put(out, '"');
        break;
    case PROTOBUF_C_TYPE_BOOL:
        api_buffer_add_text(out, *(const protobuf_c_boolean *)value ? "true" : "false");
        break;
    case PROTOBUF_C_TYPE_ENUM:
        write_enum(out, field->descriptor, value);
        break;
    default:
        write_number(out, field->type, value);
    }
}

static void write_entry(api_buffer *out, const ProtobufCMessage *entry)
{
    const ProtobufCFieldDescriptor *key = &entry->descriptor->fields[0];
    const ProtobufCFieldDescriptor *value = &entry->descriptor->fields[1];
    const bool quotes_itself = field_value_size(key) > sizeof(uint32_t);

    api_buffer_add_text(out, quotes_itself ? "" : "\"");
    write_value(out, key, field_member(entry, key));
    api_buffer_add_text(out, quotes_itself ? ":" : "\":");
    write_value(out, value, field_member(entry, value));
}

static void write_items(api_buffer *out, const ProtobufCFieldDescriptor *field, field_values values, bool map)
{
    put(out, map ? '{' : '[');
    for (size_t index = 0; index < values.count; index++) {
        if (index > 0)
            put(out, ',');
        if (map)
            write_entry(out, *(const ProtobufCMessage **)field_value(values, index));
        else
            write_value(out, field, field_value(values, index));
    }
    put(out, map ? '}' : ']');
}

static bool is_printed(const ProtobufCFieldDescriptor *field, field_values values)
{
    return values.count > 0 || field_is_repeated(field) ||
           (field->type == PROTOBUF_C_TYPE_STRING && !field_is_in_oneof(field));
}

void api_json_write(api_buffer *out, const ProtobufCMessage *message)
{
    const char *separator = "\"";

    put(out, '{');
    for (size_t index = 0; message != NULL && index < message->descriptor->n_fields; index++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[index];
        const schema_field *about = &schema_of(message->descriptor)->fields[index];
        const field_values values = field_get(message, field);

        if (!is_printed(field, values))
            continue;
        api_buffer_add_text(out, separator);
        api_buffer_add_text(out, about->json_name);
        api_buffer_add_text(out, "\":");
        if (field_is_repeated(field))
            write_items(out, field, values, about->map);
        else
            write_value(out, field, values.first);
        separator = ",\"";
    }
    put(out, '}');
}

char *api_json_print(const ProtobufCMessage *message)
{
    api_buffer out = {0};

    api_json_write(&out, message);
    if (api_buffer_text(&out) == NULL)
        api_buffer_free(&out);
    return out.data;
}
