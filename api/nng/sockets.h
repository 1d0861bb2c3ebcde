/* The publisher's PUB sockets on WebSockets, and what they have in common with the shared one. */
#ifndef API_NNG_SOCKETS_H
#define API_NNG_SOCKETS_H

#include <nng/nng.h>
#include <nng/supplemental/tls/tls.h>
#include <stdatomic.h>

#include "api/access/certificate.h"
#include "api/address.h"
#include "api/call/encoding.h"

/* A stalled subscriber holds on to the last messages sent, so fewer are kept the larger they are. */
enum {
    PUB_QUEUE_BYTES = 16 << 20,
    PUB_FEWEST_QUEUED = 3,
    PUB_MOST_QUEUED = 4095
};

/* What all the sockets of a publisher have in common. */
typedef struct pub_gate {
    const api_policy *policy;
    uint16_t dashboard_port;
    uint32_t max_subscribers;
    atomic_uint subscribers;
    atomic_bool abandoned; /* by a socket that would not close */
} pub_gate;

typedef struct pub_socket {
    pub_gate *gate;
    nng_socket socket;
    bool open;
    atomic_uint subscribers;
    int depth;      /* how many messages it keeps for each subscriber */
    size_t largest; /* of the recent messages */
    double largest_time;
} pub_socket;

/* Leaves `settings` NULL if there is no certificate. */
bool pub_make_tls_settings(const pub_gate *gate, const api_certificate *certificate, nng_tls_config **settings,
                           mu_error *error);

/* Lets go of the settings, which may be NULL, and turns NNG's status into an error. */
bool pub_conclude_listening(int status, const char *url, nng_tls_config *settings, mu_error *error);

/* With `certificate`, the listener is given TLS settings. The socket must not move, and is to be closed even if this
 * fails. */
bool pub_socket_open(pub_socket *socket, pub_gate *gate, const char *url, const api_certificate *certificate,
                     mu_error *error);

/* False if NNG did not let go of it, after which neither it nor its gate may be freed. */
bool pub_socket_close(pub_socket *socket);

/* Sends `topic` and `body` as one message, and never waits. One thread sends. False without memory. */
bool pub_socket_send(pub_socket *socket, const char *topic, api_bytes body);

#endif
