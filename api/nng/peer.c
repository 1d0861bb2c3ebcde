#include "api/nng/peer.h"

#include <stdlib.h>

#include "api/clock.h"

enum {
    GREETING_SECONDS = 10,
    PARTING_SECONDS = 1,
    MOST_REMARKS_A_SWEEP = 64
};

/* A stalled subscriber holds on to the last messages sent, so fewer are kept the larger they are. */
enum {
    QUEUE_BYTES = 16 << 20,
    FEWEST_QUEUED = 3,
    MOST_QUEUED = 4095
};

static parcel *take_queued(pub_peer *self)
{
    parcel *oldest = self->queued;

    self->queued = --self->queued_count > 0 ? oldest->next : NULL;
    self->queued_bytes -= oldest->size;
    return oldest;
}

static void enter_stage(pub_peer *self, peer_stage stage)
{
    if (self->stage == PEER_SUBSCRIBED) {
        LIST_REMOVE(self, in_audience);
        self->audience->subscribers--;
        self->listener->options.seats->taken--;
    }
    self->stage = stage;
}

void peer_close(pub_peer *self)
{
    if (self->stage == PEER_CLOSED)
        return;
    enter_stage(self, PEER_CLOSED);
    nng_stream_close(self->stream);
}

/* NNG's TLS forgets a failure that comes while nothing is being read or written, and what is begun later never ends. */
void peer_sweep(pub_peer *self, double now)
{
    nng_sockaddr address;

    self->remarks = 0;
    if (((self->stage != PEER_SUBSCRIBED || self->writing) && now > self->deadline) ||
        (self->listener->is_secure && nng_stream_get_addr(self->stream, NNG_OPT_REMADDR, &address) != 0))
        peer_close(self);
}

static void free_if_finished(pub_peer *self)
{
    if (self->stage != PEER_CLOSED || self->reading || self->writing)
        return;
    LIST_REMOVE(self, in_listener);
    pthread_cond_signal(&self->listener->emptied);
    nng_aio_reap(self->read);
    nng_aio_reap(self->write);
    nng_stream_free(self->stream);
    parcel_release(self->in_hand);
    parcel_release(self->answer);
    while (self->queued != NULL)
        parcel_release(take_queued(self));
    parcel_release(self->last_words);
    free(self);
}

/* ---- Writing ---- */

static parcel *take_next(pub_peer *self)
{
    if (self->answer == NULL && self->queued != NULL)
        return take_queued(self);

    parcel **place = self->answer != NULL ? &self->answer : &self->last_words;
    parcel *next = *place;
    *place = NULL;
    return next;
}

/* TLS may still be holding what was written, so there the peer hangs up, or its deadline comes. */
static void write_more(pub_peer *self)
{
    if (self->stage == PEER_CLOSED || self->writing)
        return;
    if (self->in_hand == NULL || self->written == self->in_hand->size) {
        parcel_release(self->in_hand);
        self->in_hand = take_next(self);
        self->written = 0;
    }
    if (self->in_hand == NULL) {
        if (self->stage == PEER_PARTING && !self->listener->is_secure)
            peer_close(self);
        return;
    }
    if (self->stage == PEER_SUBSCRIBED)
        self->deadline = api_clock_seconds() + self->listener->options.idle_seconds;
    self->writing = true;
    nng_aio_set_iov(self->write, 1,
                    &(nng_iov){self->in_hand->bytes + self->written, self->in_hand->size - self->written});
    nng_stream_send(self->stream, self->write);
}

static void on_written(void *context)
{
    pub_peer *self = context;
    pthread_mutex_t *lock = &self->listener->lock;

    pthread_mutex_lock(lock);
    self->writing = false;
    self->written += nng_aio_count(self->write);
    if (nng_aio_result(self->write) != 0)
        peer_close(self);
    write_more(self);
    free_if_finished(self);
    pthread_mutex_unlock(lock);
}

/* It takes the place of one that has not been started on. Without one, for lack of memory, the peer is dropped. */
static void send_answer(pub_peer *self, parcel *answer)
{
    parcel_release(self->answer);
    self->answer = answer;
    if (answer == NULL)
        peer_close(self);
    write_more(self);
}

void peer_queue(pub_peer *self, parcel *message)
{
    message->references++;
    if (self->queued_count++ == 0)
        self->queued = message;
    self->queued_bytes += message->size;
    while (self->queued_count > MOST_QUEUED || (self->queued_bytes > QUEUE_BYTES && self->queued_count > FEWEST_QUEUED))
        parcel_release(take_queued(self));
    write_more(self);
}

static void part_with(pub_peer *self, parcel *last_words)
{
    enter_stage(self, PEER_PARTING);
    self->deadline = api_clock_seconds() + PARTING_SECONDS;
    self->last_words = last_words;
    write_more(self);
}

void peer_dismiss(pub_peer *self)
{
    part_with(self, self->listener->options.kind == WIRE_WEBSOCKET ? wire_farewell() : NULL);
}

