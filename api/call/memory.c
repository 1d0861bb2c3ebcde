/* The memory of requests and answers on their way.
 *
 * A call has one claim, for its body, its arena and its encoded answer together. Small and large claims draw on
 * allowances of their own, so that large transfers cannot shut out small ones. Decoding needs far more than a body's
 * size for a moment, and is bounded apart from these: see api_call_start. */
#include "api/call/transport.h"
#include "api/clock.h"
#include "api/freeing.h"

/* While others are being refused for memory, a large transfer gets much less time. */
enum {
    CROWDED_SECONDS = 2,
    CROWDED_BYTES_PER_SECOND = 1 << 20
};

static api_allowance *allowance_for(const api_call *call, size_t size)
{
    return size > API_INLINE_BYTES ? &call->server->large_transfers : &call->server->small_transfers;
}

static bool refuse_for_memory(const api_allowance *allowance, api_verdict verdict, mu_error *error)
{
    if (verdict == API_OVER_SHARE)
        return mu_fail(
            error, MU_RESOURCE_EXHAUSTED,
            "this token has its share of the %zu MiB for requests and answers on their way; try again shortly",
            allowance->limit >> 20);
    return mu_fail(error, MU_UNAVAILABLE,
                   "the limit of %zu MiB for requests and answers on their way is reached; try again shortly",
                   allowance->limit >> 20);
}

bool api_call_claim_memory(api_call *call, size_t size, mu_error *error)
{
    api_allowance *allowance = allowance_for(call, size);
    const api_verdict verdict = api_claim_take(&call->memory_claim, allowance, call->rights, size);

    return verdict == API_GRANTED || refuse_for_memory(allowance, verdict, error);
}

bool api_call_check_body_size(const api_call *call, size_t size, mu_error *error)
{
    const api_limits *limits = &call->server->options.limits;
    const bool upload = api_is_upload(call->method);
    const size_t limit = upload ? limits->upload_bytes : limits->body_bytes;
    const bool lowered = limit == (upload ? limits->buffered_bytes : limits->buffered_bytes / 2);
    const char *flag = upload ? "--max-upload" : "--max-body";

    return size <= limit ||
           mu_fail(error, MU_RESOURCE_EXHAUSTED, "the %s is larger than the limit of %zu bytes (%.4g MiB; %s)",
                   upload ? "upload" : "request body", limit, (double)limit / (1 << 20),
                   lowered ? "--max-memory" : flag);
}

bool api_call_expect_body(api_call *call, size_t size, mu_error *error)
{
    if (size <= API_INLINE_BYTES)
        return true;
    if (!api_call_claim_memory(call, call->body.size + size, error))
        return false;
    return api_buffer_reserve(&call->body, size) != NULL || error_out_of_memory(error);
}

bool api_call_add_body(api_call *call, const void *data, size_t size, mu_error *error)
{
    const size_t total = call->body.size + size;

    if (!api_call_check_body_size(call, total, error))
        return false;
    call->request_bytes += size;
    if (total > call->memory_claim.amount && !api_call_claim_memory(call, total, error))
        return false;
    api_buffer_add(&call->body, data, size);
    return !call->body.failed || error_out_of_memory(error);
}

void api_call_free_body(api_call *call)
{
    api_give_back_buffer(&call->body);
    api_claim_release(&call->memory_claim);
}

bool api_call_claim_answer(api_call *call, mu_error *error)
{
    const bool reads = call->method->access == SCHEMA_READ || call->method->access == SCHEMA_TEAM_READ;
    const size_t size = call->body.size + call->memory.used + call->encoded.size;

    if (reads && size > API_INLINE_BYTES)
        return api_call_claim_memory(call, size, error);
    api_claim_force(&call->memory_claim, allowance_for(call, size), call->rights, size);
    return true;
}

static bool is_slow_for_a_crowd(double seconds, size_t bytes)
{
    return seconds > CROWDED_SECONDS + (double)bytes / CROWDED_BYTES_PER_SECOND;
}

void api_stream_hurry(api_call *call)
{
    pthread_mutex_lock(&call->lock);
    if (call->writing && call->hurried_at == 0)
        call->hurried_at = api_clock_seconds();
    pthread_mutex_unlock(&call->lock);
}

bool api_call_has_ignored_hurry(api_call *call, double now)
{
    pthread_mutex_lock(&call->lock);
    const bool ignored = call->hurried_at > 0 && is_slow_for_a_crowd(now - call->hurried_at, call->write_bytes);
    pthread_mutex_unlock(&call->lock);
    return ignored;
}

bool api_call_is_in_the_way(const api_call *call, double seconds, size_t bytes)
{
    return is_slow_for_a_crowd(seconds, bytes) &&
           api_allowance_was_full_since(&call->server->large_transfers, api_clock_seconds() - CROWDED_SECONDS);
}

bool api_call_is_too_slow(const api_call *call, double seconds, size_t bytes)
{
    return seconds > call->server->options.limits.request_seconds + (double)bytes / API_SLOWEST_BYTES_PER_SECOND;
}
