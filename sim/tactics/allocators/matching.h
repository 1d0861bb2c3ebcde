/*
 * A greedy allocation in progress: who is still free, what has room, and each one's best remaining choice. Everything
 * is in the allocation's arena.
 *
 * Candidates are in a strict order, so a pair that is the best remaining one both of its agent and of its key is in
 * greedy's result, whenever it is found. The walk in greedy.c and the chain in chain.c are two ways to find such pairs.
 */
#ifndef SIM_TACTICS_ALLOCATORS_MATCHING_H
#define SIM_TACTICS_ALLOCATORS_MATCHING_H

#include "sim/tactics/allocators/score_tree.h"

#define NOT_SOUGHT (NOBODY - 1)

typedef struct scored_pair {
    float score;
    uint32_t agent;
    uint32_t target; /* NOBODY when there is no pair */
} scored_pair;

/* The best that an agent has found. It stays the best for as long as its key has room. */
typedef struct preference {
    float score;
    uint32_t target; /* NOT_SOUGHT at first; NOBODY once the agent is assigned or has no candidate left */
} preference;

typedef struct entry_link {
    uint32_t next;
    uint32_t block;
} entry_link;

/* The agents, or the targets. An entry is one of them in one block; its owner is the agent, or the target's key. */
typedef struct matching_side {
    uint32_t *first_entry; /* by owner */
    entry_link *links;     /* by entry */
    tree_point *points;    /* by entry, block after block */
    uint32_t entry_count;
    score_tree *trees; /* by block; NULL until they are built */
} matching_side;

typedef struct matching {
    const contest *contest;
    allocation *run;
    uint32_t *room;          /* by key */
    preference *preferences; /* by agent */
    matching_side agents;
    matching_side targets;
} matching;

static inline bool pair_beats(scored_pair one, scored_pair other)
{
    if (one.score != other.score)
        return one.score > other.score;
    return one.agent != other.agent ? one.agent < other.agent : one.target < other.target;
}

static inline uint32_t matching_room(const matching *state, uint32_t target)
{
    return state->room[state->contest->target_keys[target]];
}

/* Builds the targets' trees; the agents' are left to whoever needs them. */
bool matching_begin(matching *state, const contest *batch, allocation *run);
bool matching_build_agent_trees(matching *state);

/* The agent's best pair with room, or `known`, one of its pairs or none, if nothing beats that. It only reads. */
scored_pair matching_seek_target(const matching *state, scored_pair known, uint64_t *steps);

/* Takes the agent out, giving it the target unless that is NOBODY. */
void matching_settle(matching *state, uint32_t agent, uint32_t target);

/* Settles all the agents that are left, with a few searches for each, however they stand. */
bool matching_finish_by_chain(matching *state);

#endif
