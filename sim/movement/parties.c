#include "sim/movement/parties.h"

#include <string.h>

typedef struct party {
    team_set members;
    team_set welcome; /* the friends of every member */
} party;

static bool can_join(const party *group, uint8_t team, const team_set *friends)
{
    for (size_t word = 0; word < COUNT_OF(friends->bits); word++)
        if ((group->members.bits[word] & ~friends->bits[word]) != 0)
            return false;
    return team_set_has(&group->welcome, team);
}

static void find_wars(party_table *self, const team_table *teams)
{
    self->at_war = (team_set){0};
    for (uint32_t team = 0; team < teams->records.count; team++) {
        const team_set *enemies = &teams->records.items[team].hostile;

        if (teams_alive(teams, (uint8_t)team) == 0 || !team_sets_meet(enemies, &teams->present))
            continue;
        team_set_add(&self->at_war, (uint8_t)team);
        for (size_t word = 0; word < COUNT_OF(enemies->bits); word++)
            self->at_war.bits[word] |= enemies->bits[word] & teams->present.bits[word];
    }
    self->some_at_peace = memcmp(&self->at_war, &teams->present, sizeof self->at_war) != 0;
}

void parties_form(party_table *self, const team_table *teams)
{
    party parties[TEAMS_MAX];
    uint32_t count = 0;

    self->several = self->mortal = false;
    for (uint32_t team = 0; team < teams->records.count; team++) {
        const team_set *friends = &teams->records.items[team].friendly;
        uint32_t index = 0;

        self->of_team[team] = PARTY_NONE;
        if (teams_alive(teams, (uint8_t)team) == 0)
            continue;
        self->mortal |= teams->records.items[team].mortal > 0;
        if (!team_set_has(friends, (uint8_t)team)) {
            self->several = true;
            continue;
        }
        while (index < count && !can_join(&parties[index], (uint8_t)team, friends))
            index++;
        if (index == count)
            parties[count++] = (party){.welcome = *friends};
        team_set_add(&parties[index].members, (uint8_t)team);
        for (size_t word = 0; word < COUNT_OF(friends->bits); word++)
            parties[index].welcome.bits[word] &= friends->bits[word];
        self->of_team[team] = (uint16_t)index;
    }
    self->several |= count > 1;
    find_wars(self, teams);
}
