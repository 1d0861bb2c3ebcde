#include <errno.h>
#include <stdlib.h>

#include "api/clock.h"
#include "api/descriptors.h"
#include "api/freeing.h"
#include "api/grpc/exchange.h"

enum {
    AWAITED_CALLS = 8,
    CHECK_MS = 100,
    STOPPING_CHECK_MS = 5,
    CONNECTION_CHECK_MS = 500,
    FEWEST_CALLS_PER_CONNECTION = 1024,
    SHORTEST_PING_INTERVAL_MS = 1000,
    METADATA_BYTES = 8 << 10,
    BURST_BYTES = 4 << 20,
    QUOTA_MARGIN_BYTES = 32 << 20 /* for the core's own records of connections and calls */
};

static grpc_event next_event(api_grpc *grpc, int timeout_ms)
{
    return grpc_completion_queue_next(
        grpc->queue, gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC), gpr_time_from_millis(timeout_ms, GPR_TIMESPAN)), NULL);
}

static void check_timeouts(api_grpc *grpc, api_stop_stage stage, double now)
{
    for (rpc_exchange *exchange = grpc->exchanges; exchange != NULL; exchange = exchange->next)
        rpc_check_timeouts(exchange, stage, now);
}

static grpc_server *create_core(const api_grpc *grpc)
{
    const api_limits *limits = &grpc->server->options.limits;
    grpc_arg arguments[] = {
        /* Otherwise a second server would silently share the port. */
        api_grpc_number(GRPC_ARG_ALLOW_REUSEPORT, 0),
        api_grpc_number(GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, limits->body_bytes),
        api_grpc_number(GRPC_ARG_MAX_METADATA_SIZE, METADATA_BYTES),
#ifdef GRPC_ARG_ABSOLUTE_MAX_METADATA_SIZE
        /* Newer cores refuse at random between the two limits. */
        api_grpc_number(GRPC_ARG_ABSOLUTE_MAX_METADATA_SIZE, METADATA_BYTES),
#endif
        /* Another node passes the calls of every token on over one connection, which no token's share may fill. */
        api_grpc_number(GRPC_ARG_MAX_CONCURRENT_STREAMS,
                        limits->calls > FEWEST_CALLS_PER_CONNECTION ? limits->calls : FEWEST_CALLS_PER_CONNECTION),
        /* The core would inflate a compressed message whole before looking at its size. */
        api_grpc_number(GRPC_COMPRESSION_CHANNEL_ENABLED_ALGORITHMS_BITSET, 1U << GRPC_COMPRESS_NONE),
        api_grpc_number(GRPC_ARG_MAX_CONNECTION_IDLE_MS, (size_t)limits->idle_seconds * 1000),
        api_grpc_number(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, (size_t)limits->request_seconds * 1000),
        api_grpc_number(GRPC_ARG_KEEPALIVE_TIME_MS, (size_t)limits->idle_seconds * 1000),
        api_grpc_number(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, (size_t)limits->request_seconds * 1000),
        api_grpc_number(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1),
        api_grpc_number(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0),
        api_grpc_number(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, SHORTEST_PING_INTERVAL_MS / 2),
        api_grpc_number(GRPC_ARG_ENABLE_CHANNELZ, 0),
        {.type = GRPC_ARG_POINTER,
         .key = (char *)GRPC_ARG_RESOURCE_QUOTA,
         .value.pointer = {grpc->quota, grpc_resource_quota_arg_vtable()}},
    };

    return grpc_server_create(&(grpc_channel_args){sizeof arguments / sizeof *arguments, arguments}, NULL);
}

