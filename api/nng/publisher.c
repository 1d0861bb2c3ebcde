#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/access/checks.h"
#include "api/nng/state.h"
#include "api/server.h"
#include "proto/support/text.h"

enum {
    DEFAULT_BYTES_PER_SECOND = 32 << 20,
    DEFAULT_MEMORY_BYTES = 1 << 30,
    DEFAULT_SUBSCRIBERS = 1024,
    STOP_SECONDS = 2
};

#define WORLDS_PATH "/worlds/"

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static pub_audience *admit_to_shared(void *context, const handshake *request, const api_rights **rights,
                                     mu_error *error)
{
    (void)request;
    (void)error;
    *rights = NULL;
    return &((api_publisher *)context)->shared;
}

/* These frames are not fogged, so a player may not have them. */
static bool may_subscribe(const api_publisher *publisher, const handshake *request, const api_rights **rights,
                          mu_error *error)
{
    const api_policy *policy = publisher->options.policy;

    if (!api_check_browser(policy, &publisher->websocket_endpoint.address, request->host, request->origin,
                           publisher->options.dashboard_port, error))
        return false;
    api_identity issued;
    const api_rights *found = api_authenticate(policy, request->authorization, request->token, &issued, error);
    if (found == NULL)
        return false;
    if (found->role == API_PLAYER)
        return mu_fail(error, MU_PERMISSION_DENIED, "a WebSocket has no fog of war; a player uses frames:watch");
    assert(found != &issued.rights);
    *rights = found;
    return true;
}

static pub_audience *admit_to_channel(void *context, const handshake *request, const api_rights **rights,
                                      mu_error *error)
{
    pub_audience *audience = NULL;

    if (!may_subscribe(context, request, rights, error))
        return NULL;
    if (starts_with(request->path, WORLDS_PATH))
        audience = channel_find_audience(context, request->path + strlen(WORLDS_PATH));
    if (audience == NULL)
        mu_fail(error, MU_NOT_FOUND, "no world is at this path; dial the URL in its `streams`");
    return audience != NULL && handshake_check(request, error) ? audience : NULL;
}

static bool open_endpoint(api_publisher *publisher, pub_endpoint *endpoint, const char *url, wire_kind kind,
                          const api_certificate *certificate, mu_error *error)
{
    const pub_listener_options options = {.url = url,
                                          .kind = kind,
                                          .policy = publisher->options.policy,
                                          .certificate = certificate,
                                          .subscribers = &publisher->subscribers,
                                          .queue_bytes = publisher->options.memory_bytes / 2,
                                          .log = &publisher->options.log,
                                          .idle_seconds = publisher->options.idle_seconds,
                                          .admit = kind == WIRE_WEBSOCKET ? admit_to_channel : admit_to_shared,
                                          .context = publisher};

    endpoint->listener = pub_listener_open(&options, error);
    return endpoint->listener != NULL;
}

/* NNG's clients match a certificate by DNS name alone, so with TLS an address is given by a name that leads to it. */
static void find_public_host(const api_publisher *publisher, const api_address *address,
                             const api_certificate *certificate, char host[API_HOST_SIZE])
{
    const api_policy *policy = publisher->options.policy;

    snprintf(host, API_HOST_SIZE, "%s", api_address_public_host(address, policy->advertised_host));
    if (certificate == NULL || !text_is_empty(policy->advertised_host) || api_certificate_has_name(certificate, host))
        return;
    if (api_host_is_wildcard(address->host) && api_certificate_first_name(certificate, host, API_HOST_SIZE))
        return;
    if ((strcmp(host, "127.0.0.1") == 0 || strcmp(host, "::1") == 0) &&
        api_certificate_has_name(certificate, "localhost")) {
        snprintf(host, API_HOST_SIZE, "localhost");
        return;
    }
    api_log_print(&publisher->options.log, API_LOG_WARNING,
                  "NNG's clients will refuse %s, which is not a DNS name in %s; give one that is with --advertise",
                  host, policy->certificate_path);
}

static bool open_port(api_publisher *publisher, pub_endpoint *endpoint, const char *given, wire_kind kind,
                      const api_certificate *certificate, mu_error *error)
{
    const char *scheme = certificate != NULL ? "tls+tcp://" : "tcp://";
    const char *websocket_scheme = certificate != NULL ? "wss://" : "ws://";
    api_address *address = &endpoint->address;
    char url[API_URL_SIZE];
    char host[API_HOST_SIZE];

    if (!api_address_parse(given, address, error) ||
        !api_address_probe(address, kind == WIRE_WEBSOCKET ? "WebSockets" : "NNG", error))
        return false;
    api_address_format(scheme, address->host, address->port, url);
    if (!open_endpoint(publisher, endpoint, url, kind, certificate, error))
        return false;
    find_public_host(publisher, address, certificate, host);
    api_address_format(kind == WIRE_WEBSOCKET ? websocket_scheme : scheme, host, pub_listener_port(endpoint->listener),
                       endpoint->url);
    return true;
}

