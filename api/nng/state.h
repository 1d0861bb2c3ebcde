/* What publisher.c and channel.c share. */
#ifndef API_NNG_STATE_H
#define API_NNG_STATE_H

#include <pthread.h>
#include <sys/queue.h>

#include "api/nng/publisher.h"
#include "api/nng/shared_socket.h"
#include "api/warden.h"
#include "api/workers.h"

struct api_publisher {
    api_publisher_options options;
    pub_gate gate;
    shared_socket *shared;
    pub_socket anchor; /* keeps the WebSocket port open, and its TLS settings, while there is no channel */
    char shared_url[API_URL_SIZE];
    char websocket_url[API_URL_SIZE];
    char websocket_listen_url[API_URL_SIZE];
    api_warden *shared_warden, *websocket_warden; /* for peers that never finish a handshake */
    api_workers *sender;
    api_workers *closers; /* apart from the sender, since closing a socket can hang in this version of NNG */
    api_job closing;
    atomic_uint_fast64_t messages, bytes, skipped;
    _Atomic double spent_until; /* the time by which the shared socket's budget has paid for what it sent */

    pthread_mutex_t lock; /* guards the rest, and each channel's queue */
    pthread_cond_t retired;
    TAILQ_HEAD(, api_channel) retiring; /* closed, but still holding their paths */
    size_t queued_bytes;
};

#endif
