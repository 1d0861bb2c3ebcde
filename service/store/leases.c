#include "service/store/leases.h"

#include <stdio.h>

#include "api/buffer.h"

#define SECONDS "make_interval(secs => $2::bigint)"
#define NAMES "string_to_array($2::text, ',')"

/* The host's own records have names in brackets. */
#define UNOWNED                                                                                                        \
    " FROM muster_worlds w WHERE name NOT LIKE '(%' AND NOT EXISTS (SELECT FROM muster_leases WHERE name = w.name)"

static PGresult *ask(postgres_session *session, const char *text, const postgres_parameter *parameters, size_t count,
                     mu_error *error)
{
    return postgres_connect(session, NULL, error) ? postgres_query(session, text, parameters, count, error) : NULL;
}

/* For a statement that takes a number and NAMES. */
static PGresult *ask_about(postgres_session *session, const char *text, uint64_t number,
                           const lease_standing *standings, size_t count, mu_error *error)
{
    api_buffer names = {0};
    PGresult *result = NULL;

    for (size_t index = 0; index < count; index++) {
        api_buffer_add_text(&names, index > 0 ? "," : "");
        api_buffer_add_text(&names, standings[index].name);
    }
    if (api_buffer_text(&names) != NULL)
        result = ask(session, text, POSTGRES_PARAMETERS({number}, {0, names.data, names.size}), error);
    else
        error_out_of_memory(error);
    api_buffer_free(&names);
    return result;
}

bool leases_join(postgres_session *session, const lease_node *node, uint32_t seconds, mu_error *error)
{
    static const char JOIN[] = "INSERT INTO muster_nodes VALUES ($1, $3, now() + " SECONDS ", $4)";

    return postgres_done(
        ask(session, JOIN,
            POSTGRES_PARAMETERS({node->id}, {seconds}, {0, node->address, strlen(node->address)}, {node->max_worlds}),
            error));
}

bool leases_renew(postgres_session *session, const lease_node *node, uint32_t seconds, mu_error *error)
{
    static const char RENEW[] = "UPDATE muster_nodes SET expires = now() + " SECONDS
                                ", load_tenths = $3, draining = $4::bigint = 1 WHERE id = $1 RETURNING id";
    PGresult *renewed =
        ask(session, RENEW, POSTGRES_PARAMETERS({node->id}, {seconds}, {node->load_tenths}, {node->draining}), error);
    const bool found = PQntuples(renewed) > 0;

    return postgres_done(renewed) &&
           (found || mu_fail(error, MU_NOT_FOUND, "the other nodes have taken over this one's worlds"));
}

bool leases_leave(postgres_session *session, uint64_t node, mu_error *error)
{
    return postgres_done(ask(session, "DELETE FROM muster_nodes WHERE id = $1", POSTGRES_PARAMETERS({node}), error));
}

bool leases_reap(postgres_session *session, uint64_t node, mu_error *error)
{
    static const char REAP[] =
        "DELETE FROM muster_nodes WHERE id IN"
        " (SELECT id FROM muster_nodes WHERE expires < now() AND id <> $1 FOR UPDATE SKIP LOCKED)";

    return postgres_done(ask(session, REAP, POSTGRES_PARAMETERS({node}), error));
}

bool leases_read_roster(postgres_session *session, uint32_t seconds, arena *arena, lease_roster *roster,
                        mu_error *error)
{
    static const char ROSTER[] =
        "SELECT id, address, max_worlds, load_tenths, draining, (SELECT count(*) FROM muster_leases WHERE node = id),"
        " expires < now() + make_interval(secs => $1::bigint) / 2, (SELECT count(*)" UNOWNED "),"
        " expires < now() FROM muster_nodes ORDER BY id";
    PGresult *rows = ask(session, ROSTER, POSTGRES_PARAMETERS({seconds}), error);

    *roster = (lease_roster){.nodes = ARENA_NEW(arena, lease_node, (size_t)PQntuples(rows) + 1)};
    for (int row = 0; roster->nodes != NULL && row < PQntuples(rows); row++) {
        lease_node *node = &roster->nodes[roster->count++];

        node->id = postgres_number(rows, row, 0);
        snprintf(node->address, sizeof node->address, "%s", PQgetvalue(rows, row, 1));
        node->max_worlds = (uint32_t)postgres_number(rows, row, 2);
        node->load_tenths = (uint32_t)postgres_number(rows, row, 3);
        node->draining = postgres_number(rows, row, 4) != 0;
        node->worlds = (uint32_t)postgres_number(rows, row, 5);
        node->overdue = postgres_number(rows, row, 6) != 0;
        roster->unowned = (uint32_t)postgres_number(rows, row, 7);
        node->lapsed = postgres_number(rows, row, 8) != 0;
    }
    return postgres_done(rows) && (roster->nodes != NULL || error_out_of_memory(error));
}

