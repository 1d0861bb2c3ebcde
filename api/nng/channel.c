/* Channels: their WebSockets, their queues, and the shared socket's budget. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/call/encoding.h"
#include "api/clock.h"
#include "api/nng/state.h"
#include "proto/support/text.h"

enum {
    MAX_QUEUED_BYTES = 64 << 20,
    REOPEN_SECONDS = 2,
    CHANNEL_URL_SIZE = API_URL_SIZE + TEXT_MAX_ID_LENGTH + 16
};

/* How far ahead of its budget the shared socket may run. A channel that it has passed over for a second may go further,
 * so that a busy one cannot take everything. */
static const double BURST_SECONDS = 0.25, STARVED_BURST_SECONDS = 1;

typedef struct publication {
    api_job job;
    api_channel *channel;
    const api_topic *topic;
    api_payload *payload;
    size_t weight;
    struct publication *next_replaceable;
} publication;

struct api_channel {
    api_publisher *publisher;
    pub_socket socket;
    _Atomic double last_shared; /* when something that gives way last went on the shared socket */
    publication *replaceable;   /* the queued ones whose topic wants only the newest */
    TAILQ_ENTRY(api_channel) retiring;
    api_job closing;
    char name[TEXT_MAX_ID_LENGTH + 1];
    char url[CHANNEL_URL_SIZE];
};

static bool is_retiring(const api_publisher *publisher, const char *name)
{
    const api_channel *channel = TAILQ_FIRST(&publisher->retiring);

    while (channel != NULL && strcmp(channel->name, name) != 0)
        channel = TAILQ_NEXT(channel, retiring);
    return channel != NULL;
}

static bool open_websocket(api_channel *channel, mu_error *error)
{
    api_publisher *publisher = channel->publisher;
    const double deadline = api_clock_seconds() + REOPEN_SECONDS;
    char url[CHANNEL_URL_SIZE];

    pthread_mutex_lock(&publisher->lock);
    while (is_retiring(publisher, channel->name) && api_clock_wait(&publisher->retired, &publisher->lock, deadline))
        continue;
    pthread_mutex_unlock(&publisher->lock);
    snprintf(channel->url, sizeof channel->url, "%s/worlds/%s", publisher->websocket_url, channel->name);
    snprintf(url, sizeof url, "%s/worlds/%s", publisher->websocket_listen_url, channel->name);
    return pub_socket_open(&channel->socket, &publisher->gate, url, NULL, error);
}

api_channel *api_channel_open(api_publisher *publisher, const char *name, mu_error *error)
{
    api_channel *channel = calloc(1, sizeof *channel);

    if (channel == NULL) {
        error_out_of_memory(error);
        return NULL;
    }
    channel->publisher = publisher;
    snprintf(channel->name, sizeof channel->name, "%s", name);
    if (publisher->websocket_url[0] == '\0' || open_websocket(channel, error))
        return channel;
    api_channel_close(channel);
    return NULL;
}

static void retire(void *context)
{
    api_channel *channel = context;
    api_publisher *publisher = channel->publisher;

    const bool closed = pub_socket_close(&channel->socket);
    pthread_mutex_lock(&publisher->lock);
    TAILQ_REMOVE(&publisher->retiring, channel, retiring);
    pthread_cond_broadcast(&publisher->retired);
    pthread_mutex_unlock(&publisher->lock);
    if (closed)
        free(channel);
}

/* On the sender, so after all that the channel had queued. */
static void hand_to_closer(void *context)
{
    api_channel *channel = context;

    channel->closing.run = retire;
    api_workers_post(channel->publisher->closers, &channel->closing);
}

void api_channel_close(api_channel *channel)
{
    if (channel == NULL)
        return;
    api_publisher *publisher = channel->publisher;

    pthread_mutex_lock(&publisher->lock);
    TAILQ_INSERT_TAIL(&publisher->retiring, channel, retiring);
    pthread_mutex_unlock(&publisher->lock);
    channel->closing = (api_job){.run = hand_to_closer, .context = channel};
    api_workers_post(publisher->sender, &channel->closing);
}

const char *api_channel_url(const api_channel *channel)
{
    return channel->url;
}

uint32_t api_channel_subscribers(const api_channel *channel)
{
    return channel->socket.subscribers;
}

