#include "service/server/server.h"

#include <errno.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "api/descriptors.h"
#include "proto/support/text.h"
#include "service/cluster/cluster.h"
#include "service/dashboard/dashboard.h"
#include "service/host/shared.h"
#include "service/runtime/machine.h"
#include "service/telemetry/health.h"
#include "service/telemetry/metrics.h"
#include "sim/core/list.h"

enum {
    OWN_DESCRIPTORS = 64 /* the store's, the libraries' and those to other nodes */
};

struct server {
    server_options options;
    handlers parts;
    api_issuer issuer;
    store *store;
    cluster *cluster; /* NULL unless the store is shared */
    api_publisher *publisher;
    call_metrics calls;
    health_monitor health;
    /* The listeners open first, so that a port in use is found before any stored world is touched. */
    atomic_bool assembled;
};

static void dispatch(void *context, api_call *call)
{
    static const mu_error STARTING = {.code = MU_UNAVAILABLE, .message = "the server is starting; try again shortly"};
    server *self = context;

    if (!atomic_load(&self->assembled))
        api_call_fail(call, &STARTING);
    else if (self->cluster != NULL)
        cluster_dispatch(self->cluster, call);
    else
        handlers_dispatch(&self->parts, call);
}

static void observe(void *context, const api_call_report *report)
{
    server *self = context;

    metrics_count_call(&self->calls, report);
    logger_note_call(self->options.logger, report);
}

static void serve_verdict(const char *reason, api_page *page)
{
    const char *text = reason != NULL ? reason : "ok\n";

    *page = (api_page){reason != NULL ? 503 : 200, "text/plain; charset=utf-8", text, strlen(text)};
}

static void serve_liveness(void *context, const char *path, api_page *page)
{
    (void)path;
    serve_verdict(health_why_not_alive(&((server *)context)->health, clock_now_ns()), page);
}

/* The listeners add their own reasons to these. */
static const char *why_not_serving(const server *self)
{
    const char *reason = health_why_not_ready(&self->health, clock_now_ns());

    if (reason != NULL)
        return reason;
    if (store_is_behind(self->store))
        return "the database has lost changes that this server acknowledged\n";
    return host_has_lease(self->parts.host) ? NULL : "no lease from the database\n";
}

static const char *why_not_ready(const server *self)
{
    const char *reason = why_not_serving(self);

    return reason != NULL ? reason : api_server_why_not_ready(self->parts.server);
}

static void update_grpc_health(void *context)
{
    server *self = context;

    if (self->parts.server != NULL)
        api_server_set_ready(self->parts.server, why_not_serving(self) == NULL);
}

static void serve_readiness(void *context, const char *path, api_page *page)
{
    (void)path;
    serve_verdict(why_not_ready(context), page);
}

static void serve_metrics(void *context, const char *path, api_page *page)
{
    server *self = context;
    api_buffer text = {0};

    (void)path;
    if (!atomic_load(&self->assembled)) {
        serve_verdict("starting\n", page);
        return;
    }
    metrics_write(&text, &(metrics_sources){.calls = &self->calls,
                                            .host = host_get_statistics(self->parts.host),
                                            .streams = streams_get_statistics(self->parts.streams),
                                            .server = api_server_describe(self->parts.server),
                                            .publisher = api_publisher_describe(self->publisher),
                                            .threads = pool_threads(self->parts.pool),
                                            .cluster = self->cluster,
                                            .ready = why_not_ready(self) == NULL});
    *page = (api_page){200, METRICS_CONTENT_TYPE, text.data, text.size, .free_body = true};
    if (text.failed) {
        api_buffer_free(&text);
        serve_verdict("out of memory\n", page);
    }
}

static const api_route ROUTES[] = {
    {"/healthz", true, serve_liveness},
    {"/readyz", true, serve_readiness},
    {"/metrics", false, serve_metrics},
    {"/*", true, dashboard_serve},
};

/* Whatever is on its way to or from callers is bounded in proportion to --max-memory. */
static void share_out_memory(server_options *options)
{
    if (options->host_limits.max_memory_bytes == 0)
        options->host_limits.max_memory_bytes = machine_default_memory_limit();
    options->transport_limits.memory_bytes = options->host_limits.max_memory_bytes;
    const uint64_t part = api_part_of_memory(options->host_limits.max_memory_bytes);
    if (options->max_frame_bytes == 0 && part < STREAMS_DEFAULT_FRAME_BYTES)
        options->max_frame_bytes = part;
}

