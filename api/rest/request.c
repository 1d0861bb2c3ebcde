/* From an HTTP request to a call: who asks, for what, and with which fields. */
#include <stdlib.h>
#include <strings.h>

#include "api/access/checks.h"
#include "api/json/json.h"
#include "api/json/values.h"
#include "api/rest/openapi.h"
#include "api/rest/rest.h"

const char *rest_header(const rest_exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->connection->handle, MHD_HEADER_KIND, name);
}

/* A copy with its %XX escapes decoded; NULL if that would hold a NUL. */
static char *unescape(const char *text, arena *memory)
{
    char *copy = arena_copy(memory, text, strlen(text) + 1);

    return copy != NULL && MHD_http_unescape(copy) == strlen(copy) ? copy : NULL;
}

static bool check_browser(rest_exchange *exchange, mu_error *error)
{
    const api_policy *policy = exchange->call.server->options.policy;
    const char *host = rest_header(exchange, MHD_HTTP_HEADER_HOST);
    const char *origin = rest_header(exchange, MHD_HTTP_HEADER_ORIGIN);

    if (!api_check_browser(policy, &exchange->call.server->http_address, host, origin, 0, error))
        return false;
    exchange->origin = origin;
    return true;
}

static bool authenticate(rest_exchange *exchange, mu_error *error)
{
    const char *parameter = MHD_lookup_connection_value(exchange->connection->handle, MHD_GET_ARGUMENT_KIND, "token");
    char *token = parameter != NULL ? unescape(parameter, &exchange->call.memory) : NULL;

    /* A token has no spaces, so each was a plus sign that nobody escaped. */
    for (char *space = token != NULL ? strchr(token, ' ') : NULL; space != NULL; space = strchr(space, ' '))
        *space = '+';
    exchange->call.rights =
        api_authenticate(exchange->call.server->options.policy, rest_header(exchange, MHD_HTTP_HEADER_AUTHORIZATION),
                         token, &exchange->call.identity, error);
    return exchange->call.rights != NULL && rest_admit_connection(exchange->connection, exchange->call.rights, error);
}

static const api_route *find_page(const api_server_options *options, const char *path)
{
    if (strcmp(path, rest_openapi_route.path) == 0)
        return &rest_openapi_route;
    for (size_t index = 0; index < options->route_count && strncmp(path, "/v1/", 4) != 0; index++) {
        const char *pattern = options->routes[index].path;
        const size_t fixed = strcspn(pattern, "*");

        if (strncmp(pattern, path, fixed) == 0 && (pattern[fixed] == '*' || path[fixed] == '\0'))
            return &options->routes[index];
    }
    return NULL;
}

static bool admit_page(rest_exchange *exchange, mu_error *error)
{
    exchange->call.unreported = true;
    if (exchange->page->open)
        return rest_admit_connection(exchange->connection, NULL, error);
    if (!authenticate(exchange, error))
        return false;
    if (exchange->call.rights->role == API_PLAYER && exchange->page != &rest_openapi_route)
        return mu_fail(error, MU_PERMISSION_DENIED, "a player's token cannot read %.200s", exchange->path);
    if (exchange->call.rights->digest == NULL)
        return true;

    /* Only its world knows whether an issued token is still good. GetServer asks, and the page replaces its answer. */
    if (!rest_match_route(MHD_HTTP_METHOD_GET, "/v1/server", &exchange->call.memory, &exchange->match, error))
        return false;
    exchange->call.method = exchange->match.method;
    return api_call_admit(&exchange->call, error);
}

typedef struct collector {
    rest_exchange *exchange;
    rest_parameter **end;
    bool sound;
} collector;

static void collect(collector *parameters, const char *name, const char *value)
{
    rest_parameter *added =
        arena_copy(&parameters->exchange->call.memory, &(rest_parameter){name, value, NULL}, sizeof *added);

    parameters->sound = parameters->sound && added != NULL && name != NULL && value != NULL;
    if (parameters->sound) {
        *parameters->end = added;
        parameters->end = &added->next;
    }
}

static enum MHD_Result collect_argument(void *context, enum MHD_ValueKind kind, const char *name, const char *value)
{
    collector *parameters = context;
    arena *memory = &parameters->exchange->call.memory;

