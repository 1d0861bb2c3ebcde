/* A bare ECS with one element of each kind, for the tests of the entity system and of saved state. */
#ifndef TESTS_SUPPORT_ENTITIES_H
#define TESTS_SUPPORT_ENTITIES_H

#include "muster/ecs.h"
#include "sim/core/list.h"

typedef struct toy_spot {
    float x, y;
} toy_spot;

typedef struct toy_bag {
    id_list coins;
    char *label;
    uint8_t shine;  /* presentation */
    uint32_t cache; /* scratch */
} toy_bag;

/* It has padding. */
typedef struct toy_style {
    uint8_t kind;
    uint32_t weight;
} toy_style;

extern const mu_element TOY_SCORE; /* int32_t, from -1e6 to 1e6, at first 7 */
extern const mu_element TOY_SPOT;
extern const mu_element TOY_BAG;
extern const mu_element TOY_RED;
extern const mu_element TOY_BLUE;
extern const mu_element TOY_POISON; /* sparse int32_t */
extern const mu_element TOY_DAZED;  /* sparse marker */
extern const mu_element TOY_STYLE;  /* constant shared */
extern const mu_element TOY_PURSE;  /* shared int32_t */
extern const mu_element TOY_TALLY;  /* chunk uint32_t */

/* Exclusive, and children go with their parent. */
extern const mu_relation TOY_CHILD_OF;

typedef struct toys {
    mu_memory memory;
    mu_ecs *ecs;
    mu_family *family; /* "toy" */
    mu_builder *builder;
} toys;

/* It is destroyed when the test ends, which then checks that all its memory came back. */
toys *toys_create(unsigned threads);

/* Makes `count` entities with these elements at their initial values, and returns the first id. */
#define TOYS_ADD(toys, count, ...) toys_add((toys), (count), (const mu_element *const[]){__VA_ARGS__, NULL})
uint32_t toys_add(toys *toys, uint32_t count, const mu_element *const *elements);

/* The first misuse's message, or "". */
const char *toys_misuse(toys *toys);

static inline int32_t *toy_score(const toys *toys, uint32_t id)
{
    return mu_get(toys->family, id, &TOY_SCORE);
}

#endif
