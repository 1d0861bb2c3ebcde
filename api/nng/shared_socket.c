#include "api/nng/shared_socket.h"

#include <endian.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

enum {
    GREETING_BYTES = 8,
    GREETING_MS = 10000,
    ACCEPT_RETRY_MS = 100,
    IPC_MESSAGE = 1 /* on ipc://, the byte before a message's length */
};

/* Each side starts with "\0SP\0", its protocol's number and two zeros. */
static const uint8_t PUB_GREETING[GREETING_BYTES] = {0, 'S', 'P', 0, 0, 0x20};
static const uint8_t SUB_GREETING[GREETING_BYTES] = {0, 'S', 'P', 0, 0, 0x21};

/* A message as it goes on the wire. */
typedef struct parcel {
    uint32_t references;
    size_t size;
    uint8_t bytes[];
} parcel;

/* Nothing is started on it once it is closed, and it is freed when its read and its write have both ended. */
typedef struct peer {
    shared_socket *socket;
    LIST_ENTRY(peer) link;
    nng_stream *stream;
    nng_aio *read, *write;
    bool reading, writing, subscribed, closed;
    uint8_t heard[GREETING_BYTES + 1]; /* a subscriber has nothing to say after its greeting */
    size_t heard_size;
    uint64_t next; /* the number of the next message for it */
    parcel *held;
    nng_iov unwritten;
} peer;

struct shared_socket {
    pub_gate *gate;
    bool is_ipc;
    nng_stream_listener *listener;
    nng_aio *accept;
    atomic_uint subscribers;

    pthread_mutex_t lock; /* guards the rest, with every peer and parcel */
    pthread_cond_t emptied;
    bool closing, resting;
    LIST_HEAD(, peer) peers;
    parcel *backlog[PUB_MOST_QUEUED]; /* the messages from `first` to before `end`, by their numbers' remainders */
    uint64_t first, end;
    size_t backlog_bytes;
};

static void release(parcel *message)
{
    if (message != NULL && --message->references == 0)
        free(message);
}

static void drop_oldest(shared_socket *self)
{
    parcel *oldest = self->backlog[self->first++ % PUB_MOST_QUEUED];

    self->backlog_bytes -= oldest->size;
    release(oldest);
}

/* Drops what every subscriber has had, and what the slowest are too far behind to get. */
static void trim_backlog(shared_socket *self)
{
    uint64_t wanted = self->end;

    for (const peer *each = LIST_FIRST(&self->peers); each != NULL; each = LIST_NEXT(each, link))
        if (each->subscribed && each->next < wanted)
            wanted = each->next;
    while (self->first < wanted || self->end - self->first == PUB_MOST_QUEUED ||
           (self->backlog_bytes > PUB_QUEUE_BYTES && self->end - self->first > PUB_FEWEST_QUEUED))
        drop_oldest(self);
}

static void close_peer(peer *self)
{
    if (self->closed)
        return;
    self->closed = true;
    nng_stream_close(self->stream);
    if (!self->subscribed)
        return;
    self->subscribed = false;
    self->socket->subscribers--;
    self->socket->gate->subscribers--;
    trim_backlog(self->socket);
}

static void free_if_finished(peer *self)
{
    if (!self->closed || self->reading || self->writing)
        return;
    LIST_REMOVE(self, link);
    pthread_cond_signal(&self->socket->emptied);
    nng_aio_reap(self->read);
    nng_aio_reap(self->write);
    nng_stream_free(self->stream);
    release(self->held);
    free(self);
}

static void write_more(peer *self)
{
    const shared_socket *socket = self->socket;

    if (self->closed || self->writing)
        return;
    if (self->unwritten.iov_len == 0) {
        release(self->held);
        self->held = NULL;
        if (self->next < socket->first)
            self->next = socket->first;
        if (!self->subscribed || self->next == socket->end)
            return;
        self->held = socket->backlog[self->next++ % PUB_MOST_QUEUED];
        self->held->references++;
        self->unwritten = (nng_iov){self->held->bytes, self->held->size};
    }
    self->writing = true;
    nng_aio_set_iov(self->write, 1, &self->unwritten);
    nng_stream_send(self->stream, self->write);
}

static void on_written(void *context)
{
    peer *self = context;
    shared_socket *socket = self->socket;
    const size_t count = nng_aio_count(self->write);

    pthread_mutex_lock(&socket->lock);
    self->writing = false;
    if (nng_aio_result(self->write) == 0)
        self->unwritten = (nng_iov){(uint8_t *)self->unwritten.iov_buf + count, self->unwritten.iov_len - count};
    else
        close_peer(self);
    write_more(self);
    free_if_finished(self);
    pthread_mutex_unlock(&socket->lock);
}

static void read_more(peer *self)
{
    self->reading = true;
    nng_aio_set_timeout(self->read, self->subscribed ? NNG_DURATION_INFINITE : GREETING_MS);
    nng_aio_set_iov(self->read, 1, &(nng_iov){self->heard + self->heard_size, sizeof self->heard - self->heard_size});
    nng_stream_recv(self->stream, self->read);
}

