#include "api/nng/sockets.h"

#include <nng/protocol/pubsub0/pub.h>
#include <nng/transport/ws/websocket.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/access/checks.h"
#include "api/clock.h"
#include "api/nng/closing.h"

/* A subscriber has nothing to say, but NNG would buffer whatever it sent. */
enum {
    LARGEST_INCOMING_BYTES = 128
};

enum {
    LARGEST_KEPT_SECONDS = 5
};

static char *request_header(nng_pipe pipe, const char *name)
{
    char option[64];
    char *value = NULL;

    snprintf(option, sizeof option, "%s%s", NNG_OPT_WS_REQUEST_HEADER, name);
    return nng_pipe_get_string(pipe, option, &value) == 0 ? value : NULL;
}

/* Decodes the `token` parameter where it stands. */
static const char *token_in(char *uri)
{
    char *rest = uri != NULL ? strchr(uri, '?') : NULL;

    while (rest != NULL && strncmp(rest + 1, "token=", strlen("token=")) != 0)
        rest = strchr(rest + 1, '&');
    if (rest == NULL)
        return NULL;
    char *const token = rest + strlen("?token=");
    char *end = token;
    for (const char *at = token; *at != '\0' && *at != '&'; at++) {
        const bool escaped = at[0] == '%' && at[1] != '\0' && at[2] != '\0';

        *end++ = (char)(escaped ? strtol((char[]){at[1], at[2], '\0'}, NULL, 16) : *at);
        at += escaped ? 2 : 0;
    }
    *end = '\0';
    return token;
}

/* These frames are not fogged, so a player may not have them. */
static bool may_subscribe(const pub_gate *gate, nng_pipe pipe)
{
    char *origin = request_header(pipe, "Origin");
    char *host = request_header(pipe, "Host");
    char *authorization = request_header(pipe, "Authorization");
    char *uri = NULL;

    nng_pipe_get_string(pipe, NNG_OPT_WS_REQUEST_URI, &uri);
    const size_t uri_size = uri != NULL ? strlen(uri) + 1 : 0;
    const api_rights *rights = api_authenticate(gate->policy, authorization, token_in(uri), NULL);
    const bool allowed = rights != NULL && rights->role != API_PLAYER &&
                         (origin == NULL || api_origin_allowed(gate->policy, origin, host, gate->dashboard_port));

    nng_strfree(origin);
    nng_strfree(host);
    nng_strfree(authorization);
    nng_free(uri, uri_size);
    return allowed;
}

/* A pipe that is refused is counted until NNG reports its removal, as it does for any other. */
static void on_pipe(nng_pipe pipe, nng_pipe_ev event, void *context)
{
    pub_socket *socket = context;
    pub_gate *gate = socket->gate;

    if (event == NNG_PIPE_EV_REM_POST) {
        socket->subscribers--;
        gate->subscribers--;
        return;
    }
    socket->subscribers++;
    if (++gate->subscribers > gate->max_subscribers || !may_subscribe(gate, pipe))
        nng_pipe_close(pipe);
}

bool pub_make_tls_settings(const pub_gate *gate, const api_certificate *certificate, nng_tls_config **settings,
                           mu_error *error)
{
    *settings = NULL;
    if (certificate == NULL)
        return true;
    if (nng_tls_config_alloc(settings, NNG_TLS_MODE_SERVER) != 0)
        return error_out_of_memory(error);
    if (nng_tls_config_own_cert(*settings, certificate->chain.data, certificate->key.data, NULL) == 0)
        return true;
    nng_tls_config_free(*settings);
    return api_certificate_refused(gate->policy, "NNG", error);
}

bool pub_conclude_listening(int status, const char *url, nng_tls_config *settings, mu_error *error)
{
    if (settings != NULL)
        nng_tls_config_free(settings);
    return status == 0 || mu_fail(error, MU_UNAVAILABLE, "cannot listen for NNG on %s: %s", url, nng_strerror(status));
}

static int open_socket(pub_socket *socket)
{
    int status = nng_pub0_open(&socket->socket);

    socket->open = status == 0;
    if (status == 0)
        status = nng_socket_set_size(socket->socket, NNG_OPT_RECVMAXSZ, LARGEST_INCOMING_BYTES);
    if (status == 0)
        status = nng_pipe_notify(socket->socket, NNG_PIPE_EV_ADD_PRE, on_pipe, socket);
    return status != 0 ? status : nng_pipe_notify(socket->socket, NNG_PIPE_EV_REM_POST, on_pipe, socket);
}

bool pub_socket_open(pub_socket *socket, pub_gate *gate, const char *url, const api_certificate *certificate,
                     mu_error *error)
{
    nng_listener listener = NNG_LISTENER_INITIALIZER;
    nng_tls_config *settings = NULL;

    socket->gate = gate;
    if (!pub_make_tls_settings(gate, certificate, &settings, error))
        return false;
    int status = open_socket(socket);
    if (status == 0)
        status = nng_listener_create(&listener, socket->socket, url);
    if (status == 0)
        status = nng_listener_set_size(listener, NNG_OPT_WS_RECVMAXFRAME, LARGEST_INCOMING_BYTES);
    if (status == 0 && settings != NULL)
        status = nng_listener_set_ptr(listener, NNG_OPT_TLS_CONFIG, settings);
    if (status == 0)
        status = nng_listener_start(listener, 0);
    return pub_conclude_listening(status, url, settings, error);
}

bool pub_socket_close(pub_socket *socket)
{
    if (!socket->open || api_nng_close(socket->socket))
        return true;
    socket->gate->abandoned = true;
    return false;
}

/* NNG 1.5 writes past the end of a full queue that is resized to a power of two, so every depth is one short of that.
 */
static void fit_depth(pub_socket *socket, size_t size, double now)
{
    int depth = PUB_MOST_QUEUED;

    if (size >= socket->largest / 2 || now - socket->largest_time > LARGEST_KEPT_SECONDS) {
        if (size > socket->largest || now - socket->largest_time > LARGEST_KEPT_SECONDS)
            socket->largest = size;
        socket->largest_time = now;
    }
    while (depth > PUB_FEWEST_QUEUED && (size_t)depth * socket->largest > PUB_QUEUE_BYTES)
        depth /= 2;
    if (depth != socket->depth && nng_socket_set_int(socket->socket, NNG_OPT_SENDBUF, depth) == 0)
        socket->depth = depth;
}

bool pub_socket_send(pub_socket *socket, const char *topic, api_bytes body)
{
    const size_t topic_size = strlen(topic);
    nng_msg *message = NULL;

    if (nng_msg_alloc(&message, topic_size + body.size) != 0)
        return false;
    memcpy(mempcpy(nng_msg_body(message), topic, topic_size), body.data, body.size);
    fit_depth(socket, nng_msg_len(message), api_clock_seconds());
    if (nng_sendmsg(socket->socket, message, NNG_FLAG_NONBLOCK) != 0)
        nng_msg_free(message);
    return true;
}
