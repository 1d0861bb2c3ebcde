#include "sim/core/tags.h"
#include "tests/support/worlds.h"

static const tag_list HELD = {(const char *const[]){"Unit.Ranged.Sniper"}, 1,
                              &(const tag_list){(const char *const[]){"Vip"}, 1, NULL}};

static bool meets(const char *query)
{
    return tags_meet_query(&HELD, TEST_MESSAGE(TagQuery, "%s", query));
}

TEST(a_held_tag_satisfies_its_parents_in_any_letter_case)
{
    CHECK(tag_satisfies("A.B", "a") && tag_satisfies("a.b", "A.B"));
    CHECK(!tag_satisfies("A", "A.B") && !tag_satisfies("AB", "A") && !tag_satisfies("", "A"));
}

TEST(each_part_of_a_query_must_hold)
{
    CHECK(meets("{}"));
    CHECK(meets("{'any': ['X', 'unit']}") && !meets("{'any': ['X']}"));
    CHECK(meets("{'all': ['Vip', 'Unit.Ranged']}") && !meets("{'all': ['Vip', 'X']}"));
    CHECK(meets("{'none': ['X']}") && !meets("{'none': ['X', 'Unit']}"));
    CHECK(meets("{'anyExact': ['Unit', 'vip']}") && !meets("{'anyExact': ['Unit']}"));
    CHECK(meets("{'allExact': ['Vip']}") && !meets("{'allExact': ['Vip', 'Unit']}"));
    CHECK(meets("{'anyOf': [{'all': ['X']}, {'all': ['Vip']}]}") && !meets("{'anyOf': [{'all': ['X']}]}"));
    CHECK(meets("{'allOf': [{'all': ['Vip']}]}") && !meets("{'allOf': [{'all': ['Vip']}, {'all': ['X']}]}"));
    CHECK(meets("{'noneOf': [{'all': ['X']}]}") && !meets("{'noneOf': [{'all': ['Vip']}]}"));
    CHECK(!meets("{'any': ['Vip'], 'none': ['Unit']}"));
}

TEST(an_explanation_names_the_tag_at_fault)
{
    char why[128];
    tags_explain(&HELD, TEST_MESSAGE(TagRequirement, "{'required': ['Vip', 'Gear']}"), why, sizeof why);
    CHECK_TEXT(why, "lacks the required tag \"Gear\"");
    tags_explain(&HELD, TEST_MESSAGE(TagRequirement, "{'blocked': ['Unit']}"), why, sizeof why);
    CHECK_TEXT(why, "has the blocked tag \"Unit\"");
}

TEST(a_query_past_the_size_limit_is_refused)
{
    Pb__TagQuery query = PB__TAG_QUERY__INIT;
    query.any_of = PB_NEW_LIST(test_arena(), TagQuery, TAGS_MAX_QUERY_SIZE);
    query.n_any_of = TAGS_MAX_QUERY_SIZE - 1;
    CHECK(tags_check_query(&query, NULL, NULL));
    query.n_any_of++;
    CHECK(!tags_check_query(&query, NULL, NULL));
}
