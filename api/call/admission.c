/* A call's way in: rights, limits, decoding and dispatch; and its end. */
#include <assert.h>

#include "api/call/transport.h"
#include "api/clock.h"
#include "api/freeing.h"
#include "proto/support/field.h"

enum {
    /* Decoding takes up to about 250 times a body's size, so one that is this much below the limit stays well under it.
     */
    LARGE_BODY_DIVISOR = 1024,
    DECODED_BYTES_PER_SECOND = 8 << 20
};

void api_call_init(api_call *call, api_server *server, const api_call_operations *operations)
{
    call->server = server;
    call->operations = operations;
    call->started = api_clock_seconds();
    atomic_init(&call->references, 1);
    pthread_mutex_init(&call->lock, NULL);
}

void api_call_retain(api_call *call)
{
    const unsigned before = atomic_fetch_add(&call->references, 1);

    assert(before > 0);
}

static void report(const api_call *call)
{
    const api_server_options *options = &call->server->options;

    if (options->observe != NULL && !call->unreported)
        options->observe(options->context, &(api_call_report){.method = call->method,
                                                              .transport = call->operations->transport,
                                                              .code = call->error.code,
                                                              .seconds = api_clock_seconds() - call->started,
                                                              .request_bytes = call->request_bytes,
                                                              .response_bytes = call->response_bytes});
}

static void destroy(void *context)
{
    api_call *call = context;

    assert(call->references == 0 && !call->scheduled);
    report(call);
    api_queued_free(call->first);
    if (call->listener != NULL && call->listener->released != NULL)
        call->listener->released(call->context);
    api_call_free_body(call);
    api_buffer_free(&call->encoded);
    api_give_back_arena(&call->memory);
    pthread_mutex_destroy(&call->lock);
    api_claim_release(&call->stream_claim);
    api_claim_release(&call->call_claim);
    call->operations->destroy(call);
}

void api_call_release(api_call *call)
{
    const unsigned before = atomic_fetch_sub(&call->references, 1);

    assert(before > 0);
    if (before > 1)
        return;
    /* The handler's callbacks, a payload's included, must not run inside the handler's own call to finish. */
    if (call->first != NULL || (call->listener != NULL && call->listener->released != NULL)) {
        call->job = (api_job){.run = destroy, .context = call};
        api_workers_post(call->server->workers, &call->job);
    } else {
        destroy(call);
    }
}

static bool check_role(const schema_method *method, const api_rights *rights, mu_error *error)
{
    const api_role role = rights->role;

    if (role == API_READ_ONLY && method->access != SCHEMA_READ && method->access != SCHEMA_TEAM_READ)
        return mu_fail(error, MU_PERMISSION_DENIED, "a read-only token cannot call %s; use one with full access",
                       method->name);
    if (role != API_PLAYER || method->access == SCHEMA_TEAM_READ || method->access == SCHEMA_TEAM_CHANGE ||
        (method->rights & rights->allow) != 0)
        return true;
    return mu_fail(error, MU_PERMISSION_DENIED, "a player's token cannot call %s%s", method->name,
                   method->rights != 0 ? " without the right to; issue one with that in `allow`" : "");
}

static bool refuse_as_stopping(mu_error *error)
{
    return mu_fail(error, MU_UNAVAILABLE, "the server is stopping; try again when it is back");
}

bool api_call_admit(api_call *call, mu_error *error)
{
    api_server *server = call->server;

    if (!check_role(call->method, call->rights, error))
        return false;
    if (server->stopping)
        return refuse_as_stopping(error);
    /* An earlier deletion is found by the token's world. */
    if (call->rights->digest != NULL)
        call->revocations_seen = server->options.policy->issuer->revocation_count;
    api_verdict verdict = api_claim_take(&call->call_claim, &server->calls, call->rights, 1);
    if (verdict != API_GRANTED)
        return api_allowance_refuse(&server->calls, verdict, "calls in progress", "--max-calls", error);
    if (call->method->server_streams && !call->inner)
        verdict = api_claim_take(&call->stream_claim, &server->streams, call->rights, 1);
    if (verdict == API_GRANTED)
        return true;
    api_claim_release(&call->call_claim);
    return api_allowance_refuse(&server->streams, verdict, "open streams", "--max-streams", error);
}

