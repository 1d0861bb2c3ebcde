/*
 * The buffs that agents hold, and the stats that come of them. An agent's stacks are in its sparse BUFFS fragment.
 * Whatever changes them ends with buffs_refresh, which writes what follows from them where the other systems look:
 * speed, health, states, tags, and the bits in IDENTITY that say which of the other stats are worth asking about.
 */
#ifndef SIM_AGENTS_BUFFS_H
#define SIM_AGENTS_BUFFS_H

#include "muster/v1/snapshot.pb-c.h"
#include "sim/agents/agents.h"
#include "sim/agents/events.h"

/* ---- Stats. Any thread may ask ---- */

/* What all of an agent's stacks do to a stat. */
stat_change buffs_change(const agent_store *agents, mu_view agent, Pb__Modifier__Stat stat);

static inline bool buffs_affect(identity who, Pb__Modifier__Stat stat)
{
    return who.buffed_stats >> stat & 1;
}

float buffs_modify(const agent_store *agents, mu_view agent, Pb__Modifier__Stat stat, float base);

/* The stat as the agent has it now. SPEED and MAX_HEALTH need no asking: MOBILITY and HEALTH have them. */
static inline float agents_stat(const agent_store *agents, mu_view agent, Pb__Modifier__Stat stat, float base)
{
    return buffs_affect(agents_identity(agents, agent), stat) ? buffs_modify(agents, agent, stat, base) : base;
}

uint32_t buffs_stacks(const buff_set *held, uint16_t buff);

/* ---- Changes, on the world's thread. None moves an agent in storage ---- */

/* One agent whose stacks are being changed. Start with its first three members. */
typedef struct buff_edit {
    agent_store *agents;
    events *events;
    mu_view agent;
    bool changed; /* in more than the time that they have left */
    bool retags;
} buff_edit;

/* Adds a stack, or at the buff's limit puts it in place of the weakest, unless it is weaker still. */
void buffs_add(buff_edit *edit, buff_stack added);
void buffs_remove(buff_edit *edit, uint16_t buff);

/* Removes those whose time is up at this tick. */
void buffs_expire(buff_edit *edit, uint32_t tick);

void buffs_refresh(const buff_edit *edit);

/* For agents whose own tags have changed. */
void buffs_retag(agent_store *agents, mu_ids ids);

/* ---- Inputs and reads. An unknown id is NOT_FOUND ---- */

bool buffs_put(agent_store *agents, events *log, const Pb__Buff *definition, const mu_path *path, mu_error *error);
bool buffs_delete(agent_store *agents, events *log, const char *id, mu_error *error);

/* It lasts until the next change. */
const Pb__Buff *buffs_get(const agent_store *agents, const char *id, mu_error *error);
void buffs_list(const agent_store *agents, const Pb__ListBuffsRequest *request, arena *arena,
                Pb__ListBuffsResponse *response);
void buffs_describe_agent(const agent_store *agents, mu_view agent, arena *arena, Pb__Agent *described);

/* Gives the `buff` of each stack as a name, in place of its index. */
void buffs_name_inspected(const agent_store *agents, arena *arena, Pb__Inspection *inspection);

/* Checks the stacks that a snapshot brought, and turns the afflictions of older rules into stacks. */
bool buffs_restore(agent_store *agents, mu_error *error);

#endif
