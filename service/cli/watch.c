/* muster watch: prints a stream as JSON lines. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "api/grpc/client.h"
#include "api/json/json.h"
#include "api/nng/subscriber.h"
#include "muster/v1/events.pb-c.h"
#include "muster/v1/frames.pb-c.h"
#include "muster/v1/methods.h"
#include "proto/support/message.h"
#include "service/cli/commands.h"
#include "sim/core/list.h"

enum {
    TOPIC,
    COUNT,
    TOKEN,
    AUTHORITY,
};

static const option OPTIONS[] = {
    [TOPIC] = {"topic", OPTION_TEXT, "TOPIC", "Only topics that start so (stats/), or just this one (frame/alpha)"},
    [COUNT] = {"count", OPTION_NUMBER, "N", "Stop after this many messages", .min = 1},
    [TOKEN] = {"token", OPTION_TEXT, "TOKEN", "The token to present", .from_environment = true},
    [AUTHORITY] = {"tls-ca", OPTION_TEXT, "FILE", "PEM certificates to trust, in place of the system's"},
};

enum {
    WAIT_MS = 60000
};

typedef struct stream_kind {
    const char *prefix; /* of its topics */
    int method;         /* that streams the same messages on gRPC */
} stream_kind;

static const stream_kind KINDS[] = {{"frame/", METHOD_WATCH_FRAMES}, {"events/", METHOD_WATCH_EVENTS}};

static const stream_kind *kind_of(const char *topic)
{
    for (size_t i = 0; topic != NULL && i < COUNT_OF(KINDS); i++) {
        if (strncmp(topic, KINDS[i].prefix, strlen(KINDS[i].prefix)) == 0)
            return &KINDS[i];
    }
    return NULL;
}

static bool can_match(const char *topic)
{
    static const char *const PREFIXES[] = {"frame/", "events/", "stats/"};

    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++) {
        if (strncmp(topic, PREFIXES[i], strnlen(topic, strlen(PREFIXES[i]))) == 0)
            return true;
    }
    return false;
}

/* The line is the message's own JSON object, with "topic" as its first member. */
static bool print_line(const char *topic, const char *object, size_t size, mu_error *error)
{
    api_buffer line = {0};

    if (object == NULL)
        return error_out_of_memory(error);
    if (size <= strlen("{}") || object[0] != '{')
        return mu_fail(error, MU_INVALID_ARGUMENT, "the message on topic %s is not one of Muster's", topic);
    api_buffer_add_text(&line, "{\"topic\":");
    api_json_write_string(&line, topic);
    api_buffer_add_text(&line, ",");
    api_buffer_add(&line, object + 1, size - 1 - (object[size - 1] == '\n'));
    const bool written = api_buffer_text(&line) != NULL && puts(line.data) >= 0 && fflush(stdout) == 0;
    if (!written)
        mu_fail(error, errno == EPIPE ? MU_CANCELLED : MU_UNAVAILABLE, "cannot write the output: %s", strerror(errno));
    api_buffer_free(&line);
    return written;
}

static bool print_message(const char *topic, const ProtobufCMessage *message, mu_error *error)
{
    char *text = api_json_print(message);
    const bool printed = print_line(topic, text, text != NULL ? strlen(text) : 0, error);

    free(text);
    return printed;
}

static bool print_publication(const api_publication *heard, mu_error *error)
{
    const stream_kind *kind = kind_of(heard->topic);
    arena memory = {.budget = SIZE_MAX};

    if (kind == NULL)
        return print_line(heard->topic, (const char *)heard->data, heard->size, error);
    const ProtobufCMessage *message =
        message_unpack(&memory, schema_methods[kind->method].response, heard->data, heard->size, error);
    const bool printed = message != NULL && print_message(heard->topic, message, error);
    arena_clear(&memory);
    return printed;
}

static uint64_t wanted_count(const arguments *given)
{
    return given->options[COUNT].given ? given->options[COUNT].number : UINT64_MAX;
}

