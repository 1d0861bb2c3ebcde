/* One node's part in a cluster: it keeps a lease in the database, takes up its share of the stored worlds, and stands
 * in front of the handlers to take each call to the node that owns its world. Nodes agree on nothing among themselves.
 *
 * To stop: cluster_drain, host_stop, cluster_leave, api_server_stop, cluster_close. */
#ifndef SERVICE_CLUSTER_CLUSTER_H
#define SERVICE_CLUSTER_CLUSTER_H

#include "api/grpc/client.h"
#include "service/handlers/handlers.h"

typedef struct cluster cluster;

/* All that these point to outlives the cluster, but for the address. */
typedef struct cluster_options {
    const handlers *service; /* whose host is shared */
    const char *database_url;
    store *store;        /* on that database */
    const char *address; /* "host:port": where nodes reach this one's gRPC listener */
    uint32_t lease_seconds;
    api_client_options dialling;          /* for its TLS settings */
    void (*lease_changed)(void *context); /* when host_has_lease or store_is_behind has changed; on any thread */
    void *context;
    api_log log;
} cluster_options;

/* Joins. */
cluster *cluster_open(const cluster_options *options, mu_error *error);

/* In place of handlers_dispatch. It never waits. */
void cluster_dispatch(cluster *self, api_call *caller);

/* For a world that is made by calling the host directly: holds the id for this node until cluster_unreserve, or fails
 * with ALREADY_EXISTS. One at a time. It waits for the database. */
bool cluster_reserve(cluster *self, const char *id, mu_error *error);
void cluster_unreserve(cluster *self);

/* Asks for no more worlds, and serves for so long. After that, calls for this node's worlds wait for
 * their next owner. */
void cluster_drain(cluster *self, uint32_t seconds);

/* Gives up the lease, and goes on forwarding until the other nodes have had time to see that. */
void cluster_leave(cluster *self);

/* Waits for the calls that it holds, which must have left. Takes NULL. */
void cluster_close(cluster *self);

typedef struct cluster_statistics {
    bool has_lease;
    uint32_t nodes;
    uint32_t unowned_worlds;
    uint64_t forwarding;
    /* Since the start. */
    uint64_t renewals;
    uint64_t failed_renewals;
    uint64_t lapses;
    uint64_t takeovers;
    uint64_t forwarded;
    uint64_t failed_forwards;
} cluster_statistics;

cluster_statistics cluster_get_statistics(cluster *self);

#endif
