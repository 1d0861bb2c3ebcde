/* A real server on loopback whose handler is the test itself, and a bare HTTP client. All is cleaned up when the test
 * ends. */
#ifndef TESTS_UNIT_API_FAKE_SERVER_H
#define TESTS_UNIT_API_FAKE_SERVER_H

#include <pthread.h>
#include <stdatomic.h>

#include "api/buffer.h"
#include "api/server.h"
#include "muster/v1/methods.h"
#include "muster/v1/muster.pb-c.h"
#include "proto/support/message.h"
#include "tests/support/test.h"

#define FULL_TOKEN "full-0123456789abcdef"
#define READER_TOKEN "reader+0123456789abcdef"
#define PLAYER_TOKEN "player-0123456789abcdef" /* of team 2 in the world "arena" */

/* Waits for something that another thread does. It ends the test if that takes ten seconds. */
#define AWAIT(condition)                                                                                               \
    for (int waited = 0; !(condition); waited++)                                                                       \
    REQUIRE(fake_pause(waited))

enum {
    FAKE_MAX_CALLS = 64
};

typedef struct fake_server {
    api_server *server;
    api_server_status status;
    pthread_mutex_t lock;
    api_call *calls[FAKE_MAX_CALLS];
    size_t taken;
    atomic_size_t dispatched;
    atomic_int reports, last_code;
    atomic_int left, drained, released, received;
} fake_server;

/* The options give limits, routes and a policy, and say which listeners there are; REST alone if neither. */
fake_server *fake_start(api_server_options options);

const api_policy *fake_policy_with_tokens(void);
bool fake_pause(int waited);

/* The next call that was dispatched, for the test to finish. */
api_call *fake_take(fake_server *fake);

/* Counts the call's news in the fake. */
void fake_listen(fake_server *fake, api_call *call);

/* Answers with a response that has nothing set. */
void fake_reply(api_call *call);

/* A payload of frames for one tick. */
api_payload *fake_frames(uint32_t tick, size_t parts, size_t rows);

typedef struct http_client {
    int socket;
    api_buffer heard;
    size_t consumed;
} http_client;

http_client *http_connect(uint16_t port);
void http_send(http_client *client, const void *data, size_t size);
void http_hang_up(http_client *client);

/* `line` is such as "GET /v1/worlds"; each header ends with CRLF. */
http_client *http_ask(const fake_server *fake, const char *line, const char *headers, const char *body);
void http_ask_again(http_client *client, const char *line, const char *headers, const char *body);

/* What comes next, up to and including `end`, or with NULL up to the connection's end. */
const char *http_read_until(http_client *client, const char *end);

/* One whole response that has a Content-Length. */
const char *http_response(http_client *client);

#endif
