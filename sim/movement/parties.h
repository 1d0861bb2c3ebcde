/*
 * Parties: teams that are all each other's friends. Only bodies of one party make way for each other. A party is one
 * number, which a vector kernel can compare.
 */
#ifndef SIM_MOVEMENT_PARTIES_H
#define SIM_MOVEMENT_PARTIES_H

#include "sim/agents/teams.h"

enum {
    PARTY_ID_MASK = (1 << 19) - 1,
    PARTY_NONE = TEAMS_MAX, /* of a team that is not its own friend */
};

typedef struct party_table {
    uint16_t of_team[TEAMS_MAX];
    bool several;    /* not all the agents are of one party */
    bool mortal;     /* some of them have health */
    team_set at_war; /* the teams that have agents, and an enemy that has some. The rest never stand firm */
    bool some_at_peace;
} party_table;

/* Each team that has agents joins the first party that it can. */
void parties_form(party_table *self, const team_table *teams);

/* An agent with no friends is a party by itself. */
static inline uint32_t party_of(const party_table *self, uint8_t team, uint32_t id)
{
    return self->of_team[team] != PARTY_NONE ? self->of_team[team] : PARTY_NONE + (id & PARTY_ID_MASK);
}

#endif