static bool add_port(api_server *server, grpc_server *core, mu_error *error)
{
    grpc_ssl_pem_key_cert_pair pair = {server->certificate.key.data, server->certificate.chain.data};
    const bool tls = pair.cert_chain != NULL;
    grpc_server_credentials *credentials =
        tls ? grpc_ssl_server_credentials_create(NULL, &pair, 1, 0, NULL) : grpc_insecure_server_credentials_create();
    char address[API_URL_SIZE];

    api_address_format("", server->grpc_address.host, server->grpc_address.port, address);
    const int port = grpc_server_add_http2_port(core, address, credentials);
    grpc_server_credentials_release(credentials);
    if (port != 0 && server->grpc_address.port == 0)
        server->grpc_address.port = (uint16_t)port;
    if (port == 0 && tls)
        return api_certificate_refused(server->options.policy, "gRPC", error);
    return port != 0 || mu_fail(error, MU_UNAVAILABLE, "cannot listen for gRPC on %s", address);
}

static bool open_core(api_grpc *grpc, mu_error *error)
{
    rpc_core *core = calloc(1, sizeof *core);

    if (core == NULL)
        return error_out_of_memory(error);
    core->handle = create_core(grpc);
    grpc_server_register_completion_queue(core->handle, grpc->queue, NULL);
    if (!add_port(grpc->server, core->handle, error)) {
        grpc_server_destroy(core->handle);
        free(core);
        return false;
    }
    grpc_server_start(core->handle);
    grpc->core = core;
    return true;
}

/* The port is closed, and clients are told to make no more calls on their connections. Calls in progress go on. */
static void begin_closing_core(api_grpc *grpc)
{
    rpc_core *core = grpc->core;

    if (core == NULL)
        return;
    grpc->core = NULL;
    core->next = grpc->closing;
    grpc->closing = core;
    grpc_server_shutdown_and_notify(core->handle, grpc->queue, &core->shutdown);
}

static void destroy_core(api_grpc *grpc, rpc_core *core)
{
    rpc_core **link = &grpc->closing;

    while (*link != core)
        link = &(*link)->next;
    *link = core->next;
    grpc_server_destroy(core->handle);
    free(core);
}

static void complete(api_grpc *grpc, grpc_event event)
{
    const rpc_batch *batch = event.tag;

    if (batch->exchange == NULL)
        destroy_core(grpc, event.tag);
    else
        rpc_complete(event.tag, event.success != 0);
}

/* WORKAROUND: once accept() has failed, as it does without descriptors, gRPC 1.51 never calls it again, and says so
 * only in its log. Then a new core takes over the port. gRPC 1.80 tries again by itself. */
static void watch_core_log(void *context, api_log_level level, const char *line)
{
    api_grpc *grpc = context;
    const api_log *log = &grpc->server->options.log;

    if (strstr(line, "Failed accept4") != NULL && !grpc->server->stopping) {
        grpc->accept_failed = true;
        grpc->server->grpc_is_down = true;
        if (strstr(line, strerror(EMFILE)) != NULL)
            api_descriptors_note_shortage(log);
    }
    api_log_print(log, level, "%s", line);
}

/* It waits for descriptors, since until then the connections to the old core are all that clients can use. */
static void check_connections(api_grpc *grpc)
{
    const api_log *log = &grpc->server->options.log;
    mu_error error;

    if (!rpc_connection_limit_enforce(grpc))
        return;
    const bool has_just_failed = atomic_exchange(&grpc->accept_failed, false);
    if (has_just_failed)
        begin_closing_core(grpc);
    if (grpc->core != NULL)
        return;
    grpc->server->grpc_is_down = !open_core(grpc, &error);
    if (grpc->core != NULL)
        api_log_print(log, API_LOG_INFO, "the gRPC listener had stopped accepting, and is open again");
    else if (has_just_failed)
        api_log_print(log, API_LOG_WARNING, "%s; trying again", error.message);
}

/* The core's buffers come from malloc in small pieces, which it would keep. They go back once a burst is over. */
static void give_back_memory(api_grpc *grpc)
{
    const bool is_burst = grpc->received_bytes >= BURST_BYTES;

    if (grpc->has_had_burst && !is_burst)
        api_give_back_freed_memory();
    grpc->has_had_burst = is_burst;
    grpc->received_bytes = 0;
}

static void await_calls(api_grpc *grpc)
{
    while (grpc->core != NULL && grpc->awaited < AWAITED_CALLS) {
        if (!rpc_await_call(grpc))
            return;
    }
}

