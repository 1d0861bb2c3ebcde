#include "sim/tactics/allocators/matching.h"

static uint32_t block_length(const matching *state, const matching_side *side, uint32_t block)
{
    const contest_block *lists = &state->contest->blocks[block];

    return side == &state->agents ? lists->agent_count : lists->target_count;
}

static bool make_side(matching *state, matching_side *side, uint32_t owner_count)
{
    arena *scratch = state->run->scratch;
    size_t entry_count = 0;

    for (uint32_t block = 0; block < state->contest->block_count; block++)
        entry_count += block_length(state, side, block);
    side->first_entry = take_nobodies(scratch, owner_count);
    side->links = arena_take(scratch, entry_count, sizeof *side->links);
    side->points = arena_take(scratch, entry_count, sizeof *side->points);
    return !scratch->failed;
}

static void add_entry(matching_side *side, uint32_t owner, uint32_t block, uint32_t index, float offset)
{
    uint32_t entry = side->entry_count++;

    side->links[entry] = (entry_link){side->first_entry[owner], block};
    side->points[entry] = (tree_point){.index = index, .offset = offset};
    side->first_entry[owner] = entry;
}

static void add_block(matching *state, uint32_t block)
{
    const contest_block *lists = &state->contest->blocks[block];

    for (uint32_t item = 0; item < lists->agent_count; item++) {
        add_entry(&state->agents, lists->agents[item], block, lists->agents[item], 0.0f);
        state->preferences[lists->agents[item]].target = NOT_SOUGHT;
    }
    for (uint32_t item = 0; item < lists->target_count; item++) {
        uint32_t key = state->contest->target_keys[lists->targets[item]];

        add_entry(&state->targets, key, block, lists->targets[item],
                  state->room[key] > 0 ? lists->offsets[item] : NO_SCORE);
    }
}

static bool build_trees(matching *state, matching_side *side, const vec2 *places)
{
    const contest *batch = state->contest;
    uint64_t *spare = arena_take(state->run->scratch, side->entry_count, 2 * sizeof *spare);
    tree_point *points = side->points;

    side->trees = arena_take(state->run->scratch, batch->block_count, sizeof *side->trees);
    if (state->run->scratch->failed)
        return false;
    for (uint32_t block = 0; block < batch->block_count; block++) {
        uint32_t count = block_length(state, side, block);

        if (!score_tree_build(&side->trees[block], batch->blocks[block].falloff, points, count, places, spare,
                              state->run))
            return false;
        points += count;
    }
    state->run->steps += side->entry_count;
    return true;
}

bool matching_begin(matching *state, const contest *batch, allocation *run)
{
    *state = (matching){.contest = batch, .run = run};
    state->room = arena_copy(run->scratch, batch->room, batch->key_count * sizeof *batch->room);
    state->preferences = arena_take(run->scratch, batch->agent_count, sizeof *state->preferences);
    if (!make_side(state, &state->agents, batch->agent_count) || !make_side(state, &state->targets, batch->key_count))
        return false;
    for (uint32_t agent = 0; agent < batch->agent_count; agent++)
        state->preferences[agent] = (preference){NO_SCORE, NOBODY};
    for (uint32_t block = 0; block < batch->block_count; block++)
        add_block(state, block);
    return build_trees(state, &state->targets, batch->target_places);
}

bool matching_build_agent_trees(matching *state)
{
    for (uint32_t entry = 0; entry < state->agents.entry_count; entry++) {
        tree_point *point = &state->agents.points[entry];

        if (state->preferences[point->index].target == NOBODY)
            point->offset = NO_SCORE;
    }
    return build_trees(state, &state->agents, state->contest->agent_places);
}

scored_pair matching_seek_target(const matching *state, scored_pair known, uint64_t *steps)
{
    const contest *batch = state->contest;
    uint32_t agent = known.agent;

    if (batch->kept != NULL && batch->kept[agent].target != NOBODY) {
        scored_pair kept = {batch->kept[agent].score, agent, batch->kept[agent].target};

        if (matching_room(state, kept.target) > 0 && pair_beats(kept, known))
            known = kept;
    }
    tree_search search = {.contest = batch,
                          .searcher = agent,
                          .by_agent = true,
                          .from = batch->agent_places[agent],
                          .score = known.score,
                          .index = known.target == NOBODY ? 0 : known.target};

    for (uint32_t entry = state->agents.first_entry[agent]; entry != NOBODY; entry = state->agents.links[entry].next) {
        uint32_t block = state->agents.links[entry].block;
        const score_tree *tree = &state->targets.trees[block];

        search.block = &batch->blocks[block];
        tree->kernels->search(tree, &search);
    }
    *steps += search.steps;
    return search.found ? (scored_pair){search.score, agent, search.index} : known;
}

static void remove_owner(matching_side *side, uint32_t owner)
{
    for (uint32_t entry = side->first_entry[owner]; entry != NOBODY; entry = side->links[entry].next) {
        score_tree *tree = &side->trees[side->links[entry].block];

        tree->kernels->remove(tree, side->points[entry].slot);
    }
}

void matching_settle(matching *state, uint32_t agent, uint32_t target)
{
    state->run->chosen[agent] = target;
    state->preferences[agent].target = NOBODY;
    if (state->agents.trees != NULL)
        remove_owner(&state->agents, agent);
    if (target == NOBODY)
        return;

    uint32_t key = state->contest->target_keys[target];
    if (state->room[key] != UNLIMITED_ROOM && --state->room[key] == 0)
        remove_owner(&state->targets, key);
}