static bool goes_on_shared(const api_channel *channel, const api_topic *topic)
{
    if (shared_socket_subscribers(channel->publisher->shared) == 0)
        return false;
    if (!topic->gives_way)
        return true;
    const double now = api_clock_seconds();
    const double ahead = channel->publisher->spent_until - now;
    return ahead < (now - channel->last_shared > 1 ? STARVED_BURST_SECONDS : BURST_SECONDS);
}

bool api_channel_wanted(const api_channel *channel, const api_topic *topic)
{
    return channel->socket.subscribers > 0 || goes_on_shared(channel, topic);
}

static void count_message(api_publisher *publisher, bool sent, size_t size)
{
    publisher->skipped += !sent;
    publisher->messages += sent;
    publisher->bytes += sent ? size : 0;
}

static void charge_budget(const publication *item, size_t size)
{
    api_publisher *publisher = item->channel->publisher;
    const double now = api_clock_seconds();

    publisher->spent_until =
        fmax(publisher->spent_until, now) + (double)size / (double)publisher->options.bytes_per_second;
    if (item->topic->gives_way)
        item->channel->last_shared = now;
}

static void leave_queue(publication *item)
{
    api_publisher *publisher = item->channel->publisher;

    pthread_mutex_lock(&publisher->lock);
    publisher->queued_bytes -= item->weight;
    for (publication **link = &item->channel->replaceable; *link != NULL; link = &(*link)->next_replaceable)
        if (*link == item) {
            *link = item->next_replaceable;
            break;
        }
    pthread_mutex_unlock(&publisher->lock);
}

static void send_publication(void *context)
{
    publication *item = context;
    api_channel *channel = item->channel;
    api_publisher *publisher = channel->publisher;
    const bool own = channel->socket.subscribers > 0;
    const bool shared = goes_on_shared(channel, item->topic);
    char topic[2 * TEXT_MAX_ID_LENGTH + 4];
    const size_t length = (size_t)snprintf(topic, sizeof topic, "%.63s/%s ", item->topic->name, channel->name);
    api_bytes bytes;

    leave_queue(item);
    publisher->skipped += !shared && shared_socket_subscribers(publisher->shared) > 0;
    for (size_t index = 0;
         (own || shared) && index < api_payload_count(item->payload) &&
         api_payload_encode(item->payload, item->topic->json ? API_JSON : API_PROTOBUF, index, 1, &bytes);
         index++) {
        if (own)
            count_message(publisher, pub_socket_send(&channel->socket, topic, bytes), length + bytes.size);
        if (shared) {
            count_message(publisher, shared_socket_send(publisher->shared, topic, bytes), length + bytes.size);
            charge_budget(item, bytes.size);
        }
    }
    api_payload_release(item->payload);
    free(item);
}

/* Returns the payload that lost its place, or found none. A channel has at most one replaceable publication a topic,
 * so only the others need a limit. */
static api_payload *enqueue(api_channel *channel, const api_topic *topic, api_payload *payload)
{
    api_publisher *publisher = channel->publisher;
    const size_t weight = topic->newest_only ? 0 : api_payload_arena(payload)->used + sizeof(publication);

    for (publication *queued = channel->replaceable; queued != NULL; queued = queued->next_replaceable)
        if (queued->topic == topic) {
            api_payload *older = queued->payload;

            queued->payload = payload;
            return older;
        }
    publication *item = weight == 0 || publisher->queued_bytes < MAX_QUEUED_BYTES ? malloc(sizeof *item) : NULL;
    if (item == NULL)
        return payload;
    *item = (publication){
        {.run = send_publication, .context = item}, channel, topic, payload, weight, channel->replaceable};
    if (topic->newest_only)
        channel->replaceable = item;
    publisher->queued_bytes += weight;
    api_workers_post(publisher->sender, &item->job);
    return NULL;
}

void api_channel_publish(api_channel *channel, const api_topic *topic, api_payload *payload)
{
    api_publisher *publisher = channel->publisher;

    pthread_mutex_lock(&publisher->lock);
    api_payload *dropped = enqueue(channel, topic, api_payload_retain(payload));
    pthread_mutex_unlock(&publisher->lock);
    publisher->skipped += dropped != NULL;
    api_payload_release(dropped);
}
