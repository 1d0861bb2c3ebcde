/* Queries: which archetypes and entities match, and what a chunk's function may touch. */
#include "sim/ecs/internal.h"

static void add_terms(mu_ecs *ecs, ecs_terms *terms, const mu_element *const elements[MU_MAX_TERMS])
{
    for (int term = 0; term < MU_MAX_TERMS && elements[term]; term++) {
        uint32_t index = ecs_register(ecs, elements[term]);

        if (ecs->elements[index].storage == MU_SPARSE)
            terms->sparse |= 1U << ecs->elements[index].slot;
        else
            mask_add(&terms->dense, index);
    }
}

static void compile(mu_ecs *ecs, mu_query *query, const mu_query_def *def)
{
    add_terms(ecs, &query->all, def->read);
    add_terms(ecs, &query->all, def->write);
    add_terms(ecs, &query->all, def->all);
    add_terms(ecs, &query->any, def->any);
    add_terms(ecs, &query->none, def->none);
    ecs_register_all(ecs, def->write, &query->writable);
    ecs_register_all(ecs, def->optional_write, &query->writable);
    query->readable = query->writable;
    ecs_register_all(ecs, def->read, &query->readable);
    ecs_register_all(ecs, def->optional_read, &query->readable);
    for (uint32_t index = 0; (index = mask_after(&query->writable, index));) {
        if (ecs->elements[index].storage != MU_CONSTANT_SHARED)
            continue;
        ecs_misuse(ecs, "a query asks to write \"%s\", which is constant; give entities a new value with mu_add",
                   ecs->elements[index].def->name);
        mask_remove(&query->writable, index);
    }
}

mu_query *mu_query_create(mu_ecs *ecs, const mu_query_def *def)
{
    mu_family *family = def->family;

    if (!family) {
        ecs_misuse(ecs, "a query needs a family");
        return NULL;
    }

    mu_query *query = mu_allocate(ecs->memory, 1, sizeof *query);
    if (!query || !LIST_PUSH(ecs->memory, &family->queries, query)) {
        mu_free(ecs->memory, query);
        return NULL;
    }
    query->family = family;
    query->filter = def->filter;
    compile(ecs, query, def);
    for (uint32_t index = 0; index < family->archetypes.count; index++)
        query_offer(query, family->archetypes.items[index]);
    return query;
}

void query_free(mu_query *query)
{
    mu_memory *memory = query->family->ecs->memory;

    LIST_FREE(memory, &query->matches);
    LIST_FREE(memory, &query->chunks);
    mu_free(memory, query);
}

static bool matches_archetype(const mu_query *query, const ecs_archetype *archetype)
{
    return mask_covers(&archetype->mask, &query->all.dense) && !mask_meets(&archetype->mask, &query->none.dense) &&
           (query->any.sparse || mask_empty(&query->any.dense) || mask_meets(&archetype->mask, &query->any.dense));
}

void query_offer(mu_query *query, ecs_archetype *archetype)
{
    if (matches_archetype(query, archetype))
        LIST_PUSH(query->family->ecs->memory, &query->matches, archetype);
}

bool query_matches_sparse(const mu_query *query, const ecs_archetype *archetype, uint32_t id)
{
    uint32_t asked = query->all.sparse | query->any.sparse | query->none.sparse;
    uint32_t slots = asked ? sparse_slots(ecs_page_of(query->family, id), id, asked) : 0;

    return (slots & query->all.sparse) == query->all.sparse && !(slots & query->none.sparse) &&
           (!query->any.sparse || (slots & query->any.sparse) || mask_meets(&archetype->mask, &query->any.dense));
}

bool query_matches(const mu_query *query, mu_view view)
{
    const ecs_archetype *archetype = view.block ? view.block->group->archetype : NULL;

    return archetype && matches_archetype(query, archetype) && query_matches_sparse(query, archetype, view.id);
}

uint32_t query_upper_count(const mu_query *query)
{
    uint32_t count = 0;

    for (uint32_t index = 0; index < query->matches.count; index++)
        count += query->matches.items[index]->count;
    for (uint32_t slots = query->all.sparse; slots; slots &= slots - 1) {
        uint32_t holders = query->family->pools[__builtin_ctz(slots)].count;

        count = holders < count ? holders : count;
    }
    return count;
}

/* Zeroed memory for a function that was refused, since it will use the pointer before anyone can see the error. */
static void *decoy(const mu_chunk *chunk)
{
    mu_ecs *ecs = chunk->family->ecs;
    size_t size = (size_t)MU_CHUNK_ROWS * MU_MAX_VALUE_BYTES;
    void *known = atomic_load(&ecs->decoy);

    if (known)
        return known;

    void *made = mu_allocate(ecs->memory, 1, size);
    if (atomic_compare_exchange_strong(&ecs->decoy, &known, made))
        return made;
    mu_free(ecs->memory, made);
    return known;
}

static void *refuse(const mu_chunk *chunk, const mu_element *element, bool write)
{
    const mu_query *query = chunk->query;
    bool readable = mask_has(&query->readable, ecs_index_of(chunk->family->ecs, element));

    ecs_misuse(chunk->family->ecs, "%s%s %s \"%s\" %s; list it under `%s`", query->name ? "processor " : "a query",
               query->name ? query->name : "", write ? "writes" : "reads", element->name,
               readable ? "through read access" : "without declaring it", write ? "write" : "read");
    return decoy(chunk);
}

/* A chunk with no query is being built or sorted, and may touch anything. */
static inline bool may_touch(const mu_chunk *chunk, uint32_t element, bool write)
{
    return !chunk->query || mask_has(write ? &chunk->query->writable : &chunk->query->readable, element);
}

static inline void *column_of(const mu_chunk *chunk, const mu_element *element, bool write)
{
    const mu_ecs *ecs = chunk->family->ecs;
    uint32_t index = ecs_index_of(ecs, element);

    if (!may_touch(chunk, index, write))
        return refuse(chunk, element, write);
    if (element->storage == MU_FRAGMENT)
        return ecs_view_get((mu_view){.block = chunk->block, .row = chunk->first_row},
                            (ecs_column){index, element->layout.size});
    if (element->storage != MU_SPARSE)
        return block_value(ecs, chunk->block, index, chunk->first_row);
    ecs_misuse(chunk->family->ecs, "\"%s\" is sparse and has no column; use mu_chunk_read_sparse", element->name);
    return decoy(chunk);
}

const void *mu_chunk_read(const mu_chunk *chunk, const mu_element *element)
{
    return column_of(chunk, element, false);
}

void *mu_chunk_write(mu_chunk *chunk, const mu_element *element)
{
    return column_of(chunk, element, true);
}

static void *row_value(const mu_chunk *chunk, uint32_t row, const mu_element *element, bool write)
{
    uint32_t index = ecs_index_of(chunk->family->ecs, element);

    if (!may_touch(chunk, index, write))
        return refuse(chunk, element, write);
    return entity_value((mu_view){chunk->family, chunk->block, chunk->first_row + row, chunk->ids[row]}, index);
}

const void *mu_chunk_read_sparse(const mu_chunk *chunk, uint32_t row, const mu_element *element)
{
    return row_value(chunk, row, element, false);
}

void *mu_chunk_write_sparse(mu_chunk *chunk, uint32_t row, const mu_element *element)
{
    return row_value(chunk, row, element, true);
}

bool mu_chunk_has(const mu_chunk *chunk, const mu_element *element)
{
    return mask_has(&chunk->block->group->archetype->mask, ecs_index_of(chunk->family->ecs, element));
}
