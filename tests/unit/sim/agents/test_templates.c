#include "sim/agents/templates.h"
#include "tests/support/battles.h"

TEST(a_template_with_no_traits_neither_moves_nor_can_be_hurt)
{
    world *battle = test_world_of("{'id': 'post'}");
    uint32_t post = test_spawn(battle, "post", 1, 50, 50);

    test_spawn(battle, "soldier", 2, 50.6, 50);
    CHECK_EQUAL(test_order(battle, post, "'command': 'move', 'target': {'offset': {'x': 5}}")->refused, 1);
    CHECK_EQUAL(test_input(battle, "{'damage': {'agents': {'ids': [1]}, 'amount': 1000}}")->count, 0);
    test_step(battle, 60);
    CHECK_EQUAL(test_distance(battle, post, 50, 50) == 0, true);
    CHECK_EQUAL(test_agent(battle, post)->max_health, 0);
}

TEST(the_built_in_templates_strike_shoot_and_heal)
{
    world *battle = test_world_of("{'id': 'post'}");
    uint32_t near = test_spawn(battle, "dummy", 2, 21.2, 20);
    uint32_t far = test_spawn(battle, "dummy", 2, 70, 60);
    uint32_t patient = test_spawn(battle, "dummy", 1, 102, 100);

    test_spawn(battle, "soldier", 1, 20, 20);
    uint32_t archer = test_spawn(battle, "archer", 1, 60, 60);
    test_spawn(battle, "medic", 1, 100, 100);
    test_update(battle, patient, "'health': 500");
    test_step(battle, 30);
    CHECK_EQUAL(test_health(battle, near), 990);
    CHECK_EQUAL(test_health(battle, far), 992);
    CHECK_EQUAL(test_health(battle, patient), 510);
    CHECK_NEAR(test_distance(battle, archer, 60, 60), 0, 0);
}

TEST(extends_takes_traits_field_by_field_and_adds_up_tags)
{
    world *battle = test_world_of(
        "{'id': 'base', 'tags': ['A'], 'body': {'radius': 1}, 'health': {'max': 50, 'shield': 5, 'armor': 2,"
        " 'resistances': {'Fire': 0.5, 'ice': 0.5}}},"
        "{'id': 'child', 'extends': 'base', 'tags': ['B'], 'health': {'shield': 0, 'resistances': {'FIRE': 0.75}}}");
    const Pb__Agent *child = test_agent(battle, test_spawn(battle, "child", 1, 50, 50));

    CHECK(child->max_health == 50 && child->shield == 0 && child->radius == 1);
    CHECK(test_holds(battle, 1, "A") && test_holds(battle, 1, "B"));
    test_input(battle, "{'damage': {'agents': {'all': true}, 'amount': 20, 'type': 'fire'}}");
    CHECK_EQUAL(test_health(battle, 1), 47);
    test_input(battle, "{'damage': {'agents': {'all': true}, 'amount': 20, 'type': 'ice'}}");
    CHECK_EQUAL(test_health(battle, 1), 39);
}

TEST(a_redefinition_reaches_later_spawns_only)
{
    world *battle = test_world_of("{'id': 'base', 'health': {'armor': 1}}, {'id': 'child', 'extends': 'base'}");
    uint32_t old = test_spawn(battle, "child", 1, 50, 50);

    test_input(battle, "{'putTemplate': {'id': 'base', 'health': {'armor': 5}}}");
    uint32_t young = test_spawn(battle, "child", 1, 60, 50);
    test_input(battle, "{'damage': {'agents': {'all': true, 'template': 'child'}, 'amount': 10}}");
    CHECK_EQUAL(test_health(battle, old), 91);
    CHECK_EQUAL(test_health(battle, young), 95);
}

TEST(a_change_of_visual_alone_leaves_the_hash)
{
    world *plain = test_world_of("{'id': 'man', 'extends': 'archer'}");
    world *styled = test_world_of("{'id': 'man', 'extends': 'archer'}");

    test_spawn(plain, "man", 1, 50, 50);
    test_spawn(styled, "man", 1, 50, 50);
    test_input(styled, "{'putTemplate': {'id': 'man', 'extends': 'archer', 'visual': {'dissolveTime': 5, 'effects': ["
                       "{'name': 'a', 'trigger': 'ATTACK'}, {'name': 'b', 'trigger': 'PROJECTILE'}]}}}");
    test_spawn(plain, "man", 2, 58, 50);
    test_spawn(styled, "man", 2, 58, 50);
    test_step(plain, 45);
    test_step(styled, 45);
    CHECK(world_hash(plain) == world_hash(styled));
}

