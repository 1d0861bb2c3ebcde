#include "sim/ecs/value.h"

#include <math.h>

#include "muster/ecs.h"
#include "sim/core/memory.h"

static bool items_own(const mu_field *field)
{
    return field->kind == MU_KIND_TEXT || field->kind == MU_KIND_MESSAGE ||
           (field->kind == MU_KIND_STRUCT && layout_owns(field->layout));
}

bool layout_owns(const mu_layout *layout)
{
    EACH_FIELD (field, layout) {
        if (field->list || items_own(field))
            return true;
    }
    return false;
}

const char *layout_fault(const mu_layout *layout, bool shared)
{
    EACH_FIELD (field, layout) {
        if (field->kind == MU_KIND_MESSAGE)
            return "only a resource can hold a message";
        if (shared && (field->list || field->kind == MU_KIND_TEXT || field->use != MU_USE_SIMULATED))
            return "a shared value can hold only simulated numbers";
        if (mu_layout_find(layout, field->name) != field)
            return "two of its fields have one name";
        if (field->kind != MU_KIND_STRUCT)
            continue;
        if (field->layout->size != field->size)
            return "a nested table is for a struct of another size";

        const char *fault = layout_fault(field->layout, shared);
        if (fault)
            return fault;
    }
    return NULL;
}

const mu_field *mu_layout_find(const mu_layout *layout, const char *name)
{
    EACH_FIELD (field, layout) {
        if (strcmp(field->name, name) == 0)
            return field;
    }
    return NULL;
}

bool value_is_bare(const mu_layout *layout, const void *value)
{
    EACH_FIELD (field, layout) {
        if (field->list ? value_list(field, value).items != NULL : items_own(field))
            return false;
    }
    return true;
}

void value_initialise(const mu_layout *layout, void *value)
{
    if (layout->initial)
        memcpy(value, layout->initial, layout->size);
    else
        memset(value, 0, layout->size);
}

void value_release_field(mu_memory *memory, const mu_field *field, void *value)
{
    value_span span = value_items(field, value);
    uint32_t owners = items_own(field) ? span.count : 0;

    for (uint32_t index = 0; index < owners; index++) {
        char *item = span.items + (size_t)index * field->size;

        if (field->kind == MU_KIND_STRUCT) {
            mu_value_release(memory, field->layout, item);
        } else {
            mu_free(memory, value_pointer(item));
            memset(item, 0, sizeof(void *));
        }
    }
    if (field->list) {
        mu_free(memory, span.items);
        memset((char *)value + field->offset, 0, sizeof(mu_list));
    }
}

void mu_value_release(mu_memory *memory, const mu_layout *layout, void *value)
{
    EACH_FIELD (field, layout) {
        if (field->list || items_own(field))
            value_release_field(memory, field, value);
    }
}

static void *duplicate(mu_memory *memory, const void *bytes, size_t count, size_t size, bool *ok)
{
    void *copy = count ? mu_reallocate(memory, NULL, count, size) : NULL;

    if (copy)
        memcpy(copy, bytes, count * size);
    else if (count)
        *ok = false;
    return copy;
}

/* Turns a shallow copy into a deep one. */
static void deepen(mu_memory *memory, const mu_layout *layout, char *value, bool *ok)
{
    EACH_FIELD (field, layout) {
        if (field->list) {
            mu_list list = value_list(field, value);

            list.items = duplicate(memory, list.items, list.count, field->size, ok);
            list.capacity = list.count = list.items ? list.count : 0;
            memcpy(value + field->offset, &list, sizeof list);
        }

        value_span span = value_items(field, value);
        uint32_t owners = items_own(field) ? span.count : 0;
        for (uint32_t index = 0; index < owners; index++) {
            char *item = span.items + (size_t)index * field->size;

            if (field->kind == MU_KIND_STRUCT) {
                deepen(memory, field->layout, item, ok);
                continue;
            }

            const char *text = field->kind == MU_KIND_TEXT ? value_pointer(item) : NULL;
            void *copy = text ? duplicate(memory, text, strlen(text) + 1, 1, ok) : NULL;
            memcpy(item, (const void *)&copy, sizeof copy);
        }
    }
}

