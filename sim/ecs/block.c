/*
 * Blocks, the storage of chunks. They are cut from slabs, in which a column runs on from one block into the next: the
 * processor's prefetching restarts at every break, which with a break for each chunk tripled the time of a simple loop.
 * A group's first slab starts far below one block and grows, so that a small world stays small.
 */
#include "sim/ecs/internal.h"
#include "sim/ecs/value.h"

enum {
    SMALLEST_ROWS = 16,
    SLAB_BLOCKS = 255,
    MOST_BLOCKS = 1 << (32 - ECS_ROW_BITS)
};

static uint32_t blocks_for(uint32_t rows)
{
    return (uint32_t)(((uint64_t)rows + MU_CHUNK_ROWS - 1) / MU_CHUNK_ROWS);
}

static uint32_t small_slab_rows(uint32_t rows)
{
    uint32_t capacity = SMALLEST_ROWS;

    while (capacity < rows && capacity < MU_CHUNK_ROWS)
        capacity *= 2;
    return capacity < MU_CHUNK_ROWS ? capacity : MU_CHUNK_ROWS;
}

static void initialise_chunk_values(const ecs_block *block)
{
    const ecs_archetype *archetype = block->group->archetype;
    const mu_ecs *ecs = archetype->family->ecs;

    for (uint32_t index = 0; archetype->chunk_bytes && (index = mask_after(&archetype->mask, index));) {
        if (ecs->elements[index].storage == MU_CHUNK_FRAGMENT)
            value_initialise(&ecs->elements[index].def->layout, block_value(ecs, block, index, 0));
    }
}

/* Returns the first of the slab's blocks, whose address is the slab's. */
static ecs_block *slab_allocate(ecs_group *group, uint32_t rows)
{
    const ecs_archetype *archetype = group->archetype;
    uint32_t count = blocks_for(rows);
    size_t head = ecs_aligned(count * sizeof(ecs_block));
    size_t values = (size_t)count * archetype->chunk_bytes;
    size_t data = (head + values + MEMORY_CACHE_LINE - 1) / MEMORY_CACHE_LINE * MEMORY_CACHE_LINE;
    ecs_block *blocks = memory_aligned(archetype->family->ecs->memory, 1, data + (size_t)rows * archetype->row_bytes);

    for (uint32_t index = 0; blocks && index < count; index++) {
        blocks[index] = (ecs_block){.data = (char *)blocks + data,
                                    .offsets = archetype->offsets,
                                    .slab_rows = rows,
                                    .first = index * MU_CHUNK_ROWS,
                                    .group = group,
                                    .chunk_values = (char *)blocks + head + (size_t)index * archetype->chunk_bytes};
        initialise_chunk_values(&blocks[index]);
    }
    return blocks;
}

/* An odd number of blocks keeps the columns in different cache sets. */
static uint32_t next_slab_rows(const ecs_group *group, uint32_t wanted)
{
    uint32_t blocks = blocks_for(wanted) > group->blocks.count / 8 ? blocks_for(wanted) : group->blocks.count / 8;

    if (group->blocks.count == 0 && wanted < MU_CHUNK_ROWS)
        return small_slab_rows(wanted);
    return (blocks < SLAB_BLOCKS ? (blocks - 1) | 1 : SLAB_BLOCKS) * MU_CHUNK_ROWS;
}

static bool add_slab(ecs_group *group, uint32_t wanted)
{
    mu_family *family = group->archetype->family;
    mu_memory *memory = family->ecs->memory;
    uint32_t rows = next_slab_rows(group, wanted);
    uint32_t count = blocks_for(rows);
    bool room = family->blocks.count + count <= MOST_BLOCKS &&
                LIST_RESERVE(memory, &family->blocks, family->blocks.count + count) &&
                LIST_RESERVE(memory, &group->blocks, group->blocks.count + count);
    ecs_block *blocks = room ? slab_allocate(group, rows) : NULL;

    family->directory.blocks = family->blocks.items;
    for (uint32_t index = 0; blocks && index < count; index++) {
        id_list *spare = &family->free_blocks;

        blocks[index].index = spare->count ? spare->items[--spare->count] : family->blocks.count++;
        family->blocks.items[blocks[index].index] = &blocks[index];
        group->blocks.items[group->blocks.count++] = &blocks[index];
    }
    return blocks != NULL;
}

/* Only a group's sole block is ever below full size. */
static ecs_block *enlarge(ecs_block *old, uint32_t rows)
{
    const ecs_archetype *archetype = old->group->archetype;
    ecs_block *block = slab_allocate(old->group, rows);

    if (!block)
        return NULL;
    block->count = old->count;
    block->index = old->index;
    memcpy(block->chunk_values, old->chunk_values, archetype->chunk_bytes);
    memcpy(block->data, old->data, old->count * sizeof(uint32_t));
    for (uint32_t index = 0; index < archetype->column_count; index++) {
        const ecs_archetype_column *column = &archetype->columns[index];

        memcpy(block_cell(block, column, 0), block_cell(old, column, 0), (size_t)old->count * column->size);
    }
    block->group->blocks.items[0] = block;
    archetype->family->blocks.items[block->index] = block;
    mu_free(archetype->family->ecs->memory, old);
    return block;
}

