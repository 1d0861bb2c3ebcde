#include "api/grpc/client.h"
#include "tests/unit/api/fake_server.h"

static mu_error error;

static fake_server *start_server(api_server_options options)
{
    options.grpc_address = "127.0.0.1:0";
    return fake_start(options);
}

static void close_client(void *client)
{
    api_client_close(client);
}

static void close_stream(void *stream)
{
    api_client_stream_close(stream);
}

static api_client *connect_to(const fake_server *fake, api_client_options options)
{
    options.address = arena_print(test_arena(), "127.0.0.1:%u", fake->status.grpc.port);
    return test_defer(close_client, api_client_open(&options, NULL));
}

/* With no request, one that has nothing set is sent. */
static api_client_stream *ask(api_client *client, int method, const char *token, const void *request)
{
    api_client_stream *stream =
        test_defer(close_stream, api_client_start(client, &schema_methods[method], token, NULL));

    api_client_send(stream, request != NULL ? request : schema_of(schema_methods[method].request)->defaults);
    return stream;
}

static void *next_answer(api_client_stream *stream)
{
    ProtobufCMessage *answer = NULL;

    REQUIRE(api_client_receive(stream, 10000, test_arena(), &answer, &error) == API_RECEIVED_MESSAGE);
    return answer;
}

static mu_code outcome(api_client_stream *stream)
{
    ProtobufCMessage *answer = NULL;
    const api_received received = api_client_receive(stream, 10000, test_arena(), &answer, &error);

    REQUIRE(received == API_RECEIVED_END || received == API_RECEIVED_ERROR);
    return received == API_RECEIVED_END ? MU_OK : error.code;
}

TEST(a_call_carries_its_answer_or_its_error_with_the_field)
{
    fake_server *fake = start_server((api_server_options){0});
    api_client *client = connect_to(fake, (api_client_options){.forwarding = true});
    api_client_stream *stream = ask(client, METHOD_GET_WORLD, NULL, NULL);
    api_call *call = fake_take(fake);
    Pb__World *world = PB_NEW(api_call_arena(call), World);

    CHECK(api_call_forwarded(call));
    world->n_winners = 100000; /* large enough to be encoded by a worker */
    world->winners = ARENA_NEW(api_call_arena(call), uint32_t, world->n_winners);
    api_call_reply(call, &world->base);
    CHECK_EQUAL(((Pb__World *)next_answer(stream))->n_winners, 100000);
    CHECK_EQUAL(outcome(stream), MU_OK);

    stream = ask(client, METHOD_SPAWN_AGENTS, NULL, NULL);
    mu_invalid(&error, NULL, "spawn.count", "is \xC3\xA9");
    api_call_fail(fake_take(fake), &error);
    CHECK_EQUAL(outcome(stream), MU_INVALID_ARGUMENT);
    CHECK_TEXT(error.message, "spawn.count: is \xC3\xA9");
    CHECK_TEXT(error.field, "spawn.count");
}

TEST(a_deadline_or_a_cancellation_tells_the_handler)
{
    fake_server *fake = start_server((api_server_options){0});
    api_client *client = connect_to(fake, (api_client_options){0});
    api_client_stream *stream = ask(client, METHOD_WATCH_FRAMES, NULL, NULL);
    api_call *call = fake_take(fake);
    ProtobufCMessage *answer = NULL;

    fake_listen(fake, call);
    CHECK_EQUAL(api_client_receive(stream, 0, test_arena(), &answer, &error), API_RECEIVED_NOTHING);
    api_client_cancel(stream);
    AWAIT(fake->left == 1);
    api_stream_end(call);

    for (int timeout_ms = 20; fake->dispatched == 1; timeout_ms *= 2) {
        CHECK(api_client_call(client, &schema_methods[METHOD_GET_SERVER], &PB_DEFAULT(Empty)->base, timeout_ms,
                              test_arena(), &error) == NULL);
        REQUIRE(error.code == MU_DEADLINE_EXCEEDED);
    }
    call = fake_take(fake);
    AWAIT(api_call_left(call));
    fake_reply(call);
}

TEST(the_parts_of_a_payload_all_arrive_even_when_it_is_replaced)
{
    fake_server *fake = start_server((api_server_options){0});
    api_client_stream *stream = ask(connect_to(fake, (api_client_options){0}), METHOD_WATCH_FRAMES, NULL, NULL);
    api_call *call = fake_take(fake);

    api_stream_replace(call, fake_frames(1, 8, 500000));
    CHECK_EQUAL(((Pb__Frame *)next_answer(stream))->part, 0);
    api_stream_replace(call, fake_frames(2, 1, 0));
    api_stream_end(call);
    for (uint32_t part = 1; part < 8; part++)
        CHECK_EQUAL(((Pb__Frame *)next_answer(stream))->part, part);
    CHECK_EQUAL(((Pb__Frame *)next_answer(stream))->tick, 2);
    CHECK_EQUAL(outcome(stream), MU_OK);
}