/* False if the peer has said too much, or is no subscriber, or is one too many. */
static bool hear(peer *self, size_t count)
{
    shared_socket *socket = self->socket;

    self->heard_size += count;
    if (self->heard_size < GREETING_BYTES)
        return true;
    if (self->subscribed || self->heard_size > GREETING_BYTES || memcmp(self->heard, SUB_GREETING, GREETING_BYTES) != 0)
        return false;
    self->subscribed = true;
    self->next = socket->end;
    socket->subscribers++;
    return ++socket->gate->subscribers <= socket->gate->max_subscribers;
}

static void on_read(void *context)
{
    peer *self = context;
    shared_socket *socket = self->socket;

    pthread_mutex_lock(&socket->lock);
    self->reading = false;
    if (!self->closed && nng_aio_result(self->read) == 0 && hear(self, nng_aio_count(self->read)))
        read_more(self);
    else
        close_peer(self);
    free_if_finished(self);
    pthread_mutex_unlock(&socket->lock);
}

static void welcome(shared_socket *self, nng_stream *stream)
{
    peer *added = self->closing ? NULL : calloc(1, sizeof *added);

    if (added == NULL || nng_aio_alloc(&added->read, on_read, added) != 0 ||
        nng_aio_alloc(&added->write, on_written, added) != 0) {
        nng_aio_free(added != NULL ? added->read : NULL);
        nng_stream_free(stream);
        free(added);
        return;
    }
    added->socket = self;
    added->stream = stream;
    added->unwritten = (nng_iov){(void *)PUB_GREETING, GREETING_BYTES};
    LIST_INSERT_HEAD(&self->peers, added, link);
    write_more(added);
    read_more(added);
}

/* It rests after a failure, such as running out of descriptors, that would only repeat at once. */
static void on_accepted(void *context)
{
    shared_socket *self = context;

    pthread_mutex_lock(&self->lock);
    const bool failed = nng_aio_result(self->accept) != 0;
    if (!self->resting && !failed)
        welcome(self, nng_aio_get_output(self->accept, 0));
    self->resting = failed;
    if (!self->closing && self->resting)
        nng_sleep_aio(ACCEPT_RETRY_MS, self->accept);
    else if (!self->closing)
        nng_stream_listener_accept(self->listener, self->accept);
    pthread_mutex_unlock(&self->lock);
}

static int start_listening(shared_socket *self, const char *url, nng_tls_config *settings)
{
    int status = nng_stream_listener_alloc(&self->listener, url);

    if (status == 0 && !self->is_ipc)
        status = nng_stream_listener_set_bool(self->listener, NNG_OPT_TCP_NODELAY, true);
    if (status == 0 && settings != NULL)
        status = nng_stream_listener_set_ptr(self->listener, NNG_OPT_TLS_CONFIG, settings);
    if (status == 0)
        status = nng_stream_listener_listen(self->listener);
    if (status == 0)
        status = nng_aio_alloc(&self->accept, on_accepted, self);
    if (status == 0)
        nng_stream_listener_accept(self->listener, self->accept);
    return status;
}

shared_socket *shared_socket_open(pub_gate *gate, const char *url, const api_certificate *certificate, mu_error *error)
{
    shared_socket *self = calloc(1, sizeof *self);
    nng_tls_config *settings = NULL;

    if (self == NULL) {
        error_out_of_memory(error);
        return NULL;
    }
    self->gate = gate;
    self->is_ipc = strncmp(url, "ipc://", strlen("ipc://")) == 0;
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->emptied, NULL);
    if (pub_make_tls_settings(gate, certificate, &settings, error) &&
        pub_conclude_listening(start_listening(self, url, settings), url, settings, error))
        return self;
    shared_socket_close(self);
    return NULL;
}

void shared_socket_close(shared_socket *self)
{
    if (self == NULL)
        return;
    pthread_mutex_lock(&self->lock);
    self->closing = true;
    for (peer *each = LIST_FIRST(&self->peers); each != NULL; each = LIST_NEXT(each, link))
        close_peer(each);
    while (!LIST_EMPTY(&self->peers))
        pthread_cond_wait(&self->emptied, &self->lock);
    trim_backlog(self);
    pthread_mutex_unlock(&self->lock);
    if (self->listener != NULL) {
        nng_stream_listener_close(self->listener);
        nng_aio_stop(self->accept);
        nng_aio_free(self->accept);
        nng_stream_listener_free(self->listener);
    }
    pthread_cond_destroy(&self->emptied);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

uint32_t shared_socket_subscribers(const shared_socket *self)
{
    return self != NULL ? self->subscribers : 0;
}

bool shared_socket_send(shared_socket *self, const char *topic, api_bytes body)
{
    const size_t topic_size = strlen(topic);
    const uint64_t length = htobe64(topic_size + body.size);
    const size_t size = self->is_ipc + sizeof length + topic_size + body.size;
    parcel *message = malloc(sizeof *message + size);

    if (message == NULL)
        return false;
    *message = (parcel){.references = 1, .size = size};
    message->bytes[0] = IPC_MESSAGE;
    uint8_t *end = mempcpy(message->bytes + self->is_ipc, &length, sizeof length);
    memcpy(mempcpy(end, topic, topic_size), body.data, body.size);

    pthread_mutex_lock(&self->lock);
    self->backlog[self->end++ % PUB_MOST_QUEUED] = message;
    self->backlog_bytes += size;
    for (peer *each = LIST_FIRST(&self->peers); each != NULL; each = LIST_NEXT(each, link))
        write_more(each);
    trim_backlog(self);
    pthread_mutex_unlock(&self->lock);
    return true;
}