bool mu_value_copy(mu_memory *memory, const mu_layout *layout, void *to, const void *from)
{
    bool ok = true;

    memcpy(to, from, layout->size);
    deepen(memory, layout, to, &ok);
    return ok;
}

void value_assign(mu_memory *memory, const mu_layout *layout, void *to, const void *from)
{
    /* The source may be the old value, or share its lists. */
    _Alignas(16) char copy[MU_MAX_VALUE_BYTES];

    mu_value_copy(memory, layout, copy, from);
    mu_value_release(memory, layout, to);
    memcpy(to, copy, layout->size);
}

void value_without_padding(const mu_layout *layout, void *zeros, const void *from)
{
    EACH_FIELD (field, layout) {
        for (uint32_t index = 0; index < field->count; index++) {
            size_t at = field->offset + (size_t)index * field->size;
            const char *item = (const char *)from + at;
            const char *end = field->kind == MU_KIND_CHARS ? memchr(item, 0, field->size) : NULL;

            if (field->kind == MU_KIND_STRUCT)
                value_without_padding(field->layout, (char *)zeros + at, item);
            else
                memcpy((char *)zeros + at, item, end ? (size_t)(end - item) : field->size);
        }
    }
}

/* Each kind of whole number: its type, its least value, and the first value that is too large. */
#define WHOLE_KINDS(X)                                                                                                 \
    X(MU_KIND_BOOL, uint8_t, 0, 2)                                                                                     \
    X(MU_KIND_U8, uint8_t, 0, 0x1p8)                                                                                   \
    X(MU_KIND_U16, uint16_t, 0, 0x1p16)                                                                                \
    X(MU_KIND_U32, uint32_t, 0, 0x1p32)                                                                                \
    X(MU_KIND_U64, uint64_t, 0, 0x1p64)                                                                                \
    X(MU_KIND_I8, int8_t, -0x1p7, 0x1p7)                                                                               \
    X(MU_KIND_I16, int16_t, -0x1p15, 0x1p15)                                                                           \
    X(MU_KIND_I32, int32_t, -0x1p31, 0x1p31)                                                                           \
    X(MU_KIND_I64, int64_t, -0x1p63, 0x1p63)

#define LOAD(kind_name, type, ...)                                                                                     \
    if (kind == (kind_name)) {                                                                                         \
        type number;                                                                                                   \
        memcpy(&number, item, sizeof number);                                                                          \
        return (double)number;                                                                                         \
    }

double number_load(mu_kind kind, const void *item)
{
    LOAD(MU_KIND_F32, float, )
    LOAD(MU_KIND_F64, double, )
    WHOLE_KINDS(LOAD)
    return 0;
}

#define STORE(kind_name, type, least, beyond)                                                                          \
    if (kind == (kind_name) && number >= (least) && number < (beyond) && (double)(type)number == number) {             \
        memcpy(item, &(type){(type)number}, sizeof(type));                                                             \
        return true;                                                                                                   \
    }

bool number_store(mu_kind kind, void *item, double number)
{
    WHOLE_KINDS(STORE)
    if (kind == MU_KIND_F32 && (isinf(number) || fabs(number) <= 0x1.fffffep127)) {
        memcpy(item, &(float){(float)number}, sizeof(float));
        return true;
    }
    if (kind == MU_KIND_F64)
        memcpy(item, &number, sizeof number);
    return kind == MU_KIND_F64;
}

bool number_in_range(const mu_field *field, double number)
{
    if (!isfinite(number))
        return field->infinite && !isnan(number);
    if (field->kind == MU_KIND_BOOL)
        return number == 0 || number == 1;
    if (field->min == 0 && field->max == 0)
        return true;

    /* A bound such as 0.1 is meant to admit the nearest float. */
    if (field->kind == MU_KIND_F32)
        return (float)number >= (float)field->min && (float)number <= (float)field->max;
    return number >= field->min && number <= field->max;
}
