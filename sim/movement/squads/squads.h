/*
 * Squads: named groups of agents, their roles, and formations that march.
 *
 * A squad is an entity of the "squad" family, and membership is a relation. This module decides where each member's
 * slot is, and never writes a GOAL by itself: behaviour calls squad_follow or squad_regroup for a member that has
 * nothing better to do.
 */
#ifndef SIM_MOVEMENT_SQUADS_SQUADS_H
#define SIM_MOVEMENT_SQUADS_SQUADS_H

#include "muster/v1/squads.pb-c.h"
#include "proto/support/message.h"
#include "sim/agents/motion.h"
#include "sim/core/rules.h"

struct breaches;
struct terrain;

typedef struct squads squads;

enum {
    SQUADS_MAX = 65536,
    SQUADS_MAX_LISTED_SLOTS = 10000,
};

/* NULL when memory has run out. */
squads *squads_create(mu_ecs *ecs, mu_family *agents, struct terrain *ground, const rules *rules, float tick_seconds);
void squads_destroy(squads *self);

/* Lets a squad of breachers march through buildings. While any member can breach, the maps must be up to date for each
 * march. */
void squads_use_breaches(squads *self, struct breaches *maps);
bool squads_have_breachers(const squads *self);

/* ---- Inputs and reads. An unknown name is NOT_FOUND. Deleting a squad leaves its members in none ---- */

bool squads_put(squads *self, const Pb__Squad *definition, const mu_path *path, mu_error *error);
bool squads_delete(squads *self, const char *name, mu_error *error);
bool squads_get(const squads *self, const char *name, arena *arena, Pb__Squad **answer, mu_error *error);

/* Adds the slots to an answer of squads_get. */
void squads_list_slots(const squads *self, Pb__Squad *answer, arena *arena);

/* For listing, in order of name. */
uint32_t squads_count(const squads *self);
const char *squads_name_at(const squads *self, uint32_t index);
Pb__Squad *squads_describe_at(const squads *self, uint32_t index, arena *arena);

/* ---- Owners ---- */

typedef struct squad_owner {
    char *player; /* NULL for the whole team */
    uint8_t team;
} squad_owner;

/* NULL if it has none. */
const squad_owner *squads_owner(const squads *self, uint32_t id);

/* Sets `team` and `player`, or clears them. */
void squads_describe_owner(const squads *self, uint32_t id, arena *arena, Pb__Squad *described);

/* ---- Membership ---- */

/* The squad's entity id, or SQUAD_NONE. An id is never used again, even by a squad of the same name. */
uint32_t squads_find(const squads *self, const char *name);

/* As squads_find, for a name in a request's body: an unknown one is INVALID_ARGUMENT at path.field. */
bool squads_resolve(const squads *self, const char *name, const mu_path *path, const char *field, uint32_t *id,
                    mu_error *error);

/* Empty for SQUAD_NONE or ROLE_NONE. */
const char *squads_name(const squads *self, uint32_t id);
const char *squads_role_name(const squads *self, uint32_t role);

/* Roles run from 1 to squads_role_count. Finding ignores letter case, and gives ROLE_NONE for one never used. */
uint32_t squads_role_count(const squads *self);
uint32_t squads_find_role(const squads *self, const char *role);

/* Validates a role before squads_set_role: there must be room for a new one. */
bool squads_check_role(const squads *self, const char *role, const mu_path *path, mu_error *error);

/* Agents keep their role when they change squad; SQUAD_NONE takes them out, and the role goes too. */
void squads_join(squads *self, const uint32_t *agents, uint32_t count, uint32_t id);

/* An empty role clears it. Agents in no squad are passed over. */
void squads_set_role(squads *self, const uint32_t *agents, uint32_t count, const char *name);

/* By rising id. */
mu_ids squads_members(const squads *self, uint32_t id);

#endif
