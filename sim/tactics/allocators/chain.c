/*
 * The nearest-neighbour chain. From a free agent, go to its best key, to that key's best agent, and so on. The pairs
 * get better at each step, so the chain ends at an agent and a key that are each other's best. Those are matched, and
 * the rest of the chain is still good.
 */
#include "sim/tactics/allocators/matching.h"

typedef struct chain {
    matching *state;
    scored_pair *links;     /* each is the best pair of a key that the agent below it prefers */
    float *ceilings;        /* by target entry: no free agent scores more with it */
    uint32_t *first_keeper; /* by key: the agents whose kept pair is on it, best first */
    uint32_t *next_keeper;  /* by agent */
} chain;

static bool is_free(const matching *state, uint32_t agent)
{
    return state->preferences[agent].target != NOBODY;
}

static bool rank_keepers(chain *self)
{
    const contest *batch = self->state->contest;
    arena *scratch = self->state->run->scratch;
    uint64_t *order = arena_take(scratch, batch->agent_count, 2 * sizeof *order);
    uint32_t count = 0;

    self->first_keeper = take_nobodies(scratch, batch->key_count);
    self->next_keeper = take_nobodies(scratch, batch->agent_count);
    if (scratch->failed)
        return false;
    for (uint32_t agent = 0; agent < batch->agent_count; agent++)
        if (batch->kept[agent].target != NOBODY && is_free(self->state, agent))
            order[count++] = rank_item(batch->kept[agent].score, agent);
    sort_by_high_half(order, order + count, count);
    while (count > 0) {
        uint32_t agent = (uint32_t)order[--count];
        uint32_t key = batch->target_keys[batch->kept[agent].target];

        self->next_keeper[agent] = self->first_keeper[key];
        self->first_keeper[key] = agent;
    }
    return true;
}

static scored_pair consider_keepers(chain *self, uint32_t key, scored_pair best)
{
    uint32_t *first = &self->first_keeper[key];

    while (*first != NOBODY && !is_free(self->state, *first))
        *first = self->next_keeper[*first];
    if (*first == NOBODY)
        return best;

    const kept_pair *kept = &self->state->contest->kept[*first];
    scored_pair pair = {kept->score, *first, kept->target};
    return pair_beats(pair, best) ? pair : best;
}

static scored_pair consider_entry(chain *self, uint32_t entry, scored_pair best)
{
    const matching *state = self->state;
    const tree_point *target = &state->targets.points[entry];
    uint32_t block = state->targets.links[entry].block;
    const score_tree *tree = &state->agents.trees[block];
    tree_search search = {.contest = state->contest,
                          .block = &state->contest->blocks[block],
                          .searcher = target->index,
                          .from = state->contest->target_places[target->index],
                          .offset = target->offset,
                          .score = best.score,
                          .index = best.agent + (target->index < best.target)};

    tree->kernels->search(tree, &search);
    state->run->steps += search.steps;
    self->ceilings[entry] = search.score;
    return search.found ? (scored_pair){search.score, search.index, target->index} : best;
}

/* The best pair on the key of `best`, which is one of them. */
static scored_pair seek_agent(chain *self, scored_pair best)
{
    const matching *state = self->state;
    uint32_t key = state->contest->target_keys[best.target];
    uint32_t entries = 0;

    if (self->first_keeper != NULL)
        best = consider_keepers(self, key, best);
    for (uint32_t entry = state->targets.first_entry[key]; entry != NOBODY; entry = state->targets.links[entry].next) {
        if (self->ceilings[entry] >= best.score)
            best = consider_entry(self, entry, best);
        entries++;
    }
    state->run->steps += entries / 4;
    return best;
}

static scored_pair seek_target(matching *state, scored_pair known)
{
    preference *last = &state->preferences[known.agent];

    if (last->target != NOT_SOUGHT && matching_room(state, last->target) > 0)
        return (scored_pair){last->score, known.agent, last->target};

    scored_pair best = matching_seek_target(state, known, &state->run->steps);
    *last = (preference){best.score, best.target};
    return best;
}

static void follow(chain *self, uint32_t agent)
{
    matching *state = self->state;
    uint32_t length = 1;

    self->links[0] = (scored_pair){NO_SCORE, agent, NOBODY};
    while (length > 0 && allocation_may_go_on(state->run)) {
        scored_pair top = self->links[length - 1];
        scored_pair best = seek_target(state, top);

        if (best.target != top.target && matching_room(state, best.target) != UNLIMITED_ROOM) {
            scored_pair rival = seek_agent(self, best);

            if (rival.agent != top.agent) {
                self->links[length++] = rival;
                continue;
            }
        }
        matching_settle(state, top.agent, best.target);
        length--;
    }
}

bool matching_finish_by_chain(matching *state)
{
    const contest *batch = state->contest;
    chain self = {.state = state};

    self.links = arena_take(state->run->scratch, batch->agent_count, sizeof *self.links);
    self.ceilings = arena_take(state->run->scratch, state->targets.entry_count, sizeof *self.ceilings);
    if (!matching_build_agent_trees(state) || (batch->kept != NULL && !rank_keepers(&self)))
        return false;
    for (uint32_t entry = 0; entry < state->targets.entry_count; entry++)
        self.ceilings[entry] = INFINITY;
    for (uint32_t agent = 0; agent < batch->agent_count; agent++)
        if (is_free(state, agent))
            follow(&self, agent);
    return allocation_may_go_on(state->run);
}
