/* Requests as REST gets them: a method's name on a line, then JSON, or a query if it starts with "?". */
#include "api/json/json.h"
#include "api/rest/routes.h"
#include "tests/fuzz/fuzz.h"

static ProtobufCMessage *read_query(const schema_method *method, char *query, arena *memory)
{
    ProtobufCMessage *request = message_new(memory, method->request);
    mu_error error;

    while (query != NULL) {
        char *value = strsep(&query, "&");
        const char *name = strsep(&value, "=");

        if (!api_json_set_parameter(request, name, value != NULL ? value : "", memory, &error))
            return NULL;
    }
    return request;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const schema_method *method = fuzz_take_method(&data, &size);
    const ProtobufCMessage *request = NULL;
    arena memory = {0};
    char *text = memcpy(arena_zeroed(&memory, size + 1, 1), data, size);
    mu_error error;

    if (method == NULL)
        rest_match_route("GET", text, &memory, &(rest_match){0}, &error);
    else if (text[0] == '?')
        request = read_query(method, text + 1, &memory);
    else
        request = api_json_read(method->request, data, size, &memory, &error);
    if (request != NULL)
        fuzz_apply_request(method, request, &memory);
    arena_clear(&memory);
    return 0;
}
