/* The course of one request. libmicrohttpd calls the handler for the headers, for each piece of the body, at the
 * body's end, and again each time that the connection is resumed. */
#include <stdlib.h>

#include "api/clock.h"
#include "api/rest/rest.h"

static void announce(api_call *call, bool *flag)
{
    rest_exchange *exchange = (rest_exchange *)call;

    pthread_mutex_lock(&exchange->rest->lock);
    *flag = true;
    rest_wake(exchange);
    pthread_mutex_unlock(&exchange->rest->lock);
}

static void begin(api_call *call)
{
    announce(call, &((rest_exchange *)call)->streaming);
}

static void write_piece(api_call *call, api_payload *payload, api_bytes bytes)
{
    (void)payload;
    ((rest_exchange *)call)->piece = bytes;
    announce(call, &((rest_exchange *)call)->has_piece);
}

static void ask_for_message(api_call *call)
{
    announce(call, &((rest_exchange *)call)->wants_message);
}

/* A large answer is finished on a worker, and gzipped there. A small one may be finished on a world's thread. */
static void finish(api_call *call)
{
    if (call->encoded.size > API_INLINE_BYTES)
        rest_gzip_answer((rest_exchange *)call);
    announce(call, &((rest_exchange *)call)->finished);
}

static void destroy(api_call *call)
{
    free(call);
}

static const api_call_operations OPERATIONS = {.transport = API_REST,
                                               .decode = rest_decode,
                                               .begin = begin,
                                               .write = write_piece,
                                               .finish = finish,
                                               .read = ask_for_message,
                                               .destroy = destroy};

/* Answering before the body has been read closes the connection, so a small body is read and dropped. */
static bool has_large_body(const rest_exchange *exchange)
{
    const char *length = rest_header(exchange, MHD_HTTP_HEADER_CONTENT_LENGTH);

    return rest_header(exchange, MHD_HTTP_HEADER_TRANSFER_ENCODING) != NULL ||
           (length != NULL && strtoull(length, NULL, 10) > API_INLINE_BYTES);
}

static enum MHD_Result open_exchange(rest_connection *connection, const char *url, const char *verb, void **state)
{
    rest_exchange *exchange = calloc(1, sizeof *exchange);
    mu_error error;

    if (exchange == NULL)
        return MHD_NO;
    api_call_init(&exchange->call, connection->rest->server, &OPERATIONS);
    exchange->rest = connection->rest;
    exchange->connection = connection;
    connection->exchange = exchange;
    connection->since = exchange->call.started;
    *state = exchange;
    if (rest_examine(exchange, url, verb, &error))
        return MHD_YES;
    exchange->refused = true;
    exchange->call.error = error;
    if (!has_large_body(exchange))
        return MHD_YES;
    connection->lingers = true;
    return rest_send_error(exchange);
}

static void receive(rest_exchange *exchange, const char *data, size_t size)
{
    api_call *call = &exchange->call;

    if (exchange->refused || call->method == NULL || api_call_add_body(call, data, size, &call->error))
        return;
    exchange->refused = true;
    if (!api_call_check_body_size(call, call->body.size + size, NULL))
        exchange->status = MHD_HTTP_CONTENT_TOO_LARGE;
    api_call_free_body(call);
}

static enum MHD_Result answer_or_wait(rest_exchange *exchange)
{
    pthread_mutex_lock(&exchange->rest->lock);
    const bool streaming = exchange->streaming;
    const bool finished = exchange->finished;
    pthread_mutex_unlock(&exchange->rest->lock);

    if (streaming)
        return api_is_bidirectional(exchange->call.method) ? rest_open_websocket(exchange) : rest_send_stream(exchange);
    if (finished && exchange->call.error.code != MU_OK)
        return rest_send_error(exchange);
    if (finished)
        return exchange->page != NULL ? rest_send_page(exchange) : rest_send_answer(exchange);
    rest_suspend(exchange->connection);
    return MHD_YES;
}

static enum MHD_Result act(rest_exchange *exchange)
{
    if (exchange->refused)
        return rest_send_error(exchange);
    if (exchange->preflight)
        return rest_send_preflight(exchange);
    if (exchange->page != NULL && exchange->call.method == NULL)
        return rest_send_page(exchange);
    exchange->phase = REST_HANDLING;
    api_call_start(&exchange->call);
    return answer_or_wait(exchange);
}

enum MHD_Result rest_handle(void *context, struct MHD_Connection *handle, const char *url, const char *verb,
                            const char *version, const char *data, size_t *size, void **state)
{
    rest_connection *connection = MHD_get_connection_info(handle, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    rest_exchange *exchange = *state;

    (void)context;
    (void)version;
    if (connection == NULL || connection->gone)
        return MHD_NO;
    if (exchange == NULL)
        return open_exchange(connection, url, verb, state);
    if (*size > 0) {
        receive(exchange, data, *size);
        *size = 0;
        return MHD_YES;
    }
    return exchange->phase == REST_RECEIVING ? act(exchange) : answer_or_wait(exchange);
}

void rest_complete(void *context, struct MHD_Connection *handle, void **state, enum MHD_RequestTerminationCode why)
{
    rest_exchange *exchange = *state;

    (void)context;
    (void)handle;
    (void)why;
    if (exchange == NULL)
        return;
    *state = NULL;
    exchange->connection->exchange = NULL;
    exchange->connection->since = api_clock_seconds();
    exchange->connection = NULL;
    api_call_close(&exchange->call);
    api_call_release(&exchange->call);
}