static void check_descriptor_limit(const server *self)
{
    const api_log log = logger_as_log(self->options.logger);
    const size_t needed = api_server_most_descriptors(self->parts.server) +
                          api_publisher_most_descriptors(self->publisher) + OWN_DESCRIPTORS;

    if (needed > api_descriptor_limit())
        api_log_print(&log, API_LOG_WARNING,
                      "the limit of %zu file descriptors is below the %zu that --max-connections and --max-subscribers "
                      "allow; raise it (ulimit -n), or lower those",
                      api_descriptor_limit(), needed);
}

static bool open_listeners(server *self, mu_error *error)
{
    const server_options *options = &self->options;

    self->parts.server = api_server_start(&(api_server_options){.http_address = options->http_address,
                                                                .grpc_address = options->grpc_address,
                                                                .policy = &options->policy,
                                                                .limits = options->transport_limits,
                                                                .routes = ROUTES,
                                                                .route_count = COUNT_OF(ROUTES),
                                                                .dispatch = dispatch,
                                                                .observe = observe,
                                                                .context = self,
                                                                .log = logger_as_log(options->logger)},
                                          error);
    if (self->parts.server == NULL)
        return false;
    self->parts.publishing =
        (api_publisher_options){.shared_url = options->nng_url,
                                .websocket_address = options->websocket_address,
                                .policy = &options->policy,
                                .dashboard_port = api_server_describe(self->parts.server).http.port,
                                .bytes_per_second = options->nng_bytes_per_second,
                                .max_frame_bytes = options->nng_max_frame_bytes,
                                .memory_bytes = api_part_of_memory(options->host_limits.max_memory_bytes) / 2,
                                .max_subscribers = options->max_subscribers,
                                .idle_seconds = options->transport_limits.idle_seconds,
                                .log = logger_as_log(options->logger)};
    self->publisher = api_publisher_start(&self->parts.publishing, error);
    if (self->publisher != NULL)
        check_descriptor_limit(self);
    return self->publisher != NULL;
}

static bool open_worlds(server *self, mu_error *error)
{
    const server_options *options = &self->options;
    handlers *parts = &self->parts;
    uint8_t key[API_SIGNING_KEY_BYTES];

    self->store = store_open(options->store_address, STORE_READ_WRITE, error);
    if (self->store == NULL)
        return false;
    parts->streams = streams_create(&(streams_options){.pool = parts->pool,
                                                       .publisher = self->publisher,
                                                       .max_frame_bytes = options->max_frame_bytes,
                                                       .log = logger_as_log(options->logger)},
                                    error);
    if (parts->streams == NULL)
        return false;
    parts->host = host_open(&(host_options){.pool = parts->pool,
                                            .store = self->store,
                                            .shared = store_is_shared(options->store_address),
                                            .limits = options->host_limits,
                                            .rules_version = options->rules_version,
                                            .signing_key = key,
                                            .worlds = {.simd = options->simd, .extensions = options->extensions},
                                            .observer = streams_observer(parts->streams),
                                            .log = logger_as_log(options->logger)},
                            error);
    if (parts->host == NULL)
        return false;
    api_issuer_set_key(&self->issuer, key);
    streams_start(parts->streams, parts->host);
    return true;
}

static void find_peer_address(const server *self, char text[API_URL_SIZE])
{
    const char *given = self->options.peer_address;
    api_address address = api_server_describe(self->parts.server).grpc;
    api_address whole;
    mu_error ignored;

    /* A bare IPv6 address has colons too. */
    if (given != NULL && (given[0] == '[' || strchr(given, ':') == strrchr(given, ':')) &&
        api_address_parse(given, &whole, &ignored))
        address = whole;
    else if (given != NULL)
        snprintf(address.host, sizeof address.host, "%.*s", (int)strcspn(given + (given[0] == '['), "]"),
                 given + (given[0] == '['));
    else if (api_host_is_wildcard(address.host))
        gethostname(address.host, sizeof address.host - 1);
    api_address_format("", address.host, address.port, text);
}

static bool join_cluster(server *self, mu_error *error)
{
    const server_options *options = &self->options;
    const char *authority_path =
        options->peer_authority_path != NULL ? options->peer_authority_path : options->policy.certificate_path;
    cluster_options joining = {.service = &self->parts,
                               .database_url = options->store_address,
                               .store = self->store,
                               .lease_seconds = options->lease_seconds,
                               .dialling = {.authority_path = authority_path, .server_name = options->peer_name},
                               .lease_changed = update_grpc_health,
                               .context = self,
                               .log = logger_as_log(options->logger)};
    char address[API_URL_SIZE];

    if (!store_is_shared(options->store_address))
        return true;
    find_peer_address(self, address);
    /* Settings that cannot work are found now, and not at the first call for another node. */
    joining.address = joining.dialling.address = address;
    api_client *trial = api_client_open(&joining.dialling, error);
    api_client_close(trial);
    self->cluster = trial != NULL ? cluster_open(&joining, error) : NULL;
    if (self->cluster != NULL)
        logger_write(options->logger, API_LOG_INFO, "joined the cluster", LOG_FIELDS("peerAddress", address));
    return self->cluster != NULL;
}