    (void)kind;
    if (name[0] != '\0' && strcmp(name, "token") != 0)
        collect(parameters, unescape(name, memory), unescape(value != NULL ? value : "", memory));
    return MHD_YES;
}

/* The value of the header, if the method's request has the field that it stands for; otherwise NULL. */
static const char *header_for(const rest_exchange *exchange, const char *header, const char *field)
{
    const char *value = rest_header(exchange, header);
    const ProtobufCMessageDescriptor *request = exchange->call.method->request;

    if (value == NULL || value[0] == '\0' || protobuf_c_message_descriptor_get_field_by_name(request, field) == NULL)
        return NULL;
    return value;
}

/* The zeros in front of the number: see API_TIMELINES. */
static size_t timeline_of(const char *event_id)
{
    const size_t zeros = strspn(event_id, "0");

    return event_id[zeros] == '\0' ? zeros - 1 : zeros;
}

/* Headers come after the query, so that a browser's Last-Event-ID overrides the `after` that it first asked with. */
static bool collect_parameters(rest_exchange *exchange, mu_error *error)
{
    arena *memory = &exchange->call.memory;
    const char *key = header_for(exchange, "Idempotency-Key", "request_id");
    const char *event_id = header_for(exchange, "Last-Event-ID", "after");
    collector parameters = {exchange, &exchange->parameters, true};

    MHD_get_connection_values(exchange->connection->handle, MHD_GET_ARGUMENT_KIND, collect_argument, &parameters);
    if (key != NULL)
        collect(&parameters, "request_id", arena_text(memory, key));
    if (event_id != NULL)
        collect(&parameters, "after", arena_text(memory, event_id + timeline_of(event_id)));
    if (header_for(exchange, "Last-Event-ID", "timeline") != NULL && timeline_of(event_id) > 0)
        collect(&parameters, "timeline", arena_print(memory, "%zu", timeline_of(event_id)));
    return parameters.sound || mu_fail(error, MU_INVALID_ARGUMENT, "the query must not hold %%00");
}

static size_t declared_length(const rest_exchange *exchange)
{
    const char *length = rest_header(exchange, MHD_HTTP_HEADER_CONTENT_LENGTH);

    return length != NULL ? strtoull(length, NULL, 10) : 0;
}

static bool check_declared_body(rest_exchange *exchange, mu_error *error)
{
    const char *coding = rest_header(exchange, MHD_HTTP_HEADER_CONTENT_ENCODING);

    if (coding != NULL && strcasecmp(coding, "identity") != 0) {
        exchange->status = MHD_HTTP_UNSUPPORTED_MEDIA_TYPE;
        return mu_fail(error, MU_INVALID_ARGUMENT, "send the body as it is, without Content-Encoding: %.40s", coding);
    }
    if (api_call_check_body_size(&exchange->call, declared_length(exchange), error))
        return true;
    exchange->status = MHD_HTTP_CONTENT_TOO_LARGE;
    return false;
}

static bool is_event_source(const rest_exchange *exchange)
{
    const schema_method *method = exchange->call.method;
    const char *accept = rest_header(exchange, MHD_HTTP_HEADER_ACCEPT);

    return method != NULL && method->server_streams && !method->client_streams && !method->raw && accept != NULL &&
           strcasecmp(accept, "text/event-stream") == 0;
}

static bool admit_method(rest_exchange *exchange, const char *verb, mu_error *error)
{
    api_call *call = &exchange->call;
    const bool matched = rest_match_route(verb, exchange->path, &call->memory, &exchange->match, error);

    call->method = exchange->match.method;
    call->event_source = is_event_source(exchange);
    call->accepts_gzip = api_gzip_is_accepted(rest_header(exchange, MHD_HTTP_HEADER_ACCEPT_ENCODING));
    exchange->resumes = rest_header(exchange, "Last-Event-ID") != NULL;
    if (!authenticate(exchange, error))
        return false;
    if (exchange->match.verbs[0] != '\0')
        exchange->status = MHD_HTTP_METHOD_NOT_ALLOWED;
    if (!matched || !check_declared_body(exchange, error) || !collect_parameters(exchange, error))
        return false;
    return api_call_admit(call, error) && api_call_expect_body(call, declared_length(exchange), error);
}