static bool open_shared(api_publisher *publisher, const api_certificate *certificate, mu_error *error)
{
    const char *given = publisher->options.shared_url;
    pub_endpoint *endpoint = &publisher->shared_endpoint;

    if (starts_with(given, "ipc://")) {
        snprintf(endpoint->url, sizeof endpoint->url, "%s", given);
        return open_endpoint(publisher, endpoint, given, WIRE_IPC, NULL, error);
    }
    if (starts_with(given, "tls+tcp://") && certificate == NULL)
        return mu_fail(error, MU_INVALID_ARGUMENT, "%s needs a certificate and its key", given);
    if (strstr(given, "://") != NULL && !starts_with(given, "tcp://") && !starts_with(given, "tls+tcp://"))
        return mu_fail(error, MU_INVALID_ARGUMENT, "\"%s\" is not for NNG; write tcp://HOST:PORT or ipc://PATH", given);
    return open_port(publisher, endpoint, given, WIRE_TCP, certificate, error);
}

static bool open_sockets(api_publisher *publisher, mu_error *error)
{
    const api_publisher_options *options = &publisher->options;
    api_certificate loaded = {0};
    const api_certificate *certificate = options->policy->certificate_path != NULL ? &loaded : NULL;
    const bool opened = api_certificate_load(&loaded, options->policy, error) &&
                        (options->shared_url == NULL || open_shared(publisher, certificate, error)) &&
                        (options->websocket_address == NULL ||
                         open_port(publisher, &publisher->websocket_endpoint, options->websocket_address,
                                   WIRE_WEBSOCKET, certificate, error));

    publisher->shared.listener = publisher->shared_endpoint.listener;
    api_certificate_free(&loaded);
    return opened;
}

api_publisher *api_publisher_start(const api_publisher_options *options, mu_error *error)
{
    static const api_policy OPEN = {0};
    api_publisher *publisher = calloc(1, sizeof *publisher);

    if (publisher == NULL) {
        error_out_of_memory(error);
        return NULL;
    }
    publisher->options = *options;
    if (options->bytes_per_second == 0)
        publisher->options.bytes_per_second = DEFAULT_BYTES_PER_SECOND;
    if (options->memory_bytes == 0)
        publisher->options.memory_bytes = DEFAULT_MEMORY_BYTES;
    if (options->idle_seconds == 0)
        publisher->options.idle_seconds = API_DEFAULT_IDLE_SECONDS;
    publisher->options.policy = options->policy != NULL ? options->policy : &OPEN;
    api_allowance_init(&publisher->subscribers, publisher->options.policy,
                       options->max_subscribers != 0 ? options->max_subscribers : DEFAULT_SUBSCRIBERS);
    pthread_mutex_init(&publisher->lock, NULL);
    publisher->sender = api_workers_start("muster-publish", 1);
    if (publisher->sender == NULL)
        error_out_of_memory(error);
    else if (open_sockets(publisher, error))
        return publisher;
    api_publisher_stop(publisher);
    return NULL;
}

static void close_listeners(void *context)
{
    api_publisher *publisher = context;

    pub_listener_close(publisher->shared_endpoint.listener);
    pub_listener_close(publisher->websocket_endpoint.listener);
}

void api_publisher_stop(api_publisher *publisher)
{
    if (publisher == NULL)
        return;
    publisher->closing = (api_job){.run = close_listeners, .context = publisher};
    if (publisher->sender != NULL)
        api_workers_post(publisher->sender, &publisher->closing);
    if (!api_workers_stop(publisher->sender, STOP_SECONDS)) {
        api_log_print(&publisher->options.log, API_LOG_WARNING, "NNG did not close in time, and is left as it is");
        return;
    }
    pthread_mutex_destroy(&publisher->lock);
    free(publisher);
}

size_t api_publisher_most_descriptors(const api_publisher *publisher)
{
    const size_t listeners =
        (publisher->shared_endpoint.listener != NULL) + (publisher->websocket_endpoint.listener != NULL);

    return listeners > 0 ? publisher->subscribers.limit + listeners * PUB_SPARE_CONNECTIONS : 0;
}

api_publisher_status api_publisher_describe(api_publisher *publisher)
{
    return (api_publisher_status){.subscribers = (uint32_t)api_allowance_used(&publisher->subscribers),
                                  .messages = publisher->messages,
                                  .bytes = publisher->bytes,
                                  .skipped = publisher->skipped};
}

const char *api_publisher_shared_url(const api_publisher *publisher)
{
    return publisher->shared_endpoint.url;
}

const char *api_publisher_websocket_url(const api_publisher *publisher)
{
    return publisher->websocket_endpoint.url;
}
