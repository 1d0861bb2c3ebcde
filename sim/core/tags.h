/* Dotted gameplay labels, compared without regard to case. A held A.B satisfies a wanted A, but not the other way.
 * Matching compares text, so callers do it once for each distinct set of tags, never once an agent. */
#ifndef SIM_CORE_TAGS_H
#define SIM_CORE_TAGS_H

#include <stdbool.h>
#include <stddef.h>

#include "muster/v1/common.pb-c.h"
#include "proto/support/error.h"

/* The most tags and nested queries in one requirement or query. It bounds the work of a match. */
enum {
    TAGS_MAX_QUERY_SIZE = 256
};

/* Borrowed tags, in any order. `more` chains on further ones, such as a target item's own after its agent's. */
typedef struct tag_list {
    const char *const *items;
    size_t count;
    const struct tag_list *more;
} tag_list;

/* The tags of a repeated field: TAG_LIST(target, tags). */
#define TAG_LIST(message, field) ((tag_list){(const char *const *)(message)->field, (message)->n_##field, NULL})

bool tag_equals(const char *a, const char *b);

/* An empty `held` satisfies nothing. */
bool tag_satisfies(const char *held, const char *wanted);

bool tags_hold(const tag_list *held, const char *wanted);
bool tags_hold_exactly(const tag_list *held, const char *wanted);

/* NULL is met by any tags. */
bool tags_meet_query(const tag_list *held, const Pb__TagQuery *query);
bool tags_meet(const tag_list *held, const Pb__TagRequirement *requirement);

/* Writes why the tags do not meet the requirement, such as `lacks the required tag "Unit.Ranged"`. */
void tags_explain(const tag_list *held, const Pb__TagRequirement *requirement, char *text, size_t size);

/* How many tags and nested queries it has, which its cost is in proportion to. */
size_t tags_size(const Pb__TagRequirement *requirement);

/* Refuse one that is larger than TAGS_MAX_QUERY_SIZE. `path` is that of the query or requirement, which may be NULL. */
bool tags_check_query(const Pb__TagQuery *query, const mu_path *path, mu_error *error);
bool tags_check(const Pb__TagRequirement *requirement, const mu_path *path, mu_error *error);

#endif
