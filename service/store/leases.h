/* Which node of a cluster owns which world, as rows beside the store in PostgreSQL.
 *
 * A node has a row with an expiry, by the database's clock, and owns the names whose leases point to that row. Only a
 * node itself takes or releases its leases; they all go when its row does, by its leaving or by being reaped. Each
 * function is one statement, on a session that it connects if need be. Names must be ids. */
#ifndef SERVICE_STORE_LEASES_H
#define SERVICE_STORE_LEASES_H

#include "api/address.h"
#include "proto/support/arena.h"
#include "service/store/postgres_session.h"
#include "service/store/store.h"

typedef struct lease_node {
    uint64_t id; /* new each time that it joins; never 0 */
    char address[API_URL_SIZE];
    uint32_t max_worlds;
    uint32_t load_tenths;
    bool draining;
    /* Only in a roster. */
    uint32_t worlds;
    bool overdue; /* it has used up half its lease */
    bool lapsed;  /* or all of it */
} lease_node;

typedef struct lease_roster {
    lease_node *nodes;
    size_t count;
    uint32_t unowned; /* stored worlds */
} lease_roster;

typedef struct lease_standing {
    const char *name;
    uint64_t owner; /* 0 if none */
    bool stored;
} lease_standing;

bool leases_join(postgres_session *session, const lease_node *node, uint32_t seconds, mu_error *error);

/* Fails with NOT_FOUND if the node has been reaped. */
bool leases_renew(postgres_session *session, const lease_node *node, uint32_t seconds, mu_error *error);
bool leases_leave(postgres_session *session, uint64_t node, mu_error *error);

/* Removes the other nodes that have expired. */
bool leases_reap(postgres_session *session, uint64_t node, mu_error *error);
bool leases_read_roster(postgres_session *session, uint32_t seconds, arena *arena, lease_roster *roster,
                        mu_error *error);

/* Fills in the standing of each name. */
bool leases_find(postgres_session *session, lease_standing *standings, size_t count, mu_error *error);

/* All that a node holds, in the order of strcmp. NULL on failure. */
lease_standing *leases_list(postgres_session *session, uint64_t node, arena *arena, size_t *count, mu_error *error);

/* Takes the name if it is free, and then fills in its standing. */
bool leases_take(postgres_session *session, uint64_t node, lease_standing *standing, mu_error *error);

/* Takes up to so many stored worlds that have no owner. */
bool leases_take_unowned(postgres_session *session, uint64_t node, uint32_t most, mu_error *error);
bool leases_release(postgres_session *session, uint64_t node, const lease_standing *standings, size_t count,
                    mu_error *error);

/* Raises the fence of each of these worlds that the node holds, which shuts out every earlier owner, and visits it. One
 * that is being written at that moment is passed over. */
bool leases_raise_fences(postgres_session *session, uint64_t node, const lease_standing *standings, size_t count,
                         store_world_visitor *visit, void *context, mu_error *error);

#endif
