/* What the transports cost by themselves, with a handler that does nothing. */
#include <jansson.h>
#include <stdlib.h>

#include "api/grpc/client.h"
#include "api/json/json.h"
#include "api/nng/publisher.h"
#include "api/server.h"
#include "muster/v1/frames.pb-c.h"
#include "muster/v1/methods.h"
#include "proto/support/message.h"
#include "tests/bench/bench.h"

enum {
    ROWS = 100000,
    ROUNDS = 5,
    CALLS = 2000,
    CHANNELS = 4096
};

static Pb__AgentColumns *make_columns(arena *memory)
{
    Pb__AgentColumns *columns = PB_NEW(memory, AgentColumns);
    unsigned seed = 1;

    columns->x = ARENA_NEW(memory, float, ROWS);
    columns->n_x = ROWS;
    for (size_t row = 0; row < ROWS; row++)
        columns->x[row] = (float)rand_r(&seed) / 2e6F;
    return columns;
}

static char *print_with_jansson(const Pb__AgentColumns *columns)
{
    json_t *list = json_array();

    for (size_t row = 0; row < columns->n_x; row++)
        json_array_append_new(list, json_real(columns->x[row]));
    char *text = json_dumps(list, JSON_COMPACT | JSON_REAL_PRECISION(9));
    json_decref(list);
    return text;
}

BENCH(json_columns)
{
    arena memory = {0};
    const Pb__AgentColumns *columns = make_columns(&memory);
    double own[ROUNDS];
    double peer[ROUNDS];

    for (size_t round = 0; round < ROUNDS; round++) {
        const double start = bench_cpu_seconds();
        free(api_json_print(&columns->base));
        own[round] = bench_cpu_seconds() - start;
        free(print_with_jansson(columns));
        peer[round] = bench_cpu_seconds() - start - own[round];
    }
    bench_figure(bench_median(own, ROUNDS) * 1e3, "ms", "a column of %d floats as JSON", ROWS);
    bench_at_least(bench_median(peer, ROUNDS) / bench_median(own, ROUNDS), 4, "x", "faster than through jansson");
    arena_clear(&memory);
}

static void answer_at_once(void *context, api_call *call)
{
    (void)context;
    api_call_reply(call, schema_of(api_call_method(call)->response)->defaults);
}

BENCH(grpc_round_trip)
{
    const schema_method *method = &schema_methods[METHOD_STEP_WORLD];
    static double seconds[CALLS];
    char address[API_URL_SIZE];
    arena memory = {0};
    mu_error error;
    api_server *server =
        api_server_start(&(api_server_options){.grpc_address = "127.0.0.1:0", .dispatch = answer_at_once}, &error);

    if (server == NULL)
        bench_fail(error.message);
    api_address_format("", "127.0.0.1", api_server_describe(server).grpc.port, address);
    api_client *client = api_client_open(&(api_client_options){.address = address}, &error);
    for (size_t call = 0; call < CALLS; call++) {
        const double start = bench_seconds();

        if (client == NULL ||
            !api_client_call(client, method, schema_of(method->request)->defaults, 0, &memory, &error))
            bench_fail(error.message);
        seconds[call] = bench_seconds() - start;
    }
    bench_figure(bench_median(seconds, CALLS) * 1e6, "us", "an empty gRPC call on loopback");
    api_client_close(client);
    api_server_destroy(server);
    arena_clear(&memory);
}

BENCH(websocket_channels)
{
    static api_channel *channels[CHANNELS];
    arena memory = {0};
    mu_error error;
    api_publisher *publisher =
        api_publisher_start(&(api_publisher_options){.websocket_address = "127.0.0.1:0"}, &error);
    const double start = bench_cpu_seconds();

    for (size_t index = 0; index < CHANNELS; index++) {
        channels[index] =
            publisher != NULL ? api_channel_open(publisher, arena_print(&memory, "w%zu", index), &error) : NULL;
        if (channels[index] == NULL)
            bench_fail(error.message);
    }
    const double opened = bench_cpu_seconds();
    for (size_t index = 0; index < CHANNELS; index++)
        api_channel_close(channels[index]);
    api_publisher_stop(publisher);
    bench_figure((opened - start) / CHANNELS * 1e6, "us", "opening one of %d worlds' WebSockets", CHANNELS);
    bench_figure((bench_cpu_seconds() - opened) / CHANNELS * 1e6, "us", "closing one");
    arena_clear(&memory);
}
