/* A blocking gRPC client for the schema's methods. Threads may share a client, which connects and reconnects by
 * itself. A stream belongs to one thread at a time, except that any thread may cancel it. Close streams first. */
#ifndef API_GRPC_CLIENT_H
#define API_GRPC_CLIENT_H

#include "proto/support/arena.h"
#include "proto/support/error.h"
#include "proto/support/schema.h"

typedef struct api_client api_client;
typedef struct api_client_stream api_client_stream;

typedef struct api_client_options {
    const char *address; /* "host:port" */
    const char *token;   /* optional */
    bool tls;
    const char *authority_path; /* PEM certificates to trust, which implies TLS; NULL: the system's */
    const char *server_name;    /* optional: the name that the certificate must have, in place of the host */
    bool forwarding;            /* marks each call as passed on by a node: see api_call_forwarded */
} api_client_options;

api_client *api_client_open(const api_client_options *options, mu_error *error);
void api_client_close(api_client *client);

/* A unary call. The answer is in the arena; NULL on failure, with the server's code and message. A timeout of 0 is
 * none. */
ProtobufCMessage *api_client_call(api_client *client, const schema_method *method, const ProtobufCMessage *request,
                                  int timeout_ms, arena *memory, mu_error *error);

/* Starts a call of any kind. `token`, unless NULL, replaces the client's. */
api_client_stream *api_client_start(api_client *client, const schema_method *method, const char *token,
                                    mu_error *error);

/* Waits until the request is on its way. False if the call is over: receiving then gives the cause. On a method that
 * takes one request, this also says that there are no more. */
bool api_client_send(api_client_stream *stream, const ProtobufCMessage *request);
void api_client_finish_sending(api_client_stream *stream);

typedef enum api_received {
    API_RECEIVED_MESSAGE,
    API_RECEIVED_NOTHING, /* in the time given; ask again */
    API_RECEIVED_END,     /* the call succeeded */
    API_RECEIVED_ERROR,
} api_received;

/* A timeout of 0 polls, and a negative one waits without end. */
api_received api_client_receive(api_client_stream *stream, int timeout_ms, arena *memory, ProtobufCMessage **answer,
                                mu_error *error);

void api_client_cancel(api_client_stream *stream);
void api_client_stream_close(api_client_stream *stream); /* cancels a call that is not over */

#endif
