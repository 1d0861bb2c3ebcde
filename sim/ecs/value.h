/* Work on single values, driven by their field tables. */
#ifndef SIM_ECS_VALUE_H
#define SIM_ECS_VALUE_H

#include <string.h>

#include "muster/fields.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `field` is a name that it declares */
#define EACH_FIELD(field, of) for (const mu_field *field = (of)->fields; field && field->name; field++)

/* A member's values, whether it is a list, an array or just one. */
typedef struct value_span {
    char *items;
    uint32_t count;
} value_span;

static inline mu_list value_list(const mu_field *field, const void *value)
{
    mu_list list;

    memcpy(&list, (const char *)value + field->offset, sizeof list);
    return list;
}

static inline value_span value_items(const mu_field *field, const void *value)
{
    if (!field->list)
        return (value_span){(char *)value + field->offset, field->count};

    mu_list list = value_list(field, value);
    return (value_span){list.items, list.count};
}

/* What a text or message item points at. */
static inline void *value_pointer(const void *item)
{
    void *pointer;

    memcpy((void *)&pointer, item, sizeof pointer);
    return pointer;
}

static inline bool value_is_number(const mu_field *field)
{
    return field->kind <= MU_KIND_F64;
}

/* memcpy, inline for the sizes that most fragments have. */
static inline void value_move(void *to, const void *from, uint32_t size)
{
    if (size == 4)
        memcpy(to, from, 4);
    else if (size == 8)
        memcpy(to, from, 8);
    else if (size == 1)
        memcpy(to, from, 1);
    else if (size == 16)
        memcpy(to, from, 16);
    else
        memcpy(to, from, size);
}

bool layout_owns(const mu_layout *layout);

/* Why the table cannot describe an element's value, or NULL. */
const char *layout_fault(const mu_layout *layout, bool shared);

/* Whether the value holds no pointer at present, so that a plain copy is a deep one. */
bool value_is_bare(const mu_layout *layout, const void *value);

void value_initialise(const mu_layout *layout, void *value);

/* Replaces a value with a deep copy of another. */
void value_assign(mu_memory *memory, const mu_layout *layout, void *to, const void *from);

/* Frees what one member owns. */
void value_release_field(mu_memory *memory, const mu_field *field, void *value);

/* Copies the fields of a value that owns nothing onto zeros, so that equal values have equal bytes. */
void value_without_padding(const mu_layout *layout, void *zeros, const void *from);

double number_load(mu_kind kind, const void *item);

/* False if the kind cannot hold the number. */
bool number_store(mu_kind kind, void *item, double number);
bool number_in_range(const mu_field *field, double number);

#endif