/* ---- Reading. Each `hear_` function returns how many bytes it has used, or 0 to wait for more. ---- */

static bool subscribe(pub_peer *self, const handshake *request, mu_error *error)
{
    const pub_listener_options *options = &self->listener->options;

    self->audience = options->admit(options->context, request, error);
    if (self->audience == NULL)
        return false;
    if (++options->seats->taken > options->seats->limit) {
        options->seats->taken--;
        return mu_fail(error, MU_RESOURCE_EXHAUSTED, "the limit of %u subscribers is reached; raise --max-subscribers",
                       options->seats->limit);
    }
    self->stage = PEER_SUBSCRIBED;
    self->audience->subscribers++;
    LIST_INSERT_HEAD(&self->audience->peers, self, in_audience);
    return true;
}

/* After its greeting, a subscriber has nothing to say. */
static size_t hear_greeting(pub_peer *self, const uint8_t *bytes, size_t size)
{
    if (self->stage == PEER_GREETING && size < WIRE_GREETING_BYTES)
        return 0;
    if (self->stage != PEER_GREETING || !wire_is_subscribers_greeting(bytes) || !subscribe(self, NULL, NULL)) {
        peer_close(self);
        return size;
    }
    return WIRE_GREETING_BYTES;
}

static size_t hear_handshake(pub_peer *self, uint8_t *bytes, size_t size)
{
    const size_t used = handshake_size(bytes, size);
    mu_error error = {.code = MU_INVALID_ARGUMENT, .message = "the request's headers are over 16 KiB"};
    handshake request;

    if (used == 0 && size < HANDSHAKE_MAX_BYTES)
        return 0;
    if (used > 0 && handshake_read(bytes, used, &request, &error) && subscribe(self, &request, &error))
        send_answer(self, handshake_acceptance(&request));
    else
        part_with(self, handshake_refusal(&error));
    return used;
}

static size_t hear_remark(pub_peer *self, uint8_t *bytes, size_t size)
{
    parcel *answer = NULL;
    size_t used = 0;
    const wire_remark remark = wire_read_remark(bytes, size, &used, &answer);

    if (remark == WIRE_UNFINISHED)
        return 0;
    if (remark == WIRE_PING)
        send_answer(self, answer);
    if (self->stage == PEER_SUBSCRIBED && (remark == WIRE_FAREWELL || ++self->remarks > MOST_REMARKS_A_SWEEP))
        peer_dismiss(self);
    return used;
}

static void hear(pub_peer *self)
{
    uint8_t *bytes = self->heard;

    for (size_t used = 1; used > 0 && self->heard_size > 0 && self->stage <= PEER_SUBSCRIBED;) {
        if (self->listener->options.kind != WIRE_WEBSOCKET)
            used = hear_greeting(self, bytes, self->heard_size);
        else if (self->stage == PEER_GREETING)
            used = hear_handshake(self, bytes, self->heard_size);
        else
            used = hear_remark(self, bytes, self->heard_size);
        bytes += used;
        self->heard_size -= used;
    }
    if (self->stage > PEER_SUBSCRIBED)
        self->heard_size = 0;
    memmove(self->heard, bytes, self->heard_size);
}

/* A peer that is not closed is always being read, so that it is seen to leave. */
static void read_more(pub_peer *self)
{
    self->reading = self->stage != PEER_CLOSED;
    if (!self->reading)
        return;
    nng_aio_set_iov(self->read, 1, &(nng_iov){self->heard + self->heard_size, self->heard_room - self->heard_size});
    nng_stream_recv(self->stream, self->read);
}

static void on_read(void *context)
{
    pub_peer *self = context;
    pthread_mutex_t *lock = &self->listener->lock;

    pthread_mutex_lock(lock);
    self->heard_size += nng_aio_count(self->read);
    if (nng_aio_result(self->read) != 0 || nng_aio_count(self->read) == 0)
        peer_close(self);
    hear(self);
    read_more(self);
    free_if_finished(self);
    pthread_mutex_unlock(lock);
}

void peer_welcome(pub_listener *listener, nng_stream *stream)
{
    const bool is_websocket = listener->options.kind == WIRE_WEBSOCKET;
    const size_t room = is_websocket ? HANDSHAKE_MAX_BYTES : WIRE_GREETING_BYTES + 1;
    pub_peer *self = malloc(sizeof *self + room);

    if (self == NULL) {
        nng_stream_free(stream);
        return;
    }
    *self = (pub_peer){
        .listener = listener, .deadline = api_clock_seconds() + GREETING_SECONDS, .stream = stream, .heard_room = room};
    LIST_INSERT_HEAD(&listener->peers, self, in_listener);
    if (listener->closing || nng_aio_alloc(&self->read, on_read, self) != 0 ||
        nng_aio_alloc(&self->write, on_written, self) != 0)
        peer_close(self);
    else if (!is_websocket)
        send_answer(self, wire_greeting());
    read_more(self);
    free_if_finished(self);
}