static api_client_stream *upload(api_client *client, const char *second_chunk)
{
    Pb__ImportSnapshotRequest chunk = PB__IMPORT_SNAPSHOT_REQUEST__INIT;

    chunk.id = "copy";
    chunk.data = (ProtobufCBinaryData){3, (uint8_t *)"abc"};
    api_client_stream *stream = ask(client, METHOD_IMPORT_SNAPSHOT, NULL, &chunk);
    chunk.id = "";
    chunk.data = (ProtobufCBinaryData){strlen(second_chunk), (uint8_t *)second_chunk};
    api_client_send(stream, &chunk.base);
    api_client_finish_sending(stream);
    return stream;
}

TEST(an_upload_arrives_joined_up_to_its_limit)
{
    fake_server *fake = start_server((api_server_options){.limits.upload_bytes = 6});
    api_client *client = connect_to(fake, (api_client_options){0});

    upload(client, "def");
    api_call *call = fake_take(fake);
    const Pb__ImportSnapshotRequest *request = (void *)api_call_request(call);
    CHECK_TEXT(request->id, "copy");
    CHECK(request->data.len == 6 && memcmp(request->data.data, "abcdef", 6) == 0);
    fake_reply(call);
    CHECK_EQUAL(outcome(upload(client, "defg")), MU_RESOURCE_EXHAUSTED);
}

TEST(later_requests_wait_for_the_listener)
{
    fake_server *fake = start_server((api_server_options){0});
    api_client_stream *stream = ask(connect_to(fake, (api_client_options){0}), METHOD_FOLLOW, NULL, NULL);
    api_call *call = fake_take(fake);

    for (int count = 0; count < 3; count++)
        CHECK(api_client_send(stream, schema_of(schema_methods[METHOD_FOLLOW].request)->defaults));
    fake_listen(fake, call);
    AWAIT(fake->received == 3);
    api_stream_end(call);
    CHECK_EQUAL(outcome(stream), MU_OK);
}

TEST(a_request_is_refused_for_its_token_its_size_or_its_text)
{
    fake_server *fake =
        start_server((api_server_options){.policy = fake_policy_with_tokens(), .limits.body_bytes = 100});
    api_client *client = connect_to(fake, (api_client_options){.token = FULL_TOKEN});
    Pb__GetWorldRequest request = PB__GET_WORLD_REQUEST__INIT;

    CHECK_EQUAL(outcome(ask(client, METHOD_GET_SERVER, "", NULL)), MU_UNAUTHENTICATED);
    CHECK_EQUAL(outcome(ask(client, METHOD_STEP_WORLD, READER_TOKEN, NULL)), MU_PERMISSION_DENIED);
    CHECK_EQUAL(outcome(ask(client, METHOD_GET_WORLD, PLAYER_TOKEN, NULL)), MU_PERMISSION_DENIED);
    request.world = "\xFF";
    CHECK_EQUAL(outcome(ask(client, METHOD_GET_WORLD, NULL, &request)), MU_INVALID_ARGUMENT);
    request.world = arena_print(test_arena(), "%99s", "");
    CHECK_EQUAL(outcome(ask(client, METHOD_GET_WORLD, NULL, &request)), MU_RESOURCE_EXHAUSTED);
    CHECK_EQUAL(fake->dispatched, 0);
    request.world++;
    ask(client, METHOD_GET_WORLD, NULL, &request);
    fake_reply(fake_take(fake));
}

TEST(past_the_limit_the_quietest_connection_is_closed)
{
    fake_server *fake = start_server((api_server_options){.limits.connections = 1});
    http_client *silent = http_connect(fake->status.grpc.port);

    for (int waited = 0; waited < 40; waited++) /* The kernel's idle times are coarse. */
        fake_pause(waited);
    api_client_stream *stream = ask(connect_to(fake, (api_client_options){0}), METHOD_GET_SERVER, NULL, NULL);
    api_call *call = fake_take(fake);
    http_read_until(silent, NULL);
    fake_reply(call);
    CHECK(next_answer(stream) != NULL);
}

TEST(stopping_ends_a_grpc_stream_with_the_cause)
{
    fake_server *fake = start_server((api_server_options){0});
    api_client *client = connect_to(fake, (api_client_options){0});
    api_client_stream *stream = ask(client, METHOD_WATCH_EVENTS, NULL, NULL);
    api_call *call = fake_take(fake);

    api_server_stop(fake->server);
    CHECK_EQUAL(outcome(stream), MU_UNAVAILABLE);
    CHECK_CONTAINS(error.message, "stopping");
    CHECK(api_call_left(call));
    api_stream_end(call);
    CHECK_EQUAL(outcome(ask(client, METHOD_GET_SERVER, NULL, NULL)), MU_UNAVAILABLE);
}
