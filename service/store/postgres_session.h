/* One connection to PostgreSQL, which reconnects by itself and never waits without a limit. One thread uses it at a
 * time. Parameters and results are in the binary format. No error holds the password. */
#ifndef SERVICE_STORE_POSTGRES_SESSION_H
#define SERVICE_STORE_POSTGRES_SESSION_H

#include <libpq-fe.h>

#include "service/store/store.h"

enum {
    POSTGRES_MAX_PARAMETERS = 8
};

/* Zero it, and set the first two. */
typedef struct postgres_session {
    const char *url; /* lent */
    int timeout_ms;  /* for one statement, plus a second for each 4 MiB that it moves */
    PGconn *connection;
    int64_t next_try_ns;
    mu_error refusal; /* of the last try to connect */
} postgres_session;

/* Bytes, or else a bigint. */
typedef struct postgres_parameter {
    uint64_t number;
    const void *data;
    size_t size;
} postgres_parameter;

/* Connects if need be. `fresh`, which may be NULL, is set if it did. */
bool postgres_connect(postgres_session *self, bool *fresh, mu_error *error);
void postgres_disconnect(postgres_session *self);

/* On a connected session. The result is the caller's to clear. A failure gives NULL and disconnects, and the statement
 * may have taken effect, or may yet. With no parameters the text may be several statements, and the result is text. */
PGresult *postgres_query(postgres_session *self, const char *text, const postgres_parameter *parameters, size_t count,
                         mu_error *error);

#define POSTGRES_PARAMETERS(...)                                                                                       \
    (const postgres_parameter[]){__VA_ARGS__}, sizeof((postgres_parameter[]){__VA_ARGS__}) / sizeof(postgres_parameter)

/* Clears a result, and says whether there was one. */
bool postgres_done(PGresult *result);

/* An integer of any width, or a boolean. NULL gives 0. */
uint64_t postgres_number(const PGresult *result, int row, int column);

/* Visits a result of uids, fences and names, and clears it. False if there is no result. */
bool postgres_visit_worlds(PGresult *worlds, store_world_visitor *visit, void *context, mu_error *error);

#endif
