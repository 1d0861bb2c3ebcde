/* A follower with its connection: the Follow stream on gRPC, reports to the server, and reconnection. It needs only the
 * engine and the gRPC client, starts no thread, and works only while it is polled, so it fits into a game's own loop.
 * One thread at a time owns a link. */
#ifndef SERVICE_FOLLOWER_LINK_H
#define SERVICE_FOLLOWER_LINK_H

#include "api/grpc/client.h"
#include "sim/world/follower.h"

typedef struct follower_link follower_link;

typedef enum link_news {
    LINK_QUIET,
    LINK_JOINED,       /* a snapshot was loaded, so the world is another object */
    LINK_CAUGHT_UP,    /* for the first time since then */
    LINK_DIVERGED,     /* the error names the tick and the fields; a new snapshot has been asked for */
    LINK_DISCONNECTED, /* the error says why; the link goes on trying */
    LINK_ENDED,        /* the error says why; only close it */
} link_news;

/* The client is lent. `request` names the world, the player and how often to compare hashes, and is copied. */
follower_link *link_open(api_client *client, const Pb__FollowRequest *request, const world_options *options,
                         mu_error *error);
void link_close(follower_link *self);

/* Takes what has arrived and runs at most `max_ticks` ticks of it. It waits, at most `wait_ms`, only if there is
 * nothing to run. */
link_news link_poll(follower_link *self, int wait_ms, uint32_t max_ticks, mu_error *error);

/* For its world and its progress. */
follower *link_follower(follower_link *self);

#endif
