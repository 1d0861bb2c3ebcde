/* Changing the order of storage: by a key, to keep neighbours in space near in memory, or at random, for tests. */
#include "sim/core/parallel.h"
#include "sim/core/random.h"
#include "sim/core/sort.h"
#include "sim/ecs/internal.h"
#include "sim/ecs/value.h"

static inline void scatter(char *to, const char *from, const uint64_t *order, uint32_t count, uint32_t size)
{
    for (uint32_t row = 0; row < count; row++)
        memcpy(to + (size_t)row * size, from + (size_t)(uint32_t)order[row] * size, size);
}

enum {
    BLOCKS_A_TASK = 16
};

/* One column of a group, on its way through `scratch`. The low half of each of `order` is the row that goes there. */
typedef struct permutation {
    const ecs_group *group;
    const ecs_archetype_column *column;
    const uint64_t *order;
    char *scratch;
} permutation;

static void copy_out(void *context, uint32_t first, uint32_t end, uint32_t worker)
{
    const permutation *self = context;

    (void)worker;
    for (size_t index = first; index < end; index++) {
        const ecs_block *block = self->group->blocks.items[index];

        memcpy(self->scratch + index * MU_CHUNK_ROWS * self->column->size, block_cell(block, self->column, 0),
               (size_t)block->count * self->column->size);
    }
}

static void copy_back(void *context, uint32_t first, uint32_t end, uint32_t worker)
{
    const permutation *self = context;
    const uint32_t size = self->column->size;

    (void)worker;
    for (size_t index = first; index < end; index++) {
        const ecs_block *block = self->group->blocks.items[index];
        const uint64_t *order = self->order + index * MU_CHUNK_ROWS;
        char *to = block_cell(block, self->column, 0);

        if (size == 4)
            scatter(to, self->scratch, order, block->count, 4);
        else if (size == 8)
            scatter(to, self->scratch, order, block->count, 8);
        else if (size == 1)
            scatter(to, self->scratch, order, block->count, 1);
        else
            scatter(to, self->scratch, order, block->count, size);
    }
}

static void permute_column(permutation *self, const ecs_archetype_column *column)
{
    const mu_host *host = self->group->archetype->family->ecs->host;
    const uint32_t blocks = (self->group->count + MU_CHUNK_ROWS - 1) / MU_CHUNK_ROWS;

    self->column = column;
    parallel_ranges(host, blocks, BLOCKS_A_TASK, copy_out, self);
    parallel_ranges(host, blocks, BLOCKS_A_TASK, copy_back, self);
}

static void permute(const ecs_group *group, const uint64_t *order)
{
    static const ecs_archetype_column IDS = {.size = sizeof(uint32_t)};
    const ecs_archetype *archetype = group->archetype;
    mu_family *family = archetype->family;
    size_t widest = IDS.size;

    for (uint32_t index = 0; index < archetype->column_count; index++)
        widest = archetype->columns[index].size > widest ? archetype->columns[index].size : widest;

    permutation moving = {group, NULL, order, mu_reallocate(family->ecs->memory, NULL, group->count, widest)};
    if (!moving.scratch)
        return;
    permute_column(&moving, &IDS);
    for (uint32_t index = 0; index < archetype->column_count; index++)
        permute_column(&moving, &archetype->columns[index]);
    mu_free(family->ecs->memory, moving.scratch);
    for (uint32_t index = 0; index < group->blocks.count; index++) {
        const ecs_block *block = group->blocks.items[index];

        for (uint32_t row = 0; row < block->count; row++)
            *directory_location(family, block_ids(block)[row]) = block_location(block, row);
    }
    family->version++;
}

static void sort_group(const ecs_group *group, mu_key_function *write_keys, void *context)
{
    mu_family *family = group->archetype->family;
    uint64_t *order =
        group->count > 1 ? mu_reallocate(family->ecs->memory, NULL, group->count, 2 * sizeof *order) : NULL;
    bool sorted = true;

    for (uint32_t first = 0; order && first < group->count; first += MU_CHUNK_ROWS) {
        ecs_block *block = group->blocks.items[first / MU_CHUNK_ROWS];
        uint32_t keys[MU_CHUNK_ROWS];

        write_keys(&(mu_chunk){block->count, block_ids(block), context, family, 0, first, NULL, NULL, block, 0}, keys);
        for (uint32_t at = first; at < first + block->count; at++) {
            order[at] = (uint64_t)keys[at - first] << 32 | at;
            sorted = sorted && (at == 0 || order[at - 1] < order[at]);
        }
    }
    if (!sorted) {
        sort_by_high_half(order, order + group->count, group->count);
        permute(group, order);
    }
    mu_free(family->ecs->memory, order);
}

void mu_family_sort(mu_family *family, mu_key_function *write_keys, void *context)
{
    if (!ecs_may_change(family->ecs, "mu_family_sort"))
        return;
    family->ecs->locks++;
    family->ecs->unordered++;
    for (uint32_t index = 0; index < family->archetypes.count; index++) {
        const ecs_archetype *archetype = family->archetypes.items[index];

        for (uint32_t group = 0; group < archetype->groups.count; group++)
            sort_group(archetype->groups.items[group], write_keys, context);
    }
    family->ecs->unordered--;
    family->ecs->locks--;
}

static uint32_t draw(uint64_t seed, uint32_t index)
{
    return (uint32_t)random_bits(seed, index, 0, 0);
}

static void write_random_keys(const mu_chunk *chunk, uint32_t *keys)
{
    for (uint32_t row = 0; row < chunk->count; row++)
        keys[row] = draw(*(const uint64_t *)chunk->context, chunk->ids[row]);
}

static void shuffle_pointers(void *items, uint32_t count, uint64_t seed)
{
    for (uint32_t left = count; left > 1; left--) {
        char *last = (char *)items + (left - 1) * sizeof(void *);
        char *chosen = (char *)items + draw(seed, left) % left * sizeof(void *);
        char kept[sizeof(void *)];

        memcpy(kept, last, sizeof kept);
        memmove(last, chosen, sizeof kept);
        memcpy(chosen, kept, sizeof kept);
    }
}

static void shuffle_archetypes(mu_family *family, uint64_t seed)
{
    shuffle_pointers((void *)family->archetypes.items, family->archetypes.count, seed);
    for (uint32_t index = 0; index < family->queries.count; index++) {
        const mu_query *query = family->queries.items[index];

        shuffle_pointers((void *)query->matches.items, query->matches.count, seed + index);
    }
    for (uint32_t index = 0; index < family->archetypes.count; index++) {
        const ecs_archetype *archetype = family->archetypes.items[index];

        shuffle_pointers((void *)archetype->groups.items, archetype->groups.count, seed + index);
        for (uint32_t group = 0; group < archetype->groups.count; group++)
            archetype->groups.items[group]->index = group;
    }
    family->version++;
}

void mu_ecs_shuffle(mu_ecs *ecs, uint64_t seed)
{
    for (uint32_t index = 0; index < ecs->family_count && ecs_may_change(ecs, "mu_ecs_shuffle"); index++) {
        mu_family_sort(ecs->families[index], write_random_keys, &seed);
        shuffle_archetypes(ecs->families[index], seed);
    }
}
