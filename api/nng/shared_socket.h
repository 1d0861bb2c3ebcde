/* The socket that all channels share: a PUB socket on tcp://, tls+tcp:// or ipc://, for any NNG subscriber.
 *
 * It frames messages itself, on NNG's streams. NNG 1.5's own PUB socket cannot be used on these transports: if a
 * subscriber leaves between two writes of one message, the send never ends, and the one thread that frees every
 * connection in the process waits on it for ever. */
#ifndef API_NNG_SHARED_SOCKET_H
#define API_NNG_SHARED_SOCKET_H

#include "api/nng/sockets.h"

typedef struct shared_socket shared_socket;

/* With `certificate`, the listener is given TLS settings. NULL on failure. */
shared_socket *shared_socket_open(pub_gate *gate, const char *url, const api_certificate *certificate, mu_error *error);

/* Drops every subscriber, and frees it. These two take NULL. */
void shared_socket_close(shared_socket *self);
uint32_t shared_socket_subscribers(const shared_socket *self);

/* Sends `topic` and `body` as one message, and never waits for a subscriber. False without memory. */
bool shared_socket_send(shared_socket *self, const char *topic, api_bytes body);

#endif