bool rest_examine(rest_exchange *exchange, const char *url, const char *verb, mu_error *error)
{
    const api_server_options *options = &exchange->call.server->options;

    if (!check_browser(exchange, error))
        return false;
    exchange->path = unescape(url, &exchange->call.memory);
    if (exchange->path == NULL || strcasestr(url, "%2F") != NULL)
        return mu_fail(error, MU_INVALID_ARGUMENT, "the path must not hold %%00 or %%2F");
    exchange->preflight = exchange->origin != NULL && strcmp(verb, MHD_HTTP_METHOD_OPTIONS) == 0;
    exchange->call.unreported = exchange->preflight;
    if (exchange->preflight)
        return true;
    /* libmicrohttpd leaves the body out of the answer to a HEAD. */
    exchange->head = strcmp(verb, MHD_HTTP_METHOD_HEAD) == 0;
    if (exchange->head)
        verb = MHD_HTTP_METHOD_GET;
    if (strcmp(verb, MHD_HTTP_METHOD_GET) == 0)
        exchange->page = find_page(options, exchange->path);
    return exchange->page != NULL ? admit_page(exchange, error) : admit_method(exchange, verb, error);
}

/* The request, or a new message in the field of it that the route names as its body. NULL without memory. */
static ProtobufCMessage *make_subject(api_call *call)
{
    const char *body = call->method->body;

    call->request = message_new(&call->memory, call->method->request);
    if (call->request == NULL || body == NULL || strcmp(body, "*") == 0 || api_is_upload(call->method))
        return call->request;
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(call->method->request, body);
    ProtobufCMessage **member = field_member(call->request, field);
    *member = message_new(&call->memory, field->descriptor);
    return *member;
}

static bool decode_body(rest_exchange *exchange, ProtobufCMessage *target, mu_error *error)
{
    api_call *call = &exchange->call;

    if (call->method->body == NULL || api_is_upload(call->method))
        return true;
    if (call->body.size == 0 || api_json_read_into(target, call->body.data, call->body.size,
                                                   call->server->options.limits.decode_bytes, &call->memory, error))
        return true;
    exchange->keeps_error_path = true;
    if (error->code == MU_RESOURCE_EXHAUSTED)
        exchange->status = MHD_HTTP_CONTENT_TOO_LARGE;
    return false;
}

/* The text that a dotted name leads to, or "". */
static const char *text_at(const ProtobufCMessage *message, const char *name)
{
    const size_t length = strcspn(name, ".");

    for (size_t index = 0; message != NULL && index < message->descriptor->n_fields; index++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[index];

        if (strncmp(field->name, name, length) != 0 || field->name[length] != '\0')
            continue;
        if (name[length] == '.')
            return text_at(*(ProtobufCMessage **)field_member(message, field), name + length + 1);
        return field->type == PROTOBUF_C_TYPE_STRING ? *(char **)field_member(message, field) : "";
    }
    return "";
}

static bool set_variable(api_call *call, const rest_parameter *variable, mu_error *error)
{
    const char *given = text_at(call->request, variable->name);

    if (given[0] != '\0' && strcmp(given, variable->value) != 0)
        return mu_invalid(error, NULL, variable->name, "is \"%.80s\" here but \"%.80s\" in the route; leave it out",
                          given, variable->value);
    return api_json_set_parameter(call->request, variable->name, variable->value, &call->memory, error);
}

bool rest_decode(api_call *call, mu_error *error)
{
    rest_exchange *exchange = (rest_exchange *)call;
    ProtobufCMessage *subject = make_subject(call);
    /* A GET has no body, so its query gives that message's fields. */
    ProtobufCMessage *queried = strcmp(call->method->verb, MHD_HTTP_METHOD_GET) == 0 ? subject : call->request;

    if (subject == NULL)
        return error_out_of_memory(error);
    if (!decode_body(exchange, subject, error))
        return false;
    for (const rest_parameter *each = exchange->parameters; each != NULL; each = each->next)
        if (!api_json_set_parameter(queried, each->name, each->value, &call->memory, error))
            return false;
    for (const rest_parameter *each = exchange->match.variables; each != NULL; each = each->next)
        if (!set_variable(call, each, error))
            return false;
    return true;
}
