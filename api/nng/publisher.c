#include <stdio.h>
#include <stdlib.h>

#include "api/clock.h"
#include "api/nng/state.h"

enum {
    DEFAULT_BYTES_PER_SECOND = 32 << 20,
    DEFAULT_SUBSCRIBERS = 1024,
    SPARE_CONNECTIONS = 64,
    CLOSERS = 2,
    STOP_SECONDS = 2
};

/* NNG takes an empty host, and not 0.0.0.0, to mean that a WebSocket answers to any Host. */
static bool make_urls(const api_publisher *publisher, const char *given, const char *scheme, char *listen_url,
                      char *public_url, mu_error *error)
{
    api_address address;

    if (!api_address_parse(given, &address, error) ||
        !api_address_probe(&address, scheme[0] == 'w' ? "WebSockets" : "NNG", error))
        return false;
    const bool any_host = scheme[0] == 'w' && api_host_is_wildcard(address.host);
    api_address_format(scheme, any_host ? "" : address.host, address.port, listen_url);
    api_address_format(scheme,
                       scheme[0] == 'w' && !any_host
                           ? address.host
                           : api_address_public_host(&address, publisher->gate.policy->advertised_host),
                       address.port, public_url);
    return true;
}

static bool post_warden(const api_publisher *publisher, const char *url, api_warden **warden, mu_error *error)
{
    api_address address;

    if (!api_address_parse(url, &address, error))
        return false;
    *warden = api_warden_start(address.port, publisher->gate.max_subscribers + SPARE_CONNECTIONS);
    return *warden != NULL || error_out_of_memory(error);
}

static bool has_scheme(const char *url, const char *scheme)
{
    return strncmp(url, scheme, strlen(scheme)) == 0;
}

static bool open_shared(api_publisher *publisher, const api_certificate *certificate, mu_error *error)
{
    const char *given = publisher->options.shared_url;
    char url[API_URL_SIZE];

    if (has_scheme(given, "ipc://")) {
        snprintf(publisher->shared_url, sizeof publisher->shared_url, "%s", given);
        return (publisher->shared = shared_socket_open(&publisher->gate, given, NULL, error)) != NULL;
    }
    if (has_scheme(given, "tls+tcp://") && certificate == NULL)
        return mu_fail(error, MU_INVALID_ARGUMENT, "%s needs a certificate and its key", given);
    if (strstr(given, "://") != NULL && !has_scheme(given, "tcp://") && !has_scheme(given, "tls+tcp://"))
        return mu_fail(error, MU_INVALID_ARGUMENT, "\"%s\" is not for NNG; write tcp://HOST:PORT or ipc://PATH", given);
    return make_urls(publisher, given, certificate != NULL ? "tls+tcp://" : "tcp://", url, publisher->shared_url,
                     error) &&
           (publisher->shared = shared_socket_open(&publisher->gate, url, certificate, error)) != NULL &&
           post_warden(publisher, publisher->shared_url, &publisher->shared_warden, error);
}

static bool open_anchor(api_publisher *publisher, const api_certificate *certificate, mu_error *error)
{
    char url[API_URL_SIZE + sizeof "/worlds"];

    if (!make_urls(publisher, publisher->options.websocket_address, certificate != NULL ? "wss://" : "ws://",
                   publisher->websocket_listen_url, publisher->websocket_url, error))
        return false;
    snprintf(url, sizeof url, "%s/worlds", publisher->websocket_listen_url);
    return pub_socket_open(&publisher->anchor, &publisher->gate, url, certificate, error) &&
           post_warden(publisher, publisher->websocket_url, &publisher->websocket_warden, error);
}

static bool open_sockets(api_publisher *publisher, mu_error *error)
{
    api_certificate loaded = {0};
    const api_certificate *certificate = publisher->gate.policy->certificate_path != NULL ? &loaded : NULL;
    const bool opened = api_certificate_load(&loaded, publisher->gate.policy, error) &&
                        (publisher->options.shared_url == NULL || open_shared(publisher, certificate, error)) &&
                        (publisher->options.websocket_address == NULL || open_anchor(publisher, certificate, error));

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
    publisher->gate.policy = options->policy != NULL ? options->policy : &OPEN;
    publisher->gate.dashboard_port = options->dashboard_port;
    publisher->gate.max_subscribers = options->max_subscribers != 0 ? options->max_subscribers : DEFAULT_SUBSCRIBERS;
    pthread_mutex_init(&publisher->lock, NULL);
    api_clock_init_condition(&publisher->retired);
    TAILQ_INIT(&publisher->retiring);
    publisher->sender = api_workers_start("muster-publish", 1);
    publisher->closers = api_workers_start("muster-close", CLOSERS);
    if (publisher->sender == NULL || publisher->closers == NULL)
        error_out_of_memory(error);
    else if (open_sockets(publisher, error))
        return publisher;
    api_publisher_stop(publisher);
    return NULL;
}

static void close_sockets(void *context)
{
    api_publisher *publisher = context;

    shared_socket_close(publisher->shared);
    pub_socket_close(&publisher->anchor);
}

/* Thousands of channels take longer than one hung socket should, so it waits as long as they keep closing. */
static void await_channels(api_publisher *publisher)
{
    pthread_mutex_lock(&publisher->lock);
    while (!TAILQ_EMPTY(&publisher->retiring) && !publisher->gate.abandoned &&
           api_clock_wait(&publisher->retired, &publisher->lock, api_clock_seconds() + STOP_SECONDS))
        continue;
    pthread_mutex_unlock(&publisher->lock);
}

void api_publisher_stop(api_publisher *publisher)
{
    if (publisher == NULL)
        return;
    api_warden_stop(publisher->shared_warden);
    api_warden_stop(publisher->websocket_warden);
    await_channels(publisher);
    bool stopped = api_workers_stop(publisher->sender, STOP_SECONDS);
    if (stopped && publisher->closers != NULL) {
        publisher->closing = (api_job){.run = close_sockets, .context = publisher};
        api_workers_post(publisher->closers, &publisher->closing);
        stopped = api_workers_stop(publisher->closers, STOP_SECONDS);
    }
    if (!stopped || publisher->gate.abandoned) {
        api_log_print(&publisher->options.log, API_LOG_WARNING, "NNG did not close in time, and is left as it is");
        return;
    }
    pthread_cond_destroy(&publisher->retired);
    pthread_mutex_destroy(&publisher->lock);
    free(publisher);
}

api_publisher_status api_publisher_describe(const api_publisher *publisher)
{
    return (api_publisher_status){.subscribers = publisher->gate.subscribers,
                                  .messages = publisher->messages,
                                  .bytes = publisher->bytes,
                                  .skipped = publisher->skipped};
}

const char *api_publisher_shared_url(const api_publisher *publisher)
{
    return publisher->shared_url;
}

const char *api_publisher_websocket_url(const api_publisher *publisher)
{
    return publisher->websocket_url;
}
