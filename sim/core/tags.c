#include "sim/core/tags.h"

#include <stdio.h>

#include "proto/support/text.h"

typedef bool tag_test(const char *held, const char *wanted);

bool tag_equals(const char *a, const char *b)
{
    return text_compare_folded(a, b) == 0;
}

bool tag_satisfies(const char *held, const char *wanted)
{
    size_t at = 0;
    while (wanted[at] != '\0' && text_lower(held[at]) == text_lower(wanted[at]))
        at++;
    return at > 0 && wanted[at] == '\0' && (held[at] == '\0' || held[at] == '.');
}

static bool any_passes(const tag_list *held, const char *wanted, tag_test *test)
{
    for (; held != NULL; held = held->more) {
        for (size_t i = 0; i < held->count; i++) {
            if (test(held->items[i], wanted))
                return true;
        }
    }
    return false;
}

bool tags_hold(const tag_list *held, const char *wanted)
{
    return any_passes(held, wanted, tag_satisfies);
}

bool tags_hold_exactly(const tag_list *held, const char *wanted)
{
    return any_passes(held, wanted, tag_equals);
}

/* The first wanted tag whose test gives `outcome`, or NULL. */
static const char *first_tag(const tag_list *held, char *const *wanted, size_t count, tag_test *test, bool outcome)
{
    for (size_t i = 0; i < count; i++) {
        if (any_passes(held, wanted[i], test) == outcome)
            return wanted[i];
    }
    return NULL;
}

static bool some_query(const tag_list *held, Pb__TagQuery *const *queries, size_t count, bool outcome)
{
    for (size_t i = 0; i < count; i++) {
        if (tags_meet_query(held, queries[i]) == outcome)
            return true;
    }
    return false;
}

/* The name of the first part of the query that does not hold, or NULL. */
static const char *failing_part(const tag_list *held, const Pb__TagQuery *query)
{
    if (query->n_any > 0 && first_tag(held, query->any, query->n_any, tag_satisfies, true) == NULL)
        return "any";
    if (first_tag(held, query->all, query->n_all, tag_satisfies, false) != NULL)
        return "all";
    if (first_tag(held, query->none, query->n_none, tag_satisfies, true) != NULL)
        return "none";
    if (query->n_any_exact > 0 && first_tag(held, query->any_exact, query->n_any_exact, tag_equals, true) == NULL)
        return "anyExact";
    if (first_tag(held, query->all_exact, query->n_all_exact, tag_equals, false) != NULL)
        return "allExact";
    if (query->n_any_of > 0 && !some_query(held, query->any_of, query->n_any_of, true))
        return "anyOf";
    if (some_query(held, query->all_of, query->n_all_of, false))
        return "allOf";
    return some_query(held, query->none_of, query->n_none_of, true) ? "noneOf" : NULL;
}

bool tags_meet_query(const tag_list *held, const Pb__TagQuery *query)
{
    return query == NULL || failing_part(held, query) == NULL;
}

static const char *first_missing(const tag_list *held, const Pb__TagRequirement *requirement)
{
    return first_tag(held, requirement->required, requirement->n_required, tag_satisfies, false);
}

static const char *first_blocked(const tag_list *held, const Pb__TagRequirement *requirement)
{
    return first_tag(held, requirement->blocked, requirement->n_blocked, tag_satisfies, true);
}

bool tags_meet(const tag_list *held, const Pb__TagRequirement *requirement)
{
    return requirement == NULL ||
           (first_missing(held, requirement) == NULL && first_blocked(held, requirement) == NULL &&
            tags_meet_query(held, requirement->query));
}

void tags_explain(const tag_list *held, const Pb__TagRequirement *requirement, char *text, size_t size)
{
    if (tags_meet(held, requirement))
        snprintf(text, size, "meets the requirement");
    else if (first_missing(held, requirement) != NULL)
        snprintf(text, size, "lacks the required tag \"%s\"", first_missing(held, requirement));
    else if (first_blocked(held, requirement) != NULL)
        snprintf(text, size, "has the blocked tag \"%s\"", first_blocked(held, requirement));
    else
        snprintf(text, size, "fails the \"%s\" part of the query", failing_part(held, requirement->query));
}

static size_t queries_size(Pb__TagQuery *const *queries, size_t count)
{
    size_t size = count;
    for (size_t i = 0; i < count; i++) {
        const Pb__TagQuery *query = queries[i];
        size += query->n_any + query->n_all + query->n_none + query->n_any_exact + query->n_all_exact +
                queries_size(query->any_of, query->n_any_of) + queries_size(query->all_of, query->n_all_of) +
                queries_size(query->none_of, query->n_none_of);
    }
    return size;
}

static bool check_size(size_t size, const mu_path *path, mu_error *error)
{
    return size <= TAGS_MAX_QUERY_SIZE ||
           mu_invalid(error, path, NULL, "has %zu tags and queries in all; the limit is %d", size, TAGS_MAX_QUERY_SIZE);
}

bool tags_check_query(const Pb__TagQuery *query, const mu_path *path, mu_error *error)
{
    return check_size(queries_size((Pb__TagQuery *const *)&query, query != NULL), path, error);
}

size_t tags_size(const Pb__TagRequirement *requirement)
{
    return requirement->n_required + requirement->n_blocked +
           queries_size(&requirement->query, requirement->query != NULL);
}

bool tags_check(const Pb__TagRequirement *requirement, const mu_path *path, mu_error *error)
{
    return requirement == NULL || check_size(tags_size(requirement), path, error);
}