/* The answer is the same whether or not the other world exists. */
static bool check_world(const api_call *call, mu_error *error)
{
    if (call->rights->role != API_PLAYER)
        return true;
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(call->method->request, "world");
    return field == NULL || strcmp(*(char **)field_member(call->request, field), call->rights->world) == 0 ||
           mu_fail(error, MU_PERMISSION_DENIED, "this token is only for world \"%s\"", call->rights->world);
}

static bool decode(api_call *call, mu_error *error)
{
    if (call->left)
        return mu_fail(error, MU_CANCELLED, "the caller has left");
    if (!call->operations->decode(call, error) || !check_world(call, error) || !api_call_open_page_token(call, error)) {
        api_call_free_body(call);
        return false;
    }
    /* An upload stays where it is for the life of the call, since a copy would double the memory that it takes. */
    if (api_is_upload(call->method)) {
        *api_raw_data(call->request) = (ProtobufCBinaryData){call->body.size, (uint8_t *)call->body.data};
        return true;
    }
    api_give_back_buffer(&call->body);
    return api_call_claim_memory(call, call->memory.used, error);
}

static void decode_and_dispatch(void *context)
{
    api_call *call = context;
    api_server *server = call->server;
    mu_error error;
    bool accepted = decode(call, &error);

    /* What a refused request was decoded to is on no allowance, so it must not wait for the caller to read why. */
    if (!accepted && call->memory.used > API_INLINE_BYTES) {
        call->request = NULL;
        api_give_back_arena(&call->memory);
    }

    pthread_mutex_lock(&call->lock);
    call->scheduled = false;
    if (call->ending)
        api_call_schedule(call);
    pthread_mutex_unlock(&call->lock);

    pthread_rwlock_rdlock(&server->dispatching);
    accepted = accepted && (!server->stopping || refuse_as_stopping(&error));
    if (accepted)
        server->options.dispatch(server->options.context, call);
    pthread_rwlock_unlock(&server->dispatching);
    if (!accepted)
        api_call_fail(call, &error);
}

/* One large body is decoded at a time, which bounds the memory that decoding takes. Smaller ones have a thread of their
 * own, so as not to wait for it. The more bytes a token has on their way, the longer its next body waits for others. */
static void post_to_decoder(api_call *call)
{
    api_server *server = call->server;
    const bool is_large =
        !api_is_upload(call->method) && call->body.size > server->options.limits.decode_bytes / LARGE_BODY_DIVISOR;
    const double backlog_seconds =
        (double)api_allowance_held(&server->large_transfers, call->rights) / DECODED_BYTES_PER_SECOND;

    api_workers_post_ranked(is_large ? server->large_decoder : server->decoder, &call->job,
                            api_clock_seconds() + backlog_seconds);
}

void api_call_start(api_call *call)
{
    /* Decoding borrows the call's one job. That is free unless gRPC reported a cancellation before the request. */
    pthread_mutex_lock(&call->lock);
    const bool over = call->ending;
    call->scheduled |= !over;
    pthread_mutex_unlock(&call->lock);
    if (over)
        return;
    api_call_retain(call);
    call->job = (api_job){.run = decode_and_dispatch, .context = call};
    if (call->body.size > API_INLINE_BYTES)
        post_to_decoder(call);
    else
        decode_and_dispatch(call);
}

api_stop_stage api_stop_stage_after(double seconds)
{
    if (seconds < 1)
        return API_ENDING_STREAMS;
    return seconds < 1.25 ? API_ENDING_CALLS : API_CLOSING;
}

void api_call_wind_down(api_call *call, api_stop_stage stage)
{
    mu_error error;

    if (stage >= API_ENDING_CALLS ||
        (stage == API_ENDING_STREAMS && call->method->server_streams && !call->method->raw)) {
        refuse_as_stopping(&error);
        api_call_interrupt(call, &error);
    } else if (call->method->server_streams && call->rights->digest != NULL &&
               !api_issuer_check(call->server->options.policy->issuer, call->rights, &call->revocations_seen, &error)) {
        api_call_interrupt(call, &error);
    }
}
