/* An NNG SUB socket, which redials by itself if the publisher goes away. One thread uses it at a time. */
#ifndef API_NNG_SUBSCRIBER_H
#define API_NNG_SUBSCRIBER_H

#include <stddef.h>
#include <stdint.h>

#include "proto/support/error.h"

typedef struct api_subscriber api_subscriber;

typedef struct api_subscriber_options {
    const char *url;            /* tcp://, tls+tcp://, ipc://, ws:// or wss:// */
    const char *prefix;         /* of the topics wanted; NULL: all */
    const char *token;          /* optional, for WebSockets */
    const char *authority_path; /* PEM certificates to trust; NULL: the system's */
} api_subscriber_options;

/* Valid until the next receive. */
typedef struct api_publication {
    const char *topic; /* such as "frame/alpha" */
    const uint8_t *data;
    size_t size;
} api_publication;

api_subscriber *api_subscriber_open(const api_subscriber_options *options, mu_error *error);
void api_subscriber_close(api_subscriber *subscriber);

/* Fails with DEADLINE_EXCEEDED if nothing comes in time, after which it can be called again. */
bool api_subscriber_receive(api_subscriber *subscriber, int timeout_ms, api_publication *publication, mu_error *error);

#endif
