/*
 * Commands: their definitions, what an action needs of an agent and of its target, and how intents resolve to them.
 * orders.h gives them to agents. A command keeps its index for as long as it exists.
 */
#ifndef SIM_AGENTS_COMMANDS_H
#define SIM_AGENTS_COMMANDS_H

#include "muster/v1/commands.pb-c.h"
#include "proto/support/message.h"
#include "sim/agents/fragments.h"
#include "sim/agents/templates.h"

enum {
    COMMANDS_MAX = 1024,
    COMMAND_NONE = UINT16_MAX,
    ACTION_COUNT = PB__COMMAND__ACTION__STOP + 1,
};

/* All that an action asks about a target. */
typedef struct target_facts {
    Pb__Attitude attitude; /* of the agent's team toward the target's */
    bool other_agent;      /* the target is a living agent, and not the one that acts */
    bool has_health;
    bool wounded;
} target_facts;

typedef struct action_rules {
    const char *command; /* the built-in command's id */
    const char *intent;  /* and its intent */
    uint32_t trait;      /* the trait_bit that the agent needs, or 0 */
    bool needs_squad;
    bool targetless;
    bool needs_agent; /* its target must be another agent */
    bool (*accepts)(target_facts target);
} action_rules;

/* By Pb__Command__Action. Row 0 is empty; the built-in command of action n has the index n - 1. */
extern const action_rules ACTIONS[ACTION_COUNT];

/* The "commands" resource. */
typedef struct command_table {
    LIST(Pb__Command *) definitions; /* NULL where one has been deleted */
    struct agents *owner;
} command_table;

/* ---- Inputs and reads. An unknown id is NOT_FOUND ---- */

/* A redefinition leaves running commands as they are. It may not drop a variant that a template names. */
bool commands_put(struct agents *self, const Pb__Command *definition, const mu_path *path, mu_error *error);

/* Refused for a built-in one, and while a template or an agent has it. */
bool commands_delete(struct agents *self, const char *id, mu_error *error);

/* It lasts until the next change. */
const Pb__Command *commands_get(const struct agents *self, const char *id, mu_error *error);

/* Copies of them all, by id. */
Pb__Command **commands_list(const struct agents *self, arena *arena, size_t *count);

/* ---- For the planner and for orders. Any thread may call these ---- */

/* The index, or COMMAND_NONE. */
uint16_t commands_find(const command_table *commands, const char *id);

/* The id, or an empty string for one that has been deleted. */
static inline const char *commands_name(const command_table *commands, uint16_t command)
{
    return commands->definitions.items[command] != NULL ? commands->definitions.items[command]->id : "";
}

/* As commands_find, for an id in a request's body. */
bool commands_resolve(const command_table *commands, const char *id, const mu_path *path, const char *field,
                      uint16_t *command, mu_error *error);

/* A command with one of its variants laid over it. */
typedef struct command_choice {
    const Pb__Command *definition; /* NULL for none */
    const action_rules *rules;
    const Pb__Score *score; /* never NULL */
    float max_range;        /* 0 is no bound */
    uint16_t command;
    uint16_t variant;
} command_choice;

command_choice commands_choose(const command_table *commands, uint16_t command, uint16_t variant);

/* The template's mappings, then the built-in ones. `source_tag` may be NULL or empty. */
command_choice commands_for_intent(const command_table *commands, const template_version *version, const char *intent,
                                   const char *source_tag);

/* Whether an agent has what the action needs. The command's `obey` is a matter of its tags: see agents_tags. */
static inline bool action_is_possible(const action_rules *rules, uint32_t traits, bool in_squad)
{
    return (traits & rules->trait) == rules->trait && (in_squad || !rules->needs_squad);
}

/* ---- For the rest of sim/agents ---- */

void commands_create(struct agents *self);
void commands_destroy(struct agents *self);

/* Refuses a template whose intents name a command or a variant that does not exist. */
bool commands_check_intents(const command_table *commands, const Pb__Template *definition, const mu_path *path,
                            mu_error *error);

#endif
