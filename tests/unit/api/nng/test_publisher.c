#include <stdlib.h>

#include "api/nng/publisher.h"
#include "api/nng/subscriber.h"
#include "tests/unit/api/fake_server.h"

static const api_topic FRAME = {.name = "frame", .newest_only = true, .gives_way = true};
static const api_topic STATS = {.name = "stats", .json = true};

static void stop_publisher(void *publisher)
{
    api_publisher_stop(publisher);
}

static void close_channel(void *channel)
{
    api_channel_close(channel);
}

static void close_subscriber(void *subscriber)
{
    api_subscriber_close(subscriber);
}

static api_publisher *start_publisher(api_publisher_options options)
{
    options.shared_url = "tcp://127.0.0.1:0";
    options.websocket_address = "127.0.0.1:0";
    options.dashboard_port = 8080;
    api_publisher *publisher = test_defer(stop_publisher, api_publisher_start(&options, NULL));
    REQUIRE(publisher != NULL);
    return publisher;
}

static api_channel *open_channel(api_publisher *publisher, const char *name)
{
    api_channel *channel = test_defer(close_channel, api_channel_open(publisher, name, NULL));

    REQUIRE(channel != NULL);
    return channel;
}

static const char *url_of(const api_publisher *publisher, const char *name)
{
    return arena_print(test_arena(), "%s/worlds/%s", api_publisher_websocket_url(publisher), name);
}

static api_subscriber *subscribe(const char *url, const char *token)
{
    api_subscriber *subscriber =
        test_defer(close_subscriber, api_subscriber_open(&(api_subscriber_options){.url = url, .token = token}, NULL));

    REQUIRE(subscriber != NULL);
    return subscriber;
}

/* What is sent just after a dial may be lost, so this publishes until something comes. */
static api_publication publish_until_heard(api_channel *channel, const api_topic *topic, api_subscriber *subscriber)
{
    api_payload *payload = fake_frames(7, 1, 0);
    api_publication heard;

    for (int tries = 0; !api_subscriber_receive(subscriber, 5, &heard, NULL); tries++) {
        REQUIRE(tries < 2000);
        api_channel_publish(channel, topic, payload);
    }
    return heard;
}

TEST(a_channel_is_wanted_only_while_somebody_would_hear_it)
{
    api_publisher *publisher = start_publisher((api_publisher_options){0});
    api_channel *a = open_channel(publisher, "a");
    api_channel *ab = open_channel(publisher, "ab");

    CHECK(!api_channel_wanted(a, &FRAME));
    const api_publication frame = publish_until_heard(a, &FRAME, subscribe(url_of(publisher, "a"), NULL));
    CHECK_TEXT(frame.topic, "frame/a");
    CHECK_EQUAL(((Pb__Frame *)message_unpack(test_arena(), &pb__frame__descriptor, frame.data, frame.size, NULL))->tick,
                7);
    CHECK(api_channel_wanted(a, &FRAME) && !api_channel_wanted(ab, &FRAME));

    api_subscriber *shared = subscribe(api_publisher_shared_url(publisher), NULL);
    api_publication stats;
    do /* one of those frames may still have been queued */
        stats = publish_until_heard(ab, &STATS, shared);
    while (strcmp(stats.topic, "frame/a") == 0);
    CHECK_TEXT(stats.topic, "stats/ab");
    CHECK(memmem(stats.data, stats.size, "\"tick\":7", 8) != NULL);
    CHECK(api_channel_wanted(ab, &FRAME));
}

TEST(frames_give_way_to_the_budget_and_stats_do_not)
{
    api_publisher *publisher = start_publisher((api_publisher_options){.bytes_per_second = 10000});
    api_channel *channel = open_channel(publisher, "a");
    api_subscriber *subscriber = subscribe(api_publisher_shared_url(publisher), NULL);

    AWAIT(api_channel_wanted(channel, &FRAME));
    api_channel_publish(channel, &FRAME, fake_frames(1, 1, 200000));
    AWAIT(!api_channel_wanted(channel, &FRAME));
    api_channel_publish(channel, &FRAME, fake_frames(2, 1, 0));
    AWAIT(api_publisher_describe(publisher).skipped == 1);
    while (strcmp(publish_until_heard(channel, &STATS, subscriber).topic, "stats/a") != 0)
        continue;
}