static bool watch_nng(const arguments *given, arena *memory, mu_error *error)
{
    const char *topic = given->options[TOPIC].text;
    const char *slash = topic != NULL ? strchr(topic, '/') : NULL;
    const bool names_world = slash != NULL && slash[1] != '\0' && strchr(slash, ' ') == NULL;
    api_subscriber *subscriber =
        api_subscriber_open(&(api_subscriber_options){.url = given->operands[0],
                                                      .prefix = names_world ? arena_print(memory, "%s ", topic) : topic,
                                                      .token = given->options[TOKEN].text,
                                                      .authority_path = given->options[AUTHORITY].text},
                            error);
    bool going = subscriber != NULL;
    api_publication heard;

    for (uint64_t left = wanted_count(given); going && left > 0;) {
        if (api_subscriber_receive(subscriber, WAIT_MS, &heard, error)) {
            going = print_publication(&heard, error);
            left--;
        } else {
            going = error->code == MU_DEADLINE_EXCEEDED;
        }
    }
    if (subscriber != NULL)
        api_subscriber_close(subscriber);
    return going;
}

static bool print_answers(const arguments *given, api_client_stream *stream, mu_error *error)
{
    api_received received = API_RECEIVED_MESSAGE;

    for (uint64_t left = wanted_count(given); received == API_RECEIVED_MESSAGE && left > 0; left--) {
        arena memory = {0};
        ProtobufCMessage *answer = NULL;

        received = api_client_receive(stream, -1, &memory, &answer, error);
        if (received == API_RECEIVED_MESSAGE && !print_message(given->options[TOPIC].text, answer, error))
            received = API_RECEIVED_ERROR;
        arena_clear(&memory);
    }
    return received != API_RECEIVED_ERROR;
}

static bool watch_grpc(const arguments *given, const stream_kind *kind, arena *memory, mu_error *error)
{
    const char *url = given->operands[0];
    const schema_method *method = &schema_methods[kind->method];
    ProtobufCMessage *request = message_new(memory, method->request);

    if (request == NULL)
        return error_out_of_memory(error);
    if (!api_json_set_parameter(request, "world", given->options[TOPIC].text + strlen(kind->prefix), memory, error))
        return false;
    api_client *client = command_dial(url, given->options[TOKEN].text, given->options[AUTHORITY].text, error);
    if (client == NULL)
        return false;
    api_client_stream *stream = api_client_start(client, method, NULL, error);
    bool watched = false;
    if (stream != NULL) {
        api_client_send(stream, request);
        watched = print_answers(given, stream, error);
        api_client_stream_close(stream);
    }
    api_client_close(client);
    return watched;
}

static int watch(const arguments *given)
{
    const char *url = given->operands[0];
    const bool on_grpc = strncmp(url, "grpc", strlen("grpc")) == 0;
    const stream_kind *kind = kind_of(given->options[TOPIC].text);
    arena memory = {0};
    mu_error error;

    if (strstr(url, "://") == NULL || strncmp(url, "http", strlen("http")) == 0)
        return command_misused(given, "URL must be one of a World's `streams`, such as tcp://127.0.0.1:5555, or "
                                      "grpc://HOST:PORT. For server-sent events use `curl -N`");
    if (on_grpc && kind == NULL)
        return command_misused(given, "on gRPC it needs --topic frame/WORLD or --topic events/WORLD");
    if (given->options[TOPIC].given && !can_match(given->options[TOPIC].text))
        return command_misused(given, "no topic starts with \"%s\"; they are frame/WORLD, events/WORLD and stats/WORLD",
                               given->options[TOPIC].text);
    const bool watched = on_grpc ? watch_grpc(given, kind, &memory, &error) : watch_nng(given, &memory, &error);
    arena_clear(&memory);
    if (watched || (error.code == MU_CANCELLED && ferror(stdout))) {
        clearerr(stdout); /* `muster watch URL | head` has done what was asked. */
        return EXIT_SUCCESS;
    }
    return command_failed(given, &error);
}

const command WATCH_COMMAND = {
    .name = "watch",
    .summary = "Print a stream of frames, events and statistics as JSON lines.",
    .operands = "URL",
    .min_operands = 1,
    .max_operands = 1,
    .options = OPTIONS,
    .option_count = COUNT_OF(OPTIONS),
    .notes = "URL is one of:\n"
             "  tcp://127.0.0.1:5555              every world, on the shared NNG socket\n"
             "  ws://127.0.0.1:5556/worlds/WORLD  one world, on its own\n"
             "  grpc://127.0.0.1:50051            with --topic frame/WORLD or events/WORLD; takes a player's token\n"
             "With TLS these are tls+tcp://, wss:// and grpcs://.",
    .run = watch,
};
