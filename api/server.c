#include "api/server.h"

#include <stdlib.h>
#include <unistd.h>

#include "api/call/transport.h"
#include "api/clock.h"
#include "api/descriptors.h"
#include "api/grpc/listener.h"
#include "api/rest/listener.h"

enum {
    MEBIBYTE = 1 << 20,
    SMALLEST_PART_BYTES = 16 * MEBIBYTE,
    FEWEST_WORKERS = 2,
    MOST_WORKERS = 4,
    WORKERS_STOP_SECONDS = 30
};

static size_t size_or(size_t given, size_t fallback)
{
    return given != 0 ? given : fallback;
}

static uint32_t count_or(uint32_t given, uint32_t fallback)
{
    return given != 0 ? given : fallback;
}

static size_t at_most(size_t size, size_t most)
{
    return size < most ? size : most;
}

size_t api_part_of_memory(size_t memory_bytes)
{
    return memory_bytes / 4 > SMALLEST_PART_BYTES ? memory_bytes / 4 : SMALLEST_PART_BYTES;
}

static void fit_to_memory(api_limits *limits)
{
    const size_t part = api_part_of_memory(limits->memory_bytes);

    limits->decode_bytes = at_most(limits->decode_bytes, part);
    limits->buffered_bytes = at_most(limits->buffered_bytes, part);
    limits->upload_bytes = at_most(limits->upload_bytes, part);
    limits->body_bytes = at_most(limits->body_bytes, part / 2);
}

static void fill_limits(api_limits *limits)
{
    limits->body_bytes = size_or(limits->body_bytes, (size_t)32 * MEBIBYTE);
    limits->decode_bytes = size_or(limits->decode_bytes, (size_t)256 * MEBIBYTE);
    limits->upload_bytes = size_or(limits->upload_bytes, (size_t)512 * MEBIBYTE);
    limits->buffered_bytes = size_or(limits->buffered_bytes, limits->upload_bytes + (size_t)256 * MEBIBYTE);
    limits->connections = count_or(limits->connections, 1024);
    limits->streams = count_or(limits->streams, 512);
    limits->calls = count_or(limits->calls, 8192);
    limits->idle_seconds = count_or(limits->idle_seconds, API_DEFAULT_IDLE_SECONDS);
    limits->request_seconds = count_or(limits->request_seconds, 30);
    if (limits->memory_bytes != 0)
        fit_to_memory(limits);
}

static void init_allowances(api_server *server)
{
    const api_policy *policy = server->options.policy;
    const api_limits *limits = &server->options.limits;

    api_allowance_init(&server->calls, policy, limits->calls);
    api_allowance_init(&server->streams, policy, limits->streams);
    api_allowance_init(&server->large_transfers, policy, limits->buffered_bytes);
    api_allowance_init(&server->small_transfers, policy, api_part_of_memory(limits->buffered_bytes));
}

static bool start_workers(api_server *server, mu_error *error)
{
    const size_t count = sysconf(_SC_NPROCESSORS_ONLN) > FEWEST_WORKERS ? MOST_WORKERS : FEWEST_WORKERS;

    server->workers = api_workers_start("muster-encode", count);
    server->decoder = api_workers_start("muster-decode", 1);
    server->large_decoder = api_workers_start("muster-decode", 1);
    if (server->workers == NULL || server->decoder == NULL || server->large_decoder == NULL)
        return error_out_of_memory(error);
    return true;
}

static bool start_listeners(api_server *server, mu_error *error)
{
    const api_server_options *options = &server->options;

    if (options->http_address != NULL &&
        !(api_address_parse(options->http_address, &server->http_address, error) && api_rest_start(server, error)))
        return false;
    return options->grpc_address == NULL ||
           (api_address_parse(options->grpc_address, &server->grpc_address, error) && api_grpc_start(server, error));
}

api_server *api_server_start(const api_server_options *options, mu_error *error)
{
    static const api_policy OPEN = {0};
    api_server *server = calloc(1, sizeof *server);

    if (server == NULL) {
        error_out_of_memory(error);
        return NULL;
    }
    server->options = *options;
    if (options->policy == NULL)
        server->options.policy = &OPEN;
    fill_limits(&server->options.limits);
    init_allowances(server);
    pthread_rwlock_init(&server->dispatching, NULL);
    if (api_certificate_load(&server->certificate, server->options.policy, error) && start_workers(server, error) &&
        start_listeners(server, error))
        return server;
    api_server_destroy(server);
    return NULL;
}

void api_server_set_ready(api_server *server, bool ready)
{
    server->ready = ready;
}

const char *api_server_why_not_ready(const api_server *server)
{
    if (api_descriptors_are_short(&server->options.log))
        return "out of file descriptors\n";
    return server->grpc_is_down ? "the gRPC listener is down\n" : NULL;
}

size_t api_server_most_descriptors(const api_server *server)
{
    const size_t connections = server->options.limits.connections;
    /* With TLS, libmicrohttpd puts a pair of sockets behind each WebSocket. */
    const size_t paired = server->certificate.chain.data != NULL ? 2 * (size_t)server->options.limits.streams : 0;

    return (server->rest != NULL ? connections + paired + API_REST_MORE_DESCRIPTORS : 0) +
           (server->grpc != NULL ? connections : 0);
}

api_server_status api_server_describe(api_server *server)
{
    return (api_server_status){.http = server->http_address,
                               .grpc = server->grpc_address,
                               .limits = server->options.limits,
                               .http_connections = server->http_connections,
                               .calls = (uint32_t)api_allowance_used(&server->calls),
                               .streams = (uint32_t)api_allowance_used(&server->streams),
                               .buffered_bytes = api_allowance_used(&server->large_transfers) +
                                                 api_allowance_used(&server->small_transfers)};
}

void api_server_stop(api_server *server)
{
    if (atomic_exchange(&server->stopping, true))
        return;
    api_rest_begin_stop(server->rest);
    api_grpc_stop(server->grpc);
    api_rest_stop(server->rest);
    /* Whoever is dispatching now began before the stop; wait for them. */
    pthread_rwlock_wrlock(&server->dispatching);
    pthread_rwlock_unlock(&server->dispatching);
}

/* A handler that finishes a call posts to the workers, so they must outlast every call. */
static void await_handlers(api_server *server)
{
    const double deadline = api_clock_seconds() + WORKERS_STOP_SECONDS;

    while (api_allowance_used(&server->calls) > 0 && api_clock_seconds() < deadline)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

void api_server_destroy(api_server *server)
{
    if (server == NULL)
        return;
    api_server_stop(server);
    await_handlers(server);
    if (!api_workers_stop(server->decoder, WORKERS_STOP_SECONDS) ||
        !api_workers_stop(server->large_decoder, WORKERS_STOP_SECONDS) ||
        !api_workers_stop(server->workers, WORKERS_STOP_SECONDS) || api_allowance_used(&server->calls) > 0) {
        api_log_print(&server->options.log, API_LOG_ERROR, "%zu calls were never finished",
                      api_allowance_used(&server->calls));
        return;
    }
    api_rest_destroy(server->rest);
    api_grpc_destroy(server->grpc);
    api_certificate_free(&server->certificate);
    pthread_rwlock_destroy(&server->dispatching);
    free(server);
}
