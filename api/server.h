/* The REST and gRPC listeners. They serve every method of the schema through one callback.
 *
 * To stop: api_server_stop, then let every handler finish the calls that it holds, then api_server_destroy. Block
 * signals before starting, since the libraries start threads. Everything in the options outlives the server. */
#ifndef API_SERVER_H
#define API_SERVER_H

#include "api/access/policy.h"
#include "api/address.h"
#include "api/call.h"
#include "api/log.h"

typedef struct api_server api_server;

/* The NNG sockets have the same default. */
enum {
    API_DEFAULT_IDLE_SECONDS = 60
};

/* A zero takes the default. */
typedef struct api_limits {
    size_t memory_bytes;      /* the server's limit, which lowers the next four in proportion: none */
    size_t body_bytes;        /* a request: 32 MiB */
    size_t decode_bytes;      /* memory to decode one: 256 MiB */
    size_t upload_bytes;      /* a raw upload, such as a snapshot: 512 MiB */
    size_t buffered_bytes;    /* large requests and answers on their way: 256 MiB more than one upload */
    uint32_t connections;     /* on each listener: 1,024 */
    uint32_t streams;         /* open streams, REST and gRPC together: 512 */
    uint32_t calls;           /* unfinished calls, streams included: 8,192 */
    uint32_t idle_seconds;    /* a connection that neither sends nor reads: 60 */
    uint32_t request_seconds; /* to send a request, plus a second for each 64 KiB that has arrived: 30 */
} api_limits;

/* What one use of memory on the way to or from callers gets, such as decoding: a quarter, and at least 16 MiB. */
size_t api_part_of_memory(size_t memory_bytes);

/* A plain HTTP answer. */
typedef struct api_page {
    unsigned status; /* starts as 404 */
    const char *content_type;
    const void *body;
    size_t size;
    bool free_body;              /* from malloc; otherwise it is static */
    const char *security_policy; /* a Content-Security-Policy, or NULL */
} api_page;

/* A GET route beside the methods. /openapi.json is built in. */
typedef struct api_route {
    const char *path; /* exact, or with a final '*' a prefix; the first match serves. /v1/ is never matched */
    bool open;        /* needs no token. Other routes refuse a player's */
    void (*serve)(void *context, const char *path, api_page *page); /* on the network thread: must not wait */
} api_route;

typedef enum api_transport {
    API_REST,
    API_GRPC,
} api_transport;

/* Made once for each call when it is over, refused ones included. */
typedef struct api_call_report {
    const schema_method *method; /* NULL if there is no such method */
    api_transport transport;
    mu_code code;
    double seconds;
    size_t request_bytes;
    size_t response_bytes;
} api_call_report;

typedef struct api_server_options {
    const char *http_address; /* NULL: no such listener */
    const char *grpc_address;
    const api_policy *policy; /* NULL: no tokens, no TLS */
    api_limits limits;
    const api_route *routes;
    size_t route_count;
    void (*dispatch)(void *context, api_call *call);               /* on a network or worker thread: must not wait */
    void (*observe)(void *context, const api_call_report *report); /* optional; on any thread */
    void *context;
    api_log log;
} api_server_options;

typedef struct api_server_status {
    api_address http, grpc; /* as bound, so with the real port */
    api_limits limits;      /* with the defaults filled in */
    uint32_t http_connections;
    uint32_t calls;
    uint32_t streams;
    size_t buffered_bytes; /* of requests and answers on their way, large and small */
} api_server_status;

api_server *api_server_start(const api_server_options *options, mu_error *error);

/* What gRPC health says. It starts as false. */
void api_server_set_ready(api_server *server, bool ready);

/* A line of text if a listener cannot take connections, and otherwise NULL. gRPC health follows this too. */
const char *api_server_why_not_ready(const api_server *server);

/* How many file descriptors the listeners have open when they are at their limits. */
size_t api_server_most_descriptors(const api_server *server);

api_server_status api_server_describe(api_server *server);

/* Ends the streams, gives other calls a second to finish, and closes the listeners. Nothing is dispatched afterwards,
 * and the calls that handlers still hold have left. */
void api_server_stop(api_server *server);

/* Stops the server if need be. It waits for the calls that handlers still hold to be finished, and for their
 * `released` callbacks. */
void api_server_destroy(api_server *server);

#endif
