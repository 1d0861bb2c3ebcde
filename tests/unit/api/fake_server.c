#include "tests/unit/api/fake_server.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <unistd.h>

bool fake_pause(int waited)
{
    usleep(500);
    return waited < 20000;
}

static void dispatch(void *context, api_call *call)
{
    fake_server *fake = context;

    pthread_mutex_lock(&fake->lock);
    fake->calls[fake->dispatched % FAKE_MAX_CALLS] = call;
    fake->dispatched++;
    pthread_mutex_unlock(&fake->lock);
}

static void observe(void *context, const api_call_report *report)
{
    fake_server *fake = context;

    fake->last_code = (int)report->code;
    fake->reports++;
}

static void stop(void *context)
{
    fake_server *fake = context;

    while (fake->taken < fake->dispatched)
        fake_reply(fake_take(fake));
    api_server_destroy(fake->server);
    free(fake);
}

fake_server *fake_start(api_server_options options)
{
    fake_server *fake = test_defer(stop, calloc(1, sizeof *fake));

    REQUIRE(fake != NULL);
    pthread_mutex_init(&fake->lock, NULL);
    if (options.grpc_address == NULL)
        options.http_address = "127.0.0.1:0";
    options.dispatch = dispatch;
    options.observe = observe;
    options.context = fake;
    fake->server = api_server_start(&options, NULL);
    REQUIRE(fake->server != NULL);
    fake->status = api_server_describe(fake->server);
    return fake;
}

static void destroy_tokens(void *tokens)
{
    api_tokens_destroy(tokens);
}

const api_policy *fake_policy_with_tokens(void)
{
    static const char TEXT[] = FULL_TOKEN "\n" READER_TOKEN " read-only\n" PLAYER_TOKEN " player arena 2\n";
    static api_policy policy;

    policy.tokens = test_defer(destroy_tokens, api_tokens_parse(TEXT, sizeof TEXT - 1, NULL));
    return &policy;
}

api_call *fake_take(fake_server *fake)
{
    AWAIT(fake->dispatched > fake->taken);
    return fake->calls[fake->taken++ % FAKE_MAX_CALLS];
}

static void count_left(void *fake, api_call *call)
{
    ((fake_server *)fake)->left += api_call_left(call);
}

static void count_drained(void *fake, api_call *call)
{
    (void)call;
    ((fake_server *)fake)->drained++;
}

static void count_received(void *fake, api_call *call, const ProtobufCMessage *request)
{
    ((fake_server *)fake)->received += request->descriptor == api_call_method(call)->request;
}

static void count_released(void *fake)
{
    ((fake_server *)fake)->released++;
}

void fake_listen(fake_server *fake, api_call *call)
{
    static const api_call_listener COUNTER = {count_left, count_drained, count_received, count_released};

    api_call_listen(call, &COUNTER, fake);
}

void fake_reply(api_call *call)
{
    api_call_reply(call, message_new(api_call_arena(call), api_call_method(call)->response));
}

static void release_payload(void *payload)
{
    api_payload_release(payload);
}

api_payload *fake_frames(uint32_t tick, size_t parts, size_t rows)
{
    api_payload *payload = test_defer(release_payload, api_payload_create());
    arena *memory = api_payload_arena(payload);

    for (uint32_t part = 0; part < parts; part++) {
        Pb__Frame *frame = PB_NEW(memory, Frame);

        frame->tick = tick;
        frame->part = part;
        frame->agents = PB_NEW(memory, AgentColumns);
        frame->agents->id = ARENA_NEW(memory, uint32_t, rows);
        frame->agents->n_id = rows;
        REQUIRE(api_payload_add(payload, &frame->base, tick));
    }
    return payload;
}

void http_hang_up(http_client *client)
{
    if (client->socket >= 0)
        close(client->socket);
    client->socket = -1;
}

static void free_client(void *context)
{
    http_client *client = context;

    http_hang_up(client);
    api_buffer_free(&client->heard);
    free(client);
}

http_client *http_connect(uint16_t port)
{
    const struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    const struct timeval patience = {.tv_sec = 10};
    http_client *client = test_defer(free_client, calloc(1, sizeof *client));

    REQUIRE(client != NULL);
    client->socket = socket(AF_INET, SOCK_STREAM, 0);
    setsockopt(client->socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    REQUIRE(connect(client->socket, (const struct sockaddr *)&address, sizeof address) == 0);
    return client;
}

void http_send(http_client *client, const void *data, size_t size)
{
    REQUIRE(send(client->socket, data, size, MSG_NOSIGNAL) == (ssize_t)size);
}

void http_ask_again(http_client *client, const char *line, const char *headers, const char *body)
{
    const char *text =
        arena_print(test_arena(), "%s HTTP/1.1\r\n%s%sContent-Length: %zu\r\n\r\n%s", line,
                    strstr(headers, "Host:") == NULL ? "Host: localhost\r\n" : "", headers, strlen(body), body);

    http_send(client, text, strlen(text));
}

http_client *http_ask(const fake_server *fake, const char *line, const char *headers, const char *body)
{
    http_client *client = http_connect(fake->status.http.port);

    http_ask_again(client, line, headers, body);
    return client;
}

static bool hear(http_client *client)
{
    enum {
        PIECE = 1 << 20
    };
    const ssize_t size = recv(client->socket, api_buffer_reserve(&client->heard, PIECE), PIECE, 0);

    REQUIRE(size >= 0);
    client->heard.size += (size_t)size;
    return size > 0;
}

static const char *consume(http_client *client, size_t end)
{
    char *text = arena_zeroed(test_arena(), end - client->consumed + 1, 1);

    memcpy(text, client->heard.data + client->consumed, end - client->consumed);
    client->consumed = end;
    return text;
}

const char *http_read_until(http_client *client, const char *end)
{
    const char *found = NULL;

    REQUIRE(api_buffer_text(&client->heard) != NULL);
    for (size_t from = client->consumed; end != NULL;) {
        found = memmem(client->heard.data + from, client->heard.size - from, end, strlen(end));
        if (found != NULL)
            return consume(client, (size_t)(found - client->heard.data) + strlen(end));
        from = client->heard.size - from > strlen(end) ? client->heard.size - strlen(end) : from;
        REQUIRE(hear(client));
    }
    while (hear(client))
        continue;
    return consume(client, client->heard.size);
}

const char *http_response(http_client *client)
{
    const char *head = http_read_until(client, "\r\n\r\n");
    const char *length = strstr(head, "Content-Length: ");
    const size_t end = client->consumed + (length != NULL ? strtoul(strchr(length, ' '), NULL, 10) : 0);

    while (client->heard.size < end)
        REQUIRE(hear(client));
    return arena_print(test_arena(), "%s%s", head, consume(client, end));
}
