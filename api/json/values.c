#include "api/json/values.h"

#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>

#include "api/json/base64.h"
#include "proto/support/text.h"

enum {
    LONGEST_WORD = 80,
    NAME_LIST_SIZE = 400
};

static void list_name(char list[NAME_LIST_SIZE], const char *name)
{
    const size_t used = strlen(list);

    snprintf(list + used, NAME_LIST_SIZE - used, "%s%s", used > 0 ? ", " : "", name);
}

static void refuse_unknown_field(const schema_message *schema, const char *name, const mu_path *path, mu_error *error)
{
    suggestion search = {.typed = name};
    char known[NAME_LIST_SIZE] = "";
    const char *shown = name[0] != '\0' ? name : "\"\"";

    for (size_t index = 0; index < schema->descriptor->n_fields; index++) {
        suggestion_offer(&search, schema->fields[index].json_name);
        if (!schema->fields[index].output)
            list_name(known, schema->fields[index].json_name);
    }
    if (search.best != NULL)
        mu_invalid(error, path, shown, "unknown field; did you mean \"%s\"?", search.best);
    else
        mu_invalid(error, path, shown, "unknown field; %s has %s", schema->descriptor->short_name,
                   known[0] != '\0' ? known : "no fields to set");
}

const ProtobufCFieldDescriptor *api_json_find_field(const ProtobufCMessageDescriptor *descriptor, const char *name,
                                                    const mu_path *path, mu_error *error)
{
    const schema_message *schema = schema_of(descriptor);

    for (size_t index = 0; index < descriptor->n_fields; index++) {
        const ProtobufCFieldDescriptor *field = &descriptor->fields[index];

        if (field->name[0] == name[0] &&
            (strcmp(schema->fields[index].json_name, name) == 0 || strcmp(field->name, name) == 0))
            return field;
    }
    refuse_unknown_field(schema, name, path, error);
    return NULL;
}

bool api_json_choose(ProtobufCMessage *message, const ProtobufCFieldDescriptor *field, const mu_path *path,
                     mu_error *error)
{
    if (!field_is_in_oneof(field))
        return true;
    uint32_t *chosen = field_case(message, field);
    if (*chosen != 0 && *chosen != field->id) {
        const ProtobufCFieldDescriptor *other = protobuf_c_message_descriptor_get_field(message->descriptor, *chosen);

        return mu_invalid(error, path, api_json_about(message, field)->json_name,
                          "cannot go with \"%s\"; give only one of them", api_json_about(message, other)->json_name);
    }
    *chosen = field->id;
    return true;
}

bool api_json_mismatch(const api_json_slot *slot, const char *wanted, const json_t *json)
{
    static const char *const KINDS[] = {
        [JSON_OBJECT] = "an object", [JSON_ARRAY] = "a list", [JSON_STRING] = "a string", [JSON_INTEGER] = "a number",
        [JSON_REAL] = "a number",    [JSON_TRUE] = "true",    [JSON_FALSE] = "false",     [JSON_NULL] = "null",
    };

    return mu_invalid(slot->error, slot->path, NULL, "%smust be %s, not %s", slot->path == NULL ? "the JSON " : "",
                      wanted, KINDS[json_typeof(json)]);
}

static bool is_real(ProtobufCType type)
{
    return type == PROTOBUF_C_TYPE_FLOAT || type == PROTOBUF_C_TYPE_DOUBLE;
}

static bool is_unsigned(ProtobufCType type)
{
    return type == PROTOBUF_C_TYPE_UINT32 || type == PROTOBUF_C_TYPE_FIXED32 || type == PROTOBUF_C_TYPE_UINT64 ||
           type == PROTOBUF_C_TYPE_FIXED64;
}

static uint64_t greatest_integer(const ProtobufCFieldDescriptor *field)
{
    const uint64_t all_bits = field_value_size(field) == sizeof(uint64_t) ? UINT64_MAX : UINT32_MAX;

    return is_unsigned(field->type) ? all_bits : all_bits >> 1;
}