bool leases_find(postgres_session *session, lease_standing *standings, size_t count, mu_error *error)
{
    static const char FIND[] = "SELECT (SELECT node FROM muster_leases WHERE name = wanted),"
                               " (SELECT true FROM muster_worlds WHERE name = wanted)"
                               " FROM unnest(" NAMES ") WITH ORDINALITY AS n (wanted, place) ORDER BY place LIMIT $1";
    PGresult *rows = ask_about(session, FIND, count, standings, count, error);

    for (int row = 0; row < PQntuples(rows); row++) {
        standings[row].owner = postgres_number(rows, row, 0);
        standings[row].stored = postgres_number(rows, row, 1) != 0;
    }
    return postgres_done(rows);
}

lease_standing *leases_list(postgres_session *session, uint64_t node, arena *arena, size_t *count, mu_error *error)
{
    static const char LIST[] =
        "SELECT name, uid IS NOT NULL FROM muster_leases LEFT JOIN muster_worlds USING (name) WHERE node = $1"
        " ORDER BY name";
    PGresult *rows = ask(session, LIST, POSTGRES_PARAMETERS({node}), error);

    *count = (size_t)PQntuples(rows);
    lease_standing *held = ARENA_NEW(arena, lease_standing, *count + 1);
    for (int row = 0; held != NULL && row < PQntuples(rows); row++)
        held[row] =
            (lease_standing){arena_text(arena, PQgetvalue(rows, row, 0)), node, postgres_number(rows, row, 1) != 0};
    return postgres_done(rows) && (!arena->failed || error_out_of_memory(error)) ? held : NULL;
}

bool leases_take(postgres_session *session, uint64_t node, lease_standing *standing, mu_error *error)
{
    static const char TAKE[] =
        "INSERT INTO muster_leases SELECT $2::text, id FROM muster_nodes WHERE id = $1 ON CONFLICT DO NOTHING";

    return postgres_done(ask_about(session, TAKE, node, standing, 1, error)) &&
           leases_find(session, standing, 1, error);
}

/* Uids are random, so a share is a fair sample; and taking them in one order keeps two nodes from a deadlock. */
bool leases_take_unowned(postgres_session *session, uint64_t node, uint32_t most, mu_error *error)
{
    static const char TAKE[] = "INSERT INTO muster_leases SELECT name, $1::bigint" UNOWNED
                               " ORDER BY uid LIMIT $2 FOR UPDATE SKIP LOCKED ON CONFLICT DO NOTHING";

    return postgres_done(ask(session, TAKE, POSTGRES_PARAMETERS({node}, {most}), error));
}

bool leases_release(postgres_session *session, uint64_t node, const lease_standing *standings, size_t count,
                    mu_error *error)
{
    static const char RELEASE[] = "DELETE FROM muster_leases WHERE node = $1 AND name = ANY (" NAMES ")";

    return count == 0 || postgres_done(ask_about(session, RELEASE, node, standings, count, error));
}

bool leases_raise_fences(postgres_session *session, uint64_t node, const lease_standing *standings, size_t count,
                         store_world_visitor *visit, void *context, mu_error *error)
{
    static const char RAISE[] = "UPDATE muster_worlds SET fence = fence + 1 WHERE uid IN"
                                " (SELECT uid FROM muster_worlds JOIN muster_leases USING (name)"
                                "  WHERE node = $1 AND name = ANY (" NAMES ") FOR UPDATE SKIP LOCKED)"
                                " RETURNING uid, fence, name";

    return count == 0 ||
           postgres_visit_worlds(ask_about(session, RAISE, node, standings, count, error), visit, context, error);
}