TEST(a_wrong_template_is_refused_at_its_field)
{
    static const char *const CASES[][2] = {
        {"{'id': 'a', 'extends': 'soldeir'}", "extends: there is no template \"soldeir\"; did you mean \"soldier\"?"},
        {"{'id': 'base', 'extends': 'child'}", "would extend itself"},
        {"{'health': {}}", "id: is required"},
        {"{'id': 'a', 'health': {'resistances': {'fire': 2}}}", "resistances"},
        {"{'id': 'a', 'health': {'resistances': {'fire': 0.1, 'FIRE': 0.2}}}", "resistances"},
        {"{'id': 'a', 'intents': [{'intent': 'X', 'command': 'dance'}]}", "intents[0].command"},
        {"{'id': 'a', 'intents': [{'intent': 'X', 'command': 'move', 'variant': 1}]}", "intents[0].variant"},
        {"{'id': 'a', 'body': {'blockHeight': 3}}", "body.blockHeight: is only for a building"},
        {"{'id': 'a', 'movement': {'breach': {}}}", "movement.breach: needs an `attack`"},
        {"{'id': 'a', 'extends': 'archer', 'movement': {'breach': {}, 'altitude': 5}}", "cannot go with `altitude`"},
        {"{'id': 'a', 'visual': {'animations': [{'activity': 'IDLE', 'speed': 2}]}}", "animations[0].speed"},
        {"{'id': 'a', 'visual': {'animations': [{'activity': 'MOVE', 'strikeFrame': 2}]}}", "[0].strikeFrame"},
        {"{'id': 'a', 'visual': {'effects': [{'trigger': 'DEATH', 'name': 'n', 'lasting': true}]}}",
         "effects[0].lasting"},
        {"{'id': 'a', 'visual': {'color': 'red'}}", "visual.color: \"red\" is not a colour"},
        {"{'id': 'a', 'visual': {'color': '#ff880'}}", "visual.color"},
        {"{'id': 'a', 'visual': {'color': '#ff8800 '}}", "visual.color"},
    };
    world *battle = test_world_of("{'id': 'base'}, {'id': 'child', 'extends': 'base'}");

    for (size_t index = 0; index < COUNT_OF(CASES); index++)
        CHECK_CONTAINS(test_input_refused(battle, "{'putTemplate': %s}", CASES[index][0])->message, CASES[index][1]);
}

TEST(rules_1_refuse_the_activities_that_their_followers_do_not_know)
{
    CHECK_CONTAINS(test_world_refused("{'rulesVersion': 1, 'templates': [{'id': 'a', 'visual': {'animations': ["
                                      "{'activity': 'FALL'}, {'activity': 'DIE'}]}}]}"),
                   "templates[0].visual.animations[1].activity: needs rules 2");
}

TEST(a_template_can_turn_off_the_forward_only_that_it_extends)
{
    world *battle = test_world_of("{'id': 'rider', 'movement': {'forwardOnly': true, 'turnRate': 5}},"
                                  "{'id': 'dismounted', 'extends': 'rider', 'movement': {'forwardOnly': false}}");
    const uint32_t rider = test_spawn(battle, "rider", 1, 50, 20);
    const uint32_t dismounted = test_spawn(battle, "dismounted", 1, 50, 40);

    test_order_to(battle, rider, "move", 45, 20);
    test_order_to(battle, dismounted, "move", 45, 40);
    test_step(battle, 120);
    CHECK(test_distance(battle, rider, 45, 20) > 3);
    CHECK(test_distance(battle, dismounted, 45, 40) < 1);
}

TEST(a_template_can_be_deleted_once_nothing_extends_it_and_its_agents_live_on)
{
    world *battle = test_world_of("{'id': 'base', 'health': {}}, {'id': 'child', 'extends': 'base'}");

    test_spawn(battle, "child", 1, 50, 50);
    CHECK_EQUAL(test_input_refused(battle, "{'deleteTemplate': 'base'}")->code, MU_FAILED_PRECONDITION);
    CHECK_EQUAL(test_input_refused(battle, "{'deleteTemplate': 'soldier'}")->code, MU_FAILED_PRECONDITION);
    test_input(battle, "{'deleteTemplate': 'child'}");
    test_input(battle, "{'deleteTemplate': 'base'}");
    CHECK_CONTAINS(test_input_refused(battle, "{'spawn': {'template': 'child'}}")->message, "child");
    CHECK_TEXT(test_agent(test_restored(battle), 1)->template_, "child");
}

TEST(versions_that_nothing_uses_make_room_for_new_ones)
{
    world *battle = test_world_of("{'id': 'post'}");

    for (int version = 1; version <= TEMPLATES_MAX_VERSIONS + 2; version++) {
        test_input(battle, "{'putTemplate': {'id': 'post', 'health': {'armor': %d}}}", version);
        uint32_t id = test_spawn(battle, "post", 1, 50, 50);
        if (version > 1 && version < TEMPLATES_MAX_VERSIONS + 2)
            test_input(battle, "{'despawn': {'agents': {'ids': [%u]}}}", id);
    }
    test_input(battle, "{'damage': {'agents': {'all': true}, 'amount': 11}}");
    CHECK_EQUAL(test_health(battle, 1), 90);
    CHECK_EQUAL(test_health(battle, TEMPLATES_MAX_VERSIONS + 2), 100);
}

TEST(a_command_in_use_can_neither_be_deleted_nor_lose_a_variant)
{
    world *battle = test_world("{'commands': [{'id': 'rush', 'action': 'MOVE', 'variants': [{}]}], 'templates': ["
                               "{'id': 'runner', 'movement': {}, 'intents': [{'intent': 'X', 'command': 'rush',"
                               " 'variant': 1}]}]}");

    test_order_to(battle, test_spawn(battle, "runner", 1, 50, 50), "rush", 60, 50);
    CHECK_CONTAINS(test_input_refused(battle, "{'putCommand': {'id': 'rush', 'action': 'MOVE'}}")->message, "runner");
    CHECK_CONTAINS(test_input_refused(battle, "{'deleteCommand': 'rush'}")->message, "runner");
    CHECK_CONTAINS(test_input_refused(battle, "{'deleteCommand': 'move'}")->message, "built in");
    test_input(battle, "{'deleteTemplate': 'runner'}");
    CHECK_CONTAINS(test_input_refused(battle, "{'deleteCommand': 'rush'}")->message, "agent 1");
    test_order(battle, 1, "'command': 'stop'");
    test_input(battle, "{'deleteCommand': 'rush'}");
    CHECK_EQUAL(test_read_refused(test_restored(battle), METHOD_GET_COMMAND, "{'id': 'rush'}")->code, MU_NOT_FOUND);
}
