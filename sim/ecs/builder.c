/* Builders, and the traits that fill them. */
#include "sim/ecs/internal.h"
#include "sim/ecs/value.h"

mu_builder *mu_builder_create(mu_ecs *ecs)
{
    mu_builder *builder = mu_allocate(ecs->memory, 1, sizeof *builder);

    if (builder)
        builder->ecs = ecs;
    return builder;
}

void mu_builder_clear(mu_builder *builder)
{
    if (!builder)
        return;

    mu_ecs *ecs = builder->ecs;
    for (uint32_t index = 0; (index = mask_after(&builder->mask, index));) {
        if (ecs->elements[index].owns)
            mu_value_release(ecs->memory, &ecs->elements[index].def->layout, builder->values[index]);
        mu_free(ecs->memory, builder->values[index]);
        builder->values[index] = NULL;
    }
    builder->mask = builder->needs = (ecs_mask){{0}};
    LIST_FREE(ecs->memory, &builder->traits);
}

void mu_builder_destroy(mu_builder *builder)
{
    mu_builder_clear(builder);
    if (builder)
        mu_free(builder->ecs->memory, builder);
}

void *mu_builder_add(mu_builder *builder, const mu_element *element, const void *value)
{
    uint32_t index = builder ? ecs_register(builder->ecs, element) : 0;

    if (!index)
        return NULL;

    void **own = &builder->values[index];
    if (element->layout.size && !*own) {
        *own = mu_reallocate(builder->ecs->memory, NULL, 1, element->layout.size);
        if (!*own)
            return NULL;
        value_initialise(&element->layout, *own);
    }
    if (*own && value)
        value_assign(builder->ecs->memory, &element->layout, *own, value);
    mask_add(&builder->mask, index);
    ecs_register_all(builder->ecs, element->needs, &builder->needs);
    return *own;
}

bool mu_builder_has(const mu_builder *builder, const mu_element *element)
{
    return builder && mask_has(&builder->mask, ecs_index_of(builder->ecs, element));
}

bool mu_builder_add_trait(mu_builder *builder, const mu_trait *trait, const void *settings, mu_error *error)
{
    if (!builder || !LIST_PUSH(builder->ecs->memory, &builder->traits, trait))
        return error_out_of_memory(error);
    for (int term = 0; term < MU_MAX_TERMS && trait->adds[term]; term++) {
        mu_builder_add(builder, trait->adds[term], NULL);
        if (!mu_builder_has(builder, trait->adds[term]))
            return mu_ecs_check(builder->ecs, error) && error_out_of_memory(error);
    }
    ecs_register_all(builder->ecs, trait->needs, &builder->needs);
    return !trait->build || trait->build(builder, settings, error);
}

bool mu_builder_add_named(mu_builder *builder, const char *element, const char *field, double value, mu_error *error)
{
    const mu_element *def = mu_ecs_find_element(builder->ecs, element);

    if (!def)
        return mu_fail(error, MU_INVALID_ARGUMENT,
                       "no fragment is called \"%s\"; check the name, or load the extension that registers it",
                       element);

    const mu_field *row = field ? mu_layout_find(&def->layout, field) : NULL;
    char number[sizeof(double)];
    if (field && (!row || !value_is_number(row) || row->list || row->count != 1 || row->family || row->index_of))
        return mu_fail(error, MU_INVALID_ARGUMENT, "fragment \"%s\" has no plain number called \"%s\"", element, field);
    if (row && !(number_store(row->kind, number, value) && number_in_range(row, value)))
        return mu_fail(error, MU_INVALID_ARGUMENT, "%s.%s cannot hold %g; give a value of its type and in its range",
                       element, field, value);

    char *own = mu_builder_add(builder, def, NULL);
    if (row && own)
        memcpy(own + row->offset, number, row->size);
    return mu_builder_has(builder, def) || error_out_of_memory(error);
}

static bool check_needs(const mu_builder *builder, const char *kind, const char *name,
                        const mu_element *const needs[MU_MAX_TERMS], mu_error *error)
{
    for (int term = 0; term < MU_MAX_TERMS && needs[term]; term++) {
        if (!mu_builder_has(builder, needs[term]))
            return mu_fail(error, MU_INVALID_ARGUMENT, "%s \"%s\" needs \"%s\"; add that too", kind, name,
                           needs[term]->name);
    }
    return true;
}

bool mu_builder_check(const mu_builder *builder, mu_error *error)
{
    if (!builder)
        return error_out_of_memory(error);
    if (mask_covers(&builder->mask, &builder->needs))
        return true;
    for (uint32_t index = 0; index < builder->traits.count; index++) {
        const mu_trait *trait = builder->traits.items[index];

        if (!check_needs(builder, "trait", trait->name, trait->needs, error))
            return false;
    }
    for (uint32_t index = 0; (index = mask_after(&builder->mask, index));) {
        const mu_element *element = builder->ecs->elements[index].def;

        if (!check_needs(builder, "element", element->name, element->needs, error))
            return false;
    }
    return true;
}