ecs_block *block_append(ecs_group *group, uint32_t *count)
{
    uint32_t index = group->count / MU_CHUNK_ROWS;
    ecs_block *block = index < group->blocks.count || add_slab(group, *count) ? group->blocks.items[index] : NULL;

    if (block && *count > MU_CHUNK_ROWS - block->count)
        *count = MU_CHUNK_ROWS - block->count;
    if (block && block->count + *count > block->slab_rows)
        block = enlarge(block, small_slab_rows(block->count + *count));
    if (!block)
        return NULL;
    block->count += *count;
    group->count += *count;
    group->archetype->count += *count;
    group->archetype->family->version++;
    return block;
}

/* Frees the slabs that lie wholly beyond the first `keep` blocks. */
static void drop_slabs(ecs_group *group, uint32_t keep)
{
    mu_family *family = group->archetype->family;

    while (group->blocks.count > keep) {
        uint32_t first = group->blocks.count - blocks_for(group->blocks.items[group->blocks.count - 1]->slab_rows);

        if (first < keep)
            return;
        while (group->blocks.count > first) {
            uint32_t index = group->blocks.items[--group->blocks.count]->index;

            family->blocks.items[index] = NULL;
            LIST_PUSH(family->ecs->memory, &family->free_blocks, index);
        }
        mu_free(family->ecs->memory, group->blocks.items[first]);
    }
}

/* One spare block stays, so that an entity going back and forth allocates nothing; but not a whole idle slab. */
static void trim(ecs_group *group)
{
    bool idle_slab = group->count == 0 && group->blocks.items[0]->slab_rows > MU_CHUNK_ROWS;

    drop_slabs(group, idle_slab ? 0 : blocks_for(group->count) + 1);
    group->archetype->family->version++;
}

static void move_row(const ecs_block *to, uint32_t to_row, const ecs_block *from, uint32_t from_row)
{
    const ecs_archetype *archetype = to->group->archetype;
    uint32_t id = block_ids(from)[from_row];

    block_ids(to)[to_row] = id;
    *directory_location(archetype->family, id) = block_location(to, to_row);
    for (uint32_t index = 0; index < archetype->column_count; index++) {
        const ecs_archetype_column *column = &archetype->columns[index];

        value_move(block_cell(to, column, to_row), block_cell(from, column, from_row), column->size);
    }
}

void block_remove(ecs_block *block, uint32_t row)
{
    ecs_group *group = block->group;
    ecs_block *last = group->blocks.items[--group->count / MU_CHUNK_ROWS];

    last->count--;
    group->archetype->count--;
    if (last != block || last->count != row)
        move_row(block, row, last, last->count);
    trim(group);
}

static void set_count(ecs_group *group, uint32_t count)
{
    for (uint32_t index = count / MU_CHUNK_ROWS; index < group->blocks.count; index++)
        group->blocks.items[index]->count = index == count / MU_CHUNK_ROWS ? count % MU_CHUNK_ROWS : 0;
    group->archetype->count -= group->count - count;
    group->count = count;
    trim(group);
}

void block_close_holes(ecs_group *group)
{
    ecs_block *const *blocks = group->blocks.items;
    uint32_t left = group->count - group->holes;
    uint32_t tail = group->count;

    for (uint32_t first = 0; first < left; first += MU_CHUNK_ROWS) {
        const ecs_block *block = blocks[first / MU_CHUNK_ROWS];
        uint32_t rows = left - first < MU_CHUNK_ROWS ? left - first : MU_CHUNK_ROWS;

        for (uint32_t row = 0; row < rows; row++) {
            if (block_ids(block)[row])
                continue;
            do
                tail--;
            while (!block_ids(blocks[tail / MU_CHUNK_ROWS])[tail % MU_CHUNK_ROWS]);
            move_row(block, row, blocks[tail / MU_CHUNK_ROWS], tail % MU_CHUNK_ROWS);
        }
    }
    group->holes = 0;
    set_count(group, left);
}

void block_release_row(mu_ecs *ecs, const ecs_block *block, uint32_t row)
{
    const ecs_archetype *archetype = block->group->archetype;

    for (uint32_t index = 0; index < archetype->column_count; index++) {
        const ecs_archetype_column *column = &archetype->columns[index];

        if (column->owns)
            mu_value_release(ecs->memory, &ecs->elements[column->element].def->layout, block_cell(block, column, row));
    }
}

void blocks_free(ecs_group *group)
{
    mu_ecs *ecs = group->archetype->family->ecs;

    for (uint32_t index = 0; index < group->blocks.count; index++) {
        ecs_block *block = group->blocks.items[index];

        for (uint32_t row = 0; group->archetype->owns && row < block->count; row++)
            block_release_row(ecs, block, row);
    }
    drop_slabs(group, 0);
    LIST_FREE(ecs->memory, &group->blocks);
}

void *block_value(const mu_ecs *ecs, const ecs_block *block, uint32_t element, uint32_t row)
{
    const ecs_element *info = &ecs->elements[element];
    const ecs_mask *mask = &block->group->archetype->mask;

    if (block->offsets[element])
        return ecs_cell(block, block->offsets[element], info->size, row);
    if (!mask_has(mask, element) || info->storage == MU_MARKER)
        return NULL;
    if (ecs_is_shared(info))
        return block->group->shared[info->slot]->value;

    char *value = block->chunk_values;
    for (uint32_t index = 0; (index = mask_after(mask, index)) < element;)
        value += ecs->elements[index].storage == MU_CHUNK_FRAGMENT ? ecs_aligned(ecs->elements[index].size) : 0;
    return value;
}