static void serve_until_stopping(api_grpc *grpc)
{
    double timeouts_checked = 0;
    double connections_checked = 0;

    while (!grpc->server->stopping) {
        await_calls(grpc);
        const grpc_event event = next_event(grpc, CHECK_MS);
        if (event.type == GRPC_OP_COMPLETE)
            complete(grpc, event);
        const double now = api_clock_seconds();
        if (now - timeouts_checked > CHECK_MS / 1000.0) {
            check_timeouts(grpc, API_SERVING, now);
            timeouts_checked = now;
        }
        if (now - connections_checked > CONNECTION_CHECK_MS / 1000.0) {
            check_connections(grpc);
            give_back_memory(grpc);
            connections_checked = now;
        }
    }
}

/* A core reports its shutdown only once every connection has closed, and an idle client may take its time. */
static void wind_down(api_grpc *grpc)
{
    const double began = api_clock_seconds();
    double last_call = began;

    begin_closing_core(grpc);
    while (grpc->closing != NULL || grpc->exchanges != NULL || grpc->awaited > 0) {
        const double now = api_clock_seconds();
        const api_stop_stage stage = api_stop_stage_after(now - began);

        check_timeouts(grpc, stage, now);
        last_call = grpc->exchanges != NULL ? now : last_call;
        if (stage == API_CLOSING || now - last_call > CHECK_MS / 2000.0) {
            for (const rpc_core *core = grpc->closing; core != NULL; core = core->next)
                grpc_server_cancel_all_calls(core->handle);
        }
        for (grpc_event event = next_event(grpc, STOPPING_CHECK_MS); event.type == GRPC_OP_COMPLETE;
             event = next_event(grpc, 0))
            complete(grpc, event);
    }
}

static void *serve(void *grpc)
{
    serve_until_stopping(grpc);
    wind_down(grpc);
    return NULL;
}

bool api_grpc_start(api_server *server, mu_error *error)
{
    if (!api_address_probe(&server->grpc_address, "gRPC", error))
        return false;
    api_grpc *grpc = server->grpc = calloc(1, sizeof *grpc);
    if (grpc == NULL)
        return error_out_of_memory(error);
    grpc->server = server;
    grpc->core_log = (api_log){watch_core_log, grpc};
    api_grpc_claim_log(&grpc->core_log);
    grpc_init();
    grpc->queue = grpc_completion_queue_create_for_next(NULL);
    /* The core holds a message until all of it has come, and past its quota ends calls to get memory back. */
    grpc->quota = grpc_resource_quota_create("muster");
    grpc_resource_quota_resize(grpc->quota, server->options.limits.buffered_bytes + QUOTA_MARGIN_BYTES);
    api_allowance_init(&grpc->builtin_streams, server->options.policy, RPC_MAX_BUILTIN_CALLS);
    api_allowance_init(&grpc->health_checks, server->options.policy, RPC_MAX_BUILTIN_CALLS);
    rpc_connection_limit_open(grpc);
    if (!open_core(grpc, error))
        return false;
    grpc->running = pthread_create(&grpc->thread, NULL, serve, grpc) == 0;
    if (grpc->running)
        pthread_setname_np(grpc->thread, "muster-grpc");
    else
        wind_down(grpc);
    return grpc->running || error_out_of_memory(error);
}

void api_grpc_stop(api_grpc *grpc)
{
    if (grpc == NULL)
        return;
    if (grpc->running)
        pthread_join(grpc->thread, NULL);
    rpc_connection_limit_close(grpc);
    grpc_completion_queue_shutdown(grpc->queue);
    while (next_event(grpc, CHECK_MS).type != GRPC_QUEUE_SHUTDOWN)
        continue;
    grpc_completion_queue_destroy(grpc->queue);
    grpc_resource_quota_unref(grpc->quota);
}

void api_grpc_destroy(api_grpc *grpc)
{
    if (grpc == NULL)
        return;
    grpc_shutdown_blocking();
    api_grpc_release_log(&grpc->core_log);
    free(grpc);
}
