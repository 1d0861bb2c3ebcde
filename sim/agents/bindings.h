/* The names that tie agents to the world outside: a binding key, which is unique, and a player. */
#ifndef SIM_AGENTS_BINDINGS_H
#define SIM_AGENTS_BINDINGS_H

#include "sim/agents/agents.h"

/* Refuses to give a key to several agents, or to take it from another. `id` is 0 for an agent yet to be spawned. */
bool bindings_check_key(const agents *self, const char *key, uint32_t id, uint32_t count, const mu_path *path,
                        mu_error *error);

/* For both, an empty name clears. */
void bindings_set_key(agents *self, uint32_t id, const char *key);
void bindings_set_player(agents *self, uint32_t id, const char *player);

/* An agent's BINDING_KEY or PLAYER, or an empty string. */
const char *bindings_name(const agents *self, uint32_t id, const mu_element *which);

/* Frees the key of an agent that is about to go. */
void bindings_forget(agents *self, uint32_t id);

bool bindings_restore(agents *self, mu_error *error);

#endif