static bool refuse_range(const api_json_slot *slot)
{
    const uint64_t greatest = greatest_integer(slot->field);

    return mu_invalid(slot->error, slot->path, NULL, "must be a whole number from %" PRId64 " to %" PRIu64,
                      is_unsigned(slot->field->type) ? 0 : -(int64_t)greatest - 1, greatest);
}

static bool set_integer(const api_json_slot *slot, bool negative, uint64_t magnitude)
{
    const uint64_t greatest = greatest_integer(slot->field);
    const uint64_t most_negative = is_unsigned(slot->field->type) ? 0 : greatest + 1;
    const uint64_t bits = negative ? 0 - magnitude : magnitude;

    if (magnitude > (negative ? most_negative : greatest))
        return refuse_range(slot);
    if (field_value_size(slot->field) == sizeof(uint64_t))
        *(uint64_t *)slot->value = bits;
    else
        *(uint32_t *)slot->value = (uint32_t)bits;
    return true;
}

static bool set_real(const api_json_slot *slot, double number)
{
    /* Halfway from the greatest float to the next power of two: anything less rounds to a finite float. */
    static const double FLOAT_OVERFLOW = 0x1.ffffffp127;
    static const double EXACT_INTEGERS = 0x1p53;

    if (!isfinite(number) || (slot->field->type == PROTOBUF_C_TYPE_FLOAT && fabs(number) >= FLOAT_OVERFLOW))
        return mu_invalid(slot->error, slot->path, NULL, "is too large; it must be a finite number");
    /* Adding zero drops the sign of a negative zero, as the wire format does, so that both transports agree. */
    if (slot->field->type == PROTOBUF_C_TYPE_FLOAT)
        *(float *)slot->value = (float)number + 0.0F;
    else if (slot->field->type == PROTOBUF_C_TYPE_DOUBLE)
        *(double *)slot->value = number + 0.0;
    else if (fabs(number) >= EXACT_INTEGERS && field_value_size(slot->field) == sizeof(uint64_t))
        return mu_invalid(slot->error, slot->path, NULL, "is too large to be exact in this form; write all its digits");
    else if (fabs(number) >= EXACT_INTEGERS || number != floor(number))
        return refuse_range(slot);
    else
        return set_integer(slot, number < 0, (uint64_t)fabs(number));
    return true;
}

static bool parse_real(const char *word, double *number)
{
    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
    char *end = NULL;

    if (plain == (locale_t)0)
        return false;
    *number = strtod_l(word, &end, plain);
    freelocale(plain);
    return end != word && *end == '\0' && word[strspn(word, "0123456789+-.eE")] == '\0';
}

static bool number_from_word(const api_json_slot *slot, const char *word)
{
    const char *digits = word + (word[0] == '-' || word[0] == '+');
    double number = 0;

    if (!is_real(slot->field->type) && digits[0] != '\0' && digits[strspn(digits, "0123456789")] == '\0') {
        errno = 0;
        const uint64_t magnitude = strtoull(digits, NULL, 10);
        return errno == 0 ? set_integer(slot, word[0] == '-', magnitude) : refuse_range(slot);
    }
    if (!parse_real(word, &number))
        return mu_invalid(slot->error, slot->path, NULL, "\"%s\" is not a finite number; write one like %s", word,
                          is_real(slot->field->type) ? "1234.5" : "1234");
    return set_real(slot, number);
}

/* "ROUND_ROBIN" is also "roundRobin" and "round-robin". */
static bool same_words(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, "_- ");
        b += strspn(b, "_- ");
        if (*a == '\0' || text_lower(*a) != text_lower(*b))
            return *a == *b;
    }
}

static bool enum_from_word(const api_json_slot *slot, const char *word)
{
    const ProtobufCEnumDescriptor *descriptor = slot->field->descriptor;
    const bool numeric = word[0] != '\0' && word[strspn(word, "0123456789")] == '\0';
    suggestion search = {.typed = word};
    char known[NAME_LIST_SIZE] = "";

    for (const ProtobufCEnumValue *each = descriptor->values; each < descriptor->values + descriptor->n_values; each++)
        if (numeric ? strtol(word, NULL, 10) == each->value : same_words(word, each->name)) {
            *(int *)slot->value = each->value;
            return true;
        }
    for (size_t index = 1; index < descriptor->n_values; index++) {
        suggestion_offer(&search, descriptor->values[index].name);
        list_name(known, descriptor->values[index].name);
    }
    if (search.best != NULL)
        return mu_invalid(slot->error, slot->path, NULL, "unknown value \"%s\"; did you mean \"%s\"?", word,
                          search.best);
    return mu_invalid(slot->error, slot->path, NULL, "unknown value \"%s\"; use one of %s", word, known);
}

