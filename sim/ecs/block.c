/* Blocks: the storage of chunks. A group's first block starts small and grows, so that a small world stays small. */
#include "sim/ecs/internal.h"
#include "sim/ecs/value.h"

enum {
    SMALLEST_ROWS = 16,
    MOST_BLOCKS = 1 << (32 - ECS_ROW_BITS)
};

static uint32_t capacity_for(uint64_t rows)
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

static ecs_block *block_allocate(ecs_group *group, uint32_t capacity)
{
    const ecs_archetype *archetype = group->archetype;
    size_t head = ecs_aligned(sizeof(ecs_block));
    size_t size = head + archetype->chunk_bytes + MEMORY_CACHE_LINE + (size_t)capacity * archetype->row_bytes;
    ecs_block *block = mu_reallocate(archetype->family->ecs->memory, NULL, 1, size);

    if (!block)
        return NULL;

    char *values = (char *)block + head;
    char *data = values + archetype->chunk_bytes;
    *block = (ecs_block){.data = data + (MEMORY_CACHE_LINE - (uintptr_t)data % MEMORY_CACHE_LINE) % MEMORY_CACHE_LINE,
                         .offsets = archetype->offsets,
                         .capacity = capacity,
                         .group = group,
                         .chunk_values = values};
    initialise_chunk_values(block);
    return block;
}

static bool take_index(mu_family *family, uint32_t *index)
{
    if (family->free_blocks.count) {
        *index = family->free_blocks.items[--family->free_blocks.count];
        return true;
    }
    *index = family->blocks.count;

    bool added = *index < MOST_BLOCKS && LIST_PUSH(family->ecs->memory, &family->blocks, NULL);
    family->directory.blocks = family->blocks.items;
    return added;
}

static ecs_block *block_add(ecs_group *group, uint32_t wanted)
{
    mu_family *family = group->archetype->family;
    ecs_block *block = block_allocate(group, group->blocks.count ? MU_CHUNK_ROWS : capacity_for(wanted));

    if (!block || !take_index(family, &block->index) || !LIST_PUSH(family->ecs->memory, &group->blocks, block)) {
        mu_free(family->ecs->memory, block);
        return NULL;
    }
    family->blocks.items[block->index] = block;
    return block;
}

/* Only a group's sole block is ever below full size. */
static ecs_block *block_resize(ecs_block *old, uint32_t capacity)
{
    const ecs_archetype *archetype = old->group->archetype;
    ecs_block *block = block_allocate(old->group, capacity);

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
    ecs_block *block = index < group->blocks.count ? group->blocks.items[index] : block_add(group, *count);

    if (block && block->capacity<MU_CHUNK_ROWS && * count> block->capacity - block->count)
        block = block_resize(block, capacity_for((uint64_t)block->count + *count));
    if (!block)
        return NULL;
    if (*count > block->capacity - block->count)
        *count = block->capacity - block->count;
    block->count += *count;
    group->count += *count;
    group->archetype->count += *count;
    group->archetype->family->version++;
    return block;
}

static void block_free(ecs_block *block)
{
    mu_family *family = block->group->archetype->family;

    family->blocks.items[block->index] = NULL;
    LIST_PUSH(family->ecs->memory, &family->free_blocks, block->index);
    mu_free(family->ecs->memory, block);
}

/* One spare block stays, so that an entity going back and forth allocates nothing. */
static void trim(ecs_group *group)
{
    uint32_t keep = (group->count + MU_CHUNK_ROWS - 1) / MU_CHUNK_ROWS + 1;

    while (group->blocks.count > keep)
        block_free(group->blocks.items[--group->blocks.count]);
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
        block_free(block);
    }
    LIST_FREE(ecs->memory, &group->blocks);
}

void *block_value(const mu_ecs *ecs, const ecs_block *block, uint32_t element, uint32_t row)
{
    const ecs_element *info = &ecs->elements[element];
    const ecs_mask *mask = &block->group->archetype->mask;

    if (block->offsets[element])
        return block->data + (size_t)block->offsets[element] * block->capacity + (size_t)row * info->size;
    if (!mask_has(mask, element) || info->storage == MU_MARKER)
        return NULL;
    if (ecs_is_shared(info))
        return block->group->shared[info->slot]->value;

    char *value = block->chunk_values;
    for (uint32_t index = 0; (index = mask_after(mask, index)) < element;)
        value += ecs->elements[index].storage == MU_CHUNK_FRAGMENT ? ecs_aligned(ecs->elements[index].size) : 0;
    return value;
}