server *server_start(const server_options *options, mu_error *error)
{
    server *self = calloc(1, sizeof *self);

    if (self == NULL) {
        error_out_of_memory(error);
        return NULL;
    }
    self->options = *options;
    self->options.policy.issuer = self->parts.issuer = &self->issuer;
    share_out_memory(&self->options);
    self->parts.simd = simd_available(options->simd);
    self->parts.pool = pool_create(options->threads, error);
    if (self->parts.pool != NULL)
        health_start(&self->health, self->parts.pool);
    if (self->parts.pool == NULL || !open_listeners(self, error) || !open_worlds(self, error) ||
        !join_cluster(self, error)) {
        server_stop(self);
        return NULL;
    }
    atomic_store(&self->assembled, true);
    return self;
}

bool server_has_loaded(server *self)
{
    return host_is_ready(self->parts.host);
}

uint32_t server_default_rules(const server *self)
{
    return host_default_rules(self->parts.host);
}

static void wake(host_call *call)
{
    sem_post(call->context);
}

static bool create_world(server *self, const Pb__Scenario *scenario, mu_error *error)
{
    arena memory = {0};
    sem_t done;
    host_call call = {.arena = &memory, .context = &done, .done = wake};

    sem_init(&done, 0, 0);
    host_create(self->parts.host, &call, scenario);
    while (sem_wait(&done) != 0 && errno == EINTR)
        continue;
    sem_destroy(&done);
    arena_clear(&memory);
    *error = call.error;
    return error->code == MU_OK;
}

bool server_create_world(server *self, const Pb__Scenario *scenario, mu_error *error)
{
    Pb__Scenario named = *scenario;
    arena memory = {0};

    if (self->cluster == NULL)
        return create_world(self, scenario, error);
    if (text_is_empty(named.id))
        named.id = (char *)host_make_up_id(&(host_call){.arena = &memory});
    const bool reserved = cluster_reserve(self->cluster, named.id, error);
    const bool made = reserved && create_world(self, &named, error);
    if (reserved)
        cluster_unreserve(self->cluster);
    arena_clear(&memory);
    return made;
}

static void enter_stage(server *self, health_stage stage)
{
    atomic_store(&self->health.stage, stage);
    update_grpc_health(self);
}

void server_declare_ready(server *self)
{
    enter_stage(self, HEALTH_SERVING);
}

server_addresses server_get_addresses(const server *self)
{
    const api_server_status status = api_server_describe(self->parts.server);
    const api_policy *policy = &self->options.policy;
    server_addresses addresses = {.nng = api_publisher_shared_url(self->publisher),
                                  .websocket = api_publisher_websocket_url(self->publisher)};

    if (self->options.http_address != NULL)
        api_address_format(policy->certificate_path != NULL ? "https://" : "http://",
                           api_address_public_host(&status.http, policy->advertised_host), status.http.port,
                           addresses.http);
    if (self->options.grpc_address != NULL)
        api_address_format("", api_address_public_host(&status.grpc, policy->advertised_host), status.grpc.port,
                           addresses.grpc);
    return addresses;
}

/* It also undoes a start that got part of the way. */
void server_stop(server *self)
{
    const handlers *parts = &self->parts;

    enter_stage(self, HEALTH_STOPPING);
    if (self->cluster != NULL)
        cluster_drain(self->cluster, self->options.drain_seconds);
    if (parts->host != NULL)
        host_stop(parts->host);
    if (self->cluster != NULL) {
        cluster_leave(self->cluster);
        api_server_stop(parts->server);
        cluster_close(self->cluster);
    }
    if (parts->server != NULL)
        api_server_destroy(parts->server);
    /* The publisher may hold frames, which are on the streams' account. */
    streams_stop(parts->streams);
    if (self->publisher != NULL)
        api_publisher_stop(self->publisher);
    streams_destroy(parts->streams);
    if (parts->host != NULL)
        host_close(parts->host);
    if (parts->pool != NULL)
        pool_destroy(parts->pool);
    if (self->store != NULL)
        store_close(self->store);
    free(self);
}