static bool bool_from_word(const api_json_slot *slot, const char *word)
{
    const bool yes = text_compare_folded(word, "true") == 0 || strcmp(word, "1") == 0;

    *(protobuf_c_boolean *)slot->value = yes;
    return yes || text_compare_folded(word, "false") == 0 || strcmp(word, "0") == 0 ||
           mu_invalid(slot->error, slot->path, NULL, "must be true or false, not \"%s\"", word);
}

static bool bytes_from_text(const api_json_slot *slot, const char *text)
{
    ProtobufCBinaryData *bytes = slot->value;

    bytes->data = arena_take(slot->memory, strlen(text), 1);
    if (bytes->data == NULL)
        return error_out_of_memory(slot->error);
    return api_base64_read(text, bytes) || mu_invalid(slot->error, slot->path, NULL, "must be bytes in base64");
}

bool api_json_scalar_from_text(const api_json_slot *slot, const char *text)
{
    char word[LONGEST_WORD + 1];

    if (slot->field->type == PROTOBUF_C_TYPE_STRING) {
        *(char **)slot->value = arena_text(slot->memory, text);
        return !slot->memory->failed || error_out_of_memory(slot->error);
    }
    if (slot->field->type == PROTOBUF_C_TYPE_BYTES)
        return bytes_from_text(slot, text);

    text += strspn(text, " \t");
    size_t length = strlen(text);
    while (length > 0 && (text[length - 1] == ' ' || text[length - 1] == '\t'))
        length--;
    if (length > LONGEST_WORD)
        return mu_invalid(slot->error, slot->path, NULL, "is longer than the limit of %d characters", LONGEST_WORD);
    memcpy(word, text, length);
    word[length] = '\0';
    if (slot->field->type == PROTOBUF_C_TYPE_ENUM)
        return enum_from_word(slot, word);
    return slot->field->type == PROTOBUF_C_TYPE_BOOL ? bool_from_word(slot, word) : number_from_word(slot, word);
}

static bool enum_from_json(const api_json_slot *slot, const json_t *json)
{
    char word[LONGEST_WORD];

    if (!json_is_number(json))
        return api_json_mismatch(slot, "a name in quotes", json);
    snprintf(word, sizeof word, "%.17g", json_number_value(json));
    return enum_from_word(slot, word);
}

static bool number_from_json(const api_json_slot *slot, const json_t *json)
{
    if (!json_is_number(json))
        return api_json_mismatch(slot, "a number", json);
    if (json_is_real(json) || is_real(slot->field->type))
        return set_real(slot, json_number_value(json));
    const int64_t whole = json_integer_value(json);
    return set_integer(slot, whole < 0, whole < 0 ? 0 - (uint64_t)whole : (uint64_t)whole);
}

bool api_json_scalar_from_json(const api_json_slot *slot, const json_t *json)
{
    if (json_is_string(json) && strlen(json_string_value(json)) != json_string_length(json))
        return mu_invalid(slot->error, slot->path, NULL, "must not hold the character \\u0000");
    if (json_is_string(json))
        return api_json_scalar_from_text(slot, json_string_value(json));
    switch (slot->field->type) {
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_BYTES:
        return api_json_mismatch(slot, "a string in quotes", json);
    case PROTOBUF_C_TYPE_BOOL:
        *(protobuf_c_boolean *)slot->value = json_is_true(json);
        return json_is_boolean(json) || api_json_mismatch(slot, "true or false", json);
    case PROTOBUF_C_TYPE_ENUM:
        return enum_from_json(slot, json);
    default:
        return number_from_json(slot, json);
    }
}
