/*
 * The distinct sets of tags that agents hold of their own, each stored once. Set 0 is empty. The table changes only
 * while an input is applied, and a set that no agent holds may then be reused.
 */
#ifndef SIM_AGENTS_TAG_SETS_H
#define SIM_AGENTS_TAG_SETS_H

#include "muster/ecs.h"
#include "sim/core/list.h"
#include "sim/core/table.h"

enum {
    TAG_SETS_MAX = 16384, /* held at one time */
    TAG_SET_MAX_TAGS = 64,
};

typedef struct tag_set {
    LIST(char *) tags; /* sorted, whatever the letter case */
} tag_set;

/* The "tag_sets" resource. */
typedef struct tag_set_table {
    LIST(tag_set) sets;
    mu_memory *memory;
} tag_set_table;

#endif
