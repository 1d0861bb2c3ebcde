#include "api/server.h"

#include <stdlib.h>
#include <unistd.h>

#include "api/call/transport.h"
#include "api/clock.h"
#include "api/grpc/listener.h"
#include "api/rest/listener.h"

enum {
    MEBIBYTE = 1 << 20,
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

static void fill_limits(api_limits *limits)
{
    limits->body_bytes = size_or(limits->body_bytes, (size_t)32 * MEBIBYTE);
    limits->decode_bytes = size_or(limits->decode_bytes, (size_t)256 * MEBIBYTE);
    limits->upload_bytes = size_or(limits->upload_bytes, (size_t)512 * MEBIBYTE);
    limits->buffered_bytes = size_or(limits->buffered_bytes, limits->upload_bytes + (size_t)256 * MEBIBYTE);
    limits->connections = count_or(limits->connections, 1024);
    limits->streams = count_or(limits->streams, 512);
    limits->calls = count_or(limits->calls, 8192);
    limits->idle_seconds = count_or(limits->idle_seconds, 60);
    limits->request_seconds = count_or(limits->request_seconds, 30);
}

static bool start_workers(api_server *server, mu_error *error)
{
    const size_t count = sysconf(_SC_NPROCESSORS_ONLN) > FEWEST_WORKERS ? MOST_WORKERS : FEWEST_WORKERS;

    server->workers = api_workers_start("muster-encode", count);
    server->decoders = api_workers_start("muster-decode", FEWEST_WORKERS);
    return (server->workers != NULL && server->decoders != NULL) || error_out_of_memory(error);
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

api_server_status api_server_describe(const api_server *server)
{
    return (api_server_status){.http = server->http_address,
                               .grpc = server->grpc_address,
                               .limits = server->options.limits,
                               .http_connections = server->http_connections,
                               .calls = server->calls,
                               .streams = server->streams};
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
static void await_handlers(const api_server *server)
{
    const double deadline = api_clock_seconds() + WORKERS_STOP_SECONDS;

    while (server->calls > 0 && api_clock_seconds() < deadline)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

void api_server_destroy(api_server *server)
{
    if (server == NULL)
        return;
    api_server_stop(server);
    await_handlers(server);
    if (!api_workers_stop(server->decoders, WORKERS_STOP_SECONDS) ||
        !api_workers_stop(server->workers, WORKERS_STOP_SECONDS) || server->calls > 0) {
        api_log_print(&server->options.log, API_LOG_ERROR, "%u calls were never finished", server->calls + 0);
        return;
    }
    api_rest_destroy(server->rest);
    api_grpc_destroy(server->grpc);
    api_certificate_free(&server->certificate);
    pthread_rwlock_destroy(&server->dispatching);
    free(server);
}
