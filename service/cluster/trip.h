/* A trip is a call that cannot simply be served here. It is a chain of steps, one at a time and on any thread, each of
 * which ends by passing the trip to one of the functions below and must not touch it afterwards. It lives in the call's
 * arena, at the start of a struct of its kind's own.
 *
 * A leg is one call to a node, this one included. A call that was itself forwarded is never sent on. */
#ifndef SERVICE_CLUSTER_TRIP_H
#define SERVICE_CLUSTER_TRIP_H

#include "service/cluster/inside.h"
#include "service/handlers/exchange.h"

typedef struct trip trip;
typedef void trip_step(trip *self);

typedef struct leg {
    struct leg *earlier;
    trip *trip;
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
} leg;

struct trip {
    cluster *cluster;
    exchange *exchange;
    const char *name;   /* of the world that it is going to, if there is one */
    trip_step *attempt; /* the first step, and that of each retry */
    trip_step *next;
    directory_job lookup;
    pool_task task;
    int64_t give_up_ns;
    bool listening; /* to the call, which only one handler may do */
    _Atomic(leg *) latest;
    leg *launched, *spent; /* what the latest was at the last launch, and at the one before */
    atomic_uint unfinished_legs;
};

/* `size` is that of the kind's struct. */
void trip_begin(cluster *cluster, exchange *call, size_t size, trip_step *attempt);

/* Runs the step on the directory's thread, or on a worker where it may wait. */
void trip_consult(trip *self, trip_step *step);
void trip_work(trip *self, trip_step *step);

/* Makes another attempt shortly. False, with the trip still the caller's, if its time is up or it was forwarded. */
bool trip_retry(trip *self);

/* The same, or else fails the call as between nodes. */
void trip_wait(trip *self);

/* Fails the call, and returns false, if this node has no lease. */
bool trip_check_lease(trip *self);

/* Ends with an error, or with the exchange's response; on a stream, with the end of it. */
void trip_fail(trip *self, const mu_error *error);
void trip_end(trip *self);

/* Gives the call to this node's handler. */
void trip_serve(trip *self);

/* Sends the call as it is to a node, and its answers back. */
void trip_forward(trip *self, uint64_t node);

/* NULL without memory, and then the call's arena has failed. */
leg *trip_add_leg(trip *self, uint64_t node, int method, const void *request);

/* Starts the legs added since the last launch. When all have ended it runs `then`, which finds them by TRIP_EACH_LEG,
 * with their answers in the call's arena. */
void trip_launch(trip *self, trip_step *then);

#define TRIP_EACH_LEG(trip, each)                                                                                      \
    for (leg *each = (trip)->latest; (each) != (trip)->spent; (each) = (each)->earlier) /* NOLINT(bugprone-macro-*) */

/* routing.c, for the directory. Finds the owner of a world and sends the call there; or if that is this node, sees to
 * it that the host has the world and runs `here`. */
void routing_locate(trip *self, const char *id, trip_step *here);
void routing_follow(trip *self, lease_standing *standing, trip_step *here);

/* The kinds of trip, besides that to one world. */
void founding_begin(cluster *cluster, exchange *call);
void batches_begin(cluster *cluster, exchange *call);
void lists_begin(cluster *cluster, exchange *call);

#endif