TEST(a_name_can_be_used_again_at_once)
{
    api_publisher *publisher = start_publisher((api_publisher_options){0});

    for (int round = 0; round < 20; round++) {
        api_channel *channel = api_channel_open(publisher, "a", NULL);

        CHECK(channel != NULL);
        api_channel_close(channel);
    }
    api_channel *channel = open_channel(publisher, "a");
    CHECK_TEXT(publish_until_heard(channel, &FRAME, subscribe(url_of(publisher, "a"), NULL)).topic, "frame/a");
}

TEST(what_was_published_before_a_close_is_still_heard)
{
    api_publisher *publisher = start_publisher((api_publisher_options){0});
    api_channel *channel = api_channel_open(publisher, "a", NULL);
    api_subscriber *subscriber = subscribe(url_of(publisher, "a"), NULL);
    api_publication heard;

    AWAIT(api_channel_subscribers(channel) == 1);
    for (int count = 0; count < 20; count++)
        api_channel_publish(channel, &STATS, fake_frames(1, 1, 100));
    api_channel_close(channel);
    for (int count = 0; count < 20; count++)
        REQUIRE(api_subscriber_receive(subscriber, 10000, &heard, NULL));
}

static uint16_t port_of(const char *url)
{
    return (uint16_t)strtoul(strrchr(url, ':') + 1, NULL, 10);
}

static http_client *open_as_browser(api_publisher *publisher, const char *token, const char *origin)
{
    const uint16_t port = port_of(api_publisher_websocket_url(publisher));
    http_client *client = http_connect(port);
    const char *request = arena_print(test_arena(),
                                      "GET /worlds/arena?token=%s HTTP/1.1\r\nHost: 127.0.0.1:%u\r\nOrigin: %s\r\n"
                                      "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
                                      "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"
                                      "Sec-WebSocket-Protocol: pub.sp.nanomsg.org\r\n\r\n",
                                      token, port, origin);

    http_send(client, request, strlen(request));
    return client;
}

static const char *answer_to(http_client *client)
{
    return http_read_until(client, "\r\n\r\n");
}

TEST(a_websocket_needs_a_token_that_sees_everything_and_an_allowed_origin)
{
    static const char DASHBOARD[] = "http://localhost:8080";
    api_publisher *publisher = start_publisher((api_publisher_options){.policy = fake_policy_with_tokens()});
    api_channel *channel = open_channel(publisher, "arena");

    CHECK_CONTAINS(answer_to(open_as_browser(publisher, "", DASHBOARD)), " 401 ");
    CHECK_CONTAINS(answer_to(open_as_browser(publisher, PLAYER_TOKEN, DASHBOARD)), " 403 ");
    CHECK_CONTAINS(answer_to(open_as_browser(publisher, FULL_TOKEN, "http://elsewhere.example:8080")), " 403 ");
    http_client *browser = open_as_browser(publisher, "reader%2B0123456789abcdef", DASHBOARD);
    CHECK_CONTAINS(answer_to(browser), " 101 ");
    publish_until_heard(channel, &FRAME, subscribe(url_of(publisher, "arena"), FULL_TOKEN));
    api_channel_publish(channel, &STATS, fake_frames(1, 1, 0));
    CHECK(http_read_until(browser, "stats/arena ") != NULL);
}

TEST(a_peer_that_sends_or_is_past_the_limit_is_dropped)
{
    static const char GREETING[] = "\0SP\0\0\x21\0\0";
    api_publisher *publisher = start_publisher((api_publisher_options){.max_subscribers = 1});
    const uint16_t port = port_of(api_publisher_shared_url(publisher));
    http_client *first = http_connect(port);

    http_send(first, GREETING, 8);
    AWAIT(api_publisher_describe(publisher).subscribers == 1);
    http_client *second = http_connect(port);
    http_send(second, GREETING, 8);
    http_read_until(second, NULL);
    http_send(first, "\0\0\0\0\0\x10\0\0", 8); /* announces a mebibyte */
    http_read_until(first, NULL);
    AWAIT(api_publisher_describe(publisher).subscribers == 0);
}
