/* The publisher's PUB sockets and who may subscribe to them. */
#ifndef API_NNG_SOCKETS_H
#define API_NNG_SOCKETS_H

#include <nng/nng.h>
#include <stdatomic.h>

#include "api/access/certificate.h"
#include "api/address.h"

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
    bool websocket;
    atomic_uint subscribers;
    int depth;      /* how many messages it keeps for each subscriber */
    size_t largest; /* of the recent messages */
    double largest_time;
} pub_socket;

/* With `certificate`, the listener is given TLS settings. The socket must not move, and is to be closed even if this
 * fails. */
bool pub_socket_open(pub_socket *socket, pub_gate *gate, const char *url, const api_certificate *certificate,
                     mu_error *error);

/* False if NNG did not let go of it, after which neither it nor its gate may be freed. */
bool pub_socket_close(pub_socket *socket);

/* Takes over the message, and never waits. One thread sends. */
void pub_socket_send(pub_socket *socket, nng_msg *message, double now);

#endif
