/* A routed call is one that this node cannot simply serve. It is a chain of steps, one at a time and on any thread.
 * Each step ends by passing the call to one of the functions below, and must not touch it afterwards. It lives in the
 * call's arena, at the start of a larger struct if its kind needs one.
 *
 * A peer call is one call to a node, this one included. A call that was itself forwarded is never sent on. */
#ifndef SERVICE_CLUSTER_ROUTED_CALL_H
#define SERVICE_CLUSTER_ROUTED_CALL_H

#include "service/cluster/state.h"
#include "service/handlers/exchange.h"

typedef struct routed_call routed_call;
typedef void routed_step(routed_call *self);

typedef struct peer_call {
    struct peer_call *earlier;
    routed_call *routed;
    api_link *link;
    uint64_t node;
    int method;
    const void *request;

    /* The outcome. */
    mu_error error;
    bool untouched; /* the call did not reach a world */
    void *answer;   /* a single one */
    arena memory;

    /* A stream's answers go straight to the caller. */
    bool has_streamed;
    api_payload *frame; /* while its parts arrive */
    uint32_t frame_parts;
} peer_call;

struct routed_call {
    cluster *cluster;
    exchange *exchange;
    const char *name;     /* of the world that it is going to, if there is one */
    routed_step *attempt; /* the first step, and that of each retry */
    routed_step *next;
    directory_job lookup;
    pool_task task;
    int64_t give_up_ns;
    bool listening; /* to the call, which only one handler may do */
    _Atomic(peer_call *) latest;
    peer_call *launched, *spent; /* what the latest was at the last launch, and at the one before */
    atomic_uint unfinished_peer_calls;
};

/* `size` is that of the kind's struct. */
void routed_begin(cluster *cluster, exchange *call, size_t size, routed_step *attempt);

/* Runs the step on the directory's thread, or on a worker where it may wait. */
void routed_on_directory(routed_call *self, routed_step *step);
void routed_on_worker(routed_call *self, routed_step *step);

/* Makes another attempt shortly. False, with the routed call still the caller's, if its time is up or
 * it was forwarded. */
bool routed_retry(routed_call *self);

/* The same, or else fails the call as between nodes. */
void routed_wait(routed_call *self);

/* Fails the call, and returns false, if this node has no lease. */
bool routed_check_lease(routed_call *self);

/* Ends with an error, or with the exchange's response; on a stream, with the end of it. */
void routed_fail(routed_call *self, const mu_error *error);
void routed_end(routed_call *self);

/* Gives the call to this node's handler. */
void routed_serve(routed_call *self);

/* Sends the call as it is to a node, and its answers back. */
void routed_forward(routed_call *self, uint64_t node);

/* NULL without memory, and then the call's arena has failed. */
peer_call *routed_add_peer_call(routed_call *self, uint64_t node, int method, const void *request);

/* Starts the peer calls added since the last launch. When all have ended it runs `then`, which finds them by
 * EACH_PEER_CALL, with their answers in the call's arena. */
void routed_launch(routed_call *self, routed_step *then);

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is a name that it declares. */
#define EACH_PEER_CALL(routed, each)                                                                                   \
    for (peer_call *each = (routed)->latest; (each) != (routed)->spent; (each) = (each)->earlier)
/* NOLINTEND(bugprone-macro-parentheses) */

/* routing.c, for the directory. Finds the owner of a world and sends the call there; or if that is this node, sees to
 * it that the host has the world and runs `here`. */
void routing_locate(routed_call *self, const char *id, routed_step *here);
void routing_follow(routed_call *self, lease_standing *standing, routed_step *here);

/* The kinds of routed call, besides that to one world. */
void creations_begin(cluster *cluster, exchange *call);
void batches_begin(cluster *cluster, exchange *call);
void lists_begin(cluster *cluster, exchange *call);

#endif
