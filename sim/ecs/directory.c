/* From ids to locations. Only pages that hold a used id exist, and the run of dead pages at the front is dropped. */
#include "sim/ecs/internal.h"
#include "sim/ecs/value.h"

static void page_free(mu_memory *memory, ecs_page *page)
{
    if (page && page->sparse) {
        for (int slot = 0; slot < MU_MAX_SPARSE_ELEMENTS; slot++)
            mu_free(memory, page->sparse->places[slot]);
        mu_free(memory, page->sparse);
    }
    mu_free(memory, page);
}

bool directory_cover(mu_family *family, uint32_t lowest_id, uint32_t highest_id)
{
    ecs_directory *directory = &family->directory;
    uint32_t first = lowest_id >> ECS_PAGE_SHIFT;
    uint32_t last = highest_id >> ECS_PAGE_SHIFT;

    if (first >= directory->first_page && last - directory->first_page < directory->page_count)
        return true;
    for (uint32_t index = 0; index < directory->page_count; index++) {
        uint32_t page = directory->first_page + index;

        first = directory->pages[index] && page < first ? page : first;
        last = directory->pages[index] && page > last ? page : last;
    }

    uint32_t count = last - first + 4 + (last - first) / 4;
    ecs_page **pages = (ecs_page **)mu_allocate(family->ecs->memory, count, sizeof(ecs_page *));
    if (!pages)
        return false;
    for (uint32_t index = 0; index < directory->page_count; index++) {
        if (directory->pages[index])
            pages[directory->first_page + index - first] = directory->pages[index];
    }
    mu_free(family->ecs->memory, (void *)directory->pages);
    directory->pages = pages;
    directory->first_page = first;
    directory->page_count = count;
    return true;
}

bool directory_claim(mu_family *family, uint32_t first_id, uint32_t count)
{
    uint64_t end = (uint64_t)first_id + count;

    if (!directory_cover(family, first_id, (uint32_t)(end - 1)))
        return false;
    for (uint64_t id = first_id; id < end;) {
        ecs_page **page = &family->directory.pages[(id >> ECS_PAGE_SHIFT) - family->directory.first_page];
        uint64_t page_end = (id | (ECS_PAGE_IDS - 1)) + 1;
        uint64_t stop = page_end < end ? page_end : end;

        if (!*page)
            *page = mu_allocate(family->ecs->memory, 1, sizeof **page);
        if (!*page)
            return false;
        (*page)->used += (uint32_t)(stop - id);
        id = stop;
    }
    return true;
}

void directory_drop_page(mu_family *family, uint32_t id)
{
    ecs_page **page = &family->directory.pages[(id >> ECS_PAGE_SHIFT) - family->directory.first_page];

    page_free(family->ecs->memory, *page);
    *page = NULL;
}

static uint32_t used_after(const mu_family *family, uint32_t after, bool reserved)
{
    uint64_t start = (uint64_t)family->directory.first_page << ECS_PAGE_SHIFT;
    uint64_t end = start + ((uint64_t)family->directory.page_count << ECS_PAGE_SHIFT);

    end = end < family->next_id ? end : family->next_id;
    for (uint64_t id = after < start ? start : (uint64_t)after + 1; id < end; id++) {
        const ecs_page *page = ecs_page_of(family, (uint32_t)id);
        uint32_t location = page ? page->locations[id % ECS_PAGE_IDS] : 0;

        if (reserved ? location == ECS_RESERVED : location > ECS_RESERVED)
            return (uint32_t)id;
        if (!page)
            id |= ECS_PAGE_IDS - 1;
    }
    return 0;
}

uint32_t mu_family_after(const mu_family *family, uint32_t after)
{
    return family->count ? used_after(family, after, false) : 0;
}

uint32_t directory_reserved_after(const mu_family *family, uint32_t after)
{
    return family->reserved ? used_after(family, after, true) : 0;
}

void directory_free(mu_family *family)
{
    mu_ecs *ecs = family->ecs;

    for (uint32_t slot = 0; slot < ecs->sparse_count; slot++) {
        uint32_t element = ecs->sparse_elements[slot];

        for (uint32_t id = 0; ecs->elements[element].owns && (id = sparse_after(family, slot, id));)
            sparse_erase(family, element, id);
        mu_free(ecs->memory, family->pools[slot].values);
    }
    for (uint32_t index = 0; index < family->directory.page_count; index++)
        page_free(ecs->memory, family->directory.pages[index]);
    mu_free(ecs->memory, (void *)family->directory.pages);
}
