#include <string.h>

#include "muster/muster.h"
#include "sim/view/bindings.h"
#include "sim/view/transforms.h"
#include "tests/support/worlds.h"

#define CHECK_AT(vector, ...) CHECK_NEAR(vector_length(vector_between((vector), (mu_vector){__VA_ARGS__})), 0, 1e-3)
#define CHECK_TURNED(rotation, other)                                                                                  \
    CHECK_NEAR(vector_length(rotation_to_turn(rotation_multiply((rotation), rotation_inverse(other)))), 0, 0.05)

typedef struct scene {
    mu_world *world;
    mu_transform actor, component;
    const char *heard;
} scene;

static void destroy(void *world)
{
    mu_world_destroy(world);
}

static void on_bound(void *context, mu_binding *binding, uint32_t agent)
{
    scene *self = context;
    CHECK(mu_binding_agent(binding) == agent && mu_binding_context(binding) == self);
    self->heard = arena_print(test_arena(), "%sbound %u;", self->heard, agent);
}

static void on_event(void *context, mu_binding *binding, const mu_event *event)
{
    scene *self = context;
    (void)binding;
    self->heard = arena_print(test_arena(), "%s%s;", self->heard, event->type);
}

/* The actor stands at 10, 10, with its component 2 m ahead of it. */
static scene *new_scene(void)
{
    scene *self = ARENA_NEW(test_arena(), scene, 1);
    *self = (scene){test_defer(destroy, mu_world_create("{}", NULL, NULL)), MU_TRANSFORM_IDENTITY,
                    MU_TRANSFORM_IDENTITY, ""};
    REQUIRE(self->world != NULL);
    self->actor.location = (mu_vector){10, 10, 0};
    self->component.location = (mu_vector){12, 10, 0};
    return self;
}

static void sync_scene(scene *self)
{
    mu_error error;
    CHECK_THAT(mu_world_sync(self->world, 0.01f, &error), "%s", error.message);
}

static mu_binding *bind_to(scene *self, mu_binding_def def)
{
    def.key = def.key != NULL ? def.key : "hero";
    def.actor = &self->actor;
    def.component = &self->component;
    def.bound = on_bound;
    def.event = on_event;
    def.context = self;
    mu_binding *binding = mu_binding_create(self->world, &def, NULL);
    REQUIRE(binding != NULL);
    sync_scene(self);
    return binding;
}

static mu_agent agent_of(const scene *self, uint32_t id)
{
    mu_agent agent = {0};
    mu_engine_agent(mu_world_engine(self->world), id, &agent);
    return agent;
}

static void change_first_agent(scene *self, const char *change)
{
    REQUIRE(mu_world_submit(self->world,
                            arena_print(test_arena(), "{\"update\": {\"agents\": {\"ids\": [1]}, %s}}", change),
                            NULL) != NULL);
    sync_scene(self);
}

static mu_rotation turn(float x, float y, float z)
{
    return rotation_from_turn((mu_vector){x, y, z});
}

#define QUARTER_TURNED_AND_DOUBLED                                                                                     \
    "\"transform\": {\"position\": {\"x\": 30, \"y\": 30}, \"rotation\": {\"z\": 1, \"w\": 1}, \"scale\": {\"x\": 2, " \
    "\"y\": 2, \"z\": 2}}"

TEST(a_binding_spawns_at_its_component_passes_on_events_and_despawns_at_its_end)
{
    scene *game = new_scene();
    mu_binding *binding = bind_to(game, (mu_binding_def){.template_id = "soldier", .team = 3, .player = "one"});
    CHECK_AT(agent_of(game, 1).transform.location, 12, 10, 0);
    CHECK(agent_of(game, 1).team == 3 && mu_binding_of_agent(game->world, 1) == binding);
    CHECK(mu_binding_of_player(game->world, "one") == binding && mu_binding_of_player(game->world, "two") == NULL);
    CHECK(mu_binding_spawn(binding, NULL) && agent_of(game, 2).id == 0);
    change_first_agent(game, "\"health\": 0");
    CHECK_TEXT(game->heard, "bound 1;AGENTS_SPAWNED;AGENT_DIED;");
    CHECK(mu_binding_agent(binding) == 0 && mu_binding_spawn(binding, NULL) && mu_binding_agent(binding) == 2);
    mu_binding_destroy(binding);
    CHECK_EQUAL(agent_of(game, 2).id, 0);
}

TEST(a_binding_lies_dormant_until_it_has_a_template_and_is_asked)
{
    scene *game = new_scene();
    mu_error error;
    mu_binding *binding = bind_to(game, (mu_binding_def){.spawn_on_request = true});
    CHECK(!mu_binding_spawn(binding, &error) && error.code == MU_FAILED_PRECONDITION);
    mu_binding_set_template(binding, "nobody", NULL);
    CHECK(!mu_binding_spawn(binding, &error) && error.code == MU_INVALID_ARGUMENT);
    mu_binding_set_template(binding, "archer", NULL);
    sync_scene(game);
    CHECK(mu_binding_agent(binding) == 0 && mu_binding_spawn(binding, NULL));
    CHECK_TEXT(agent_of(game, 1).template_id, "archer");
    CHECK(mu_binding_create(game->world, &(mu_binding_def){.key = "hero"}, &error) == NULL &&
          error.code == MU_ALREADY_EXISTS);
}

TEST(a_pooled_agent_is_let_go_and_taken_over)
{
    scene *game = new_scene();
    mu_error error;
    mu_binding *first = bind_to(game, (mu_binding_def){.template_id = "soldier", .keep_agent = true});
    mu_binding *second = bind_to(game, (mu_binding_def){.key = "next", .location = MU_ENTITY_TO_COMPONENT});
    CHECK(!mu_binding_take(second, 1, &error) && error.code == MU_ALREADY_EXISTS);
    mu_binding_destroy(first);
    CHECK_TEXT(agent_of(game, 1).binding_key, "");
    CHECK(mu_binding_take(second, 1, NULL) && mu_binding_agent(second) == 1);
    CHECK_TEXT(agent_of(game, 1).binding_key, "next");
}

static void give_first_agent_away(scene *self)
{
    static const char CHANGE[] = "{\"update\": {\"agents\": {\"ids\": [1]}, \"bindingKey\": \"other\"}}";

    REQUIRE(mu_world_submit(self->world, CHANGE, NULL) != NULL);
}

TEST(ending_a_binding_leaves_an_agent_that_has_just_got_another_key)
{
    for (int keeps = 0; keeps < 2; keeps++) {
        scene *game = new_scene();
        mu_binding *binding = bind_to(game, (mu_binding_def){.template_id = "soldier", .keep_agent = keeps});
        give_first_agent_away(game);
        mu_binding_destroy(binding);
        REQUIRE(agent_of(game, 1).id == 1);
        CHECK_TEXT(agent_of(game, 1).binding_key, "other");
    }
}

TEST(a_binding_does_not_drive_an_agent_that_has_just_got_another_key)
{
    scene *game = new_scene();
    mu_binding *binding = bind_to(game, (mu_binding_def){.template_id = "soldier", .location = MU_COMPONENT_TO_ENTITY});
    REQUIRE(mu_world_step(game->world, 1, NULL));
    give_first_agent_away(game);
    game->component.location = (mu_vector){40, 40, 0};
    sync_scene(game);
    CHECK_AT(agent_of(game, 1).transform.location, 12, 10, 0);
    CHECK_EQUAL(mu_binding_agent(binding), 0);
}

TEST(entity_to_actor_keeps_the_offset_and_entity_to_component_leaves_the_actor)
{
    scene *game = new_scene();
    bind_to(game, (mu_binding_def){.template_id = "soldier",
                                   .location = MU_ENTITY_TO_ACTOR,
                                   .rotation = MU_ENTITY_TO_ACTOR,
                                   .scale = MU_ENTITY_TO_ACTOR});
    change_first_agent(game, QUARTER_TURNED_AND_DOUBLED);
    CHECK_AT(game->component.location, 30, 30, 0);
    CHECK_AT(game->actor.location, 30, 26, 0);
    CHECK_AT(game->actor.scale, 2, 2, 2);
    CHECK_TURNED(game->actor.rotation, turn(0, 0, 90));

    game = new_scene();
    bind_to(game, (mu_binding_def){.template_id = "soldier", .location = MU_ENTITY_TO_COMPONENT});
    change_first_agent(game, QUARTER_TURNED_AND_DOUBLED);
    CHECK_AT(game->component.location, 30, 30, 0);
    CHECK_AT(game->component.scale, 1, 1, 1);
    CHECK_AT(game->actor.location, 10, 10, 0);
}

TEST(component_to_entity_drives_the_agent_by_at_most_one_input_a_tick)
{
    scene *game = new_scene();
    bind_to(game, (mu_binding_def){.template_id = "soldier", .location = MU_COMPONENT_TO_ENTITY});
    game->component.location.x = 20;
    sync_scene(game);
    CHECK_AT(agent_of(game, 1).transform.location, 12, 10, 0);
    mu_world_submit(
        game->world,
        "{\"order\": {\"agents\": {\"all\": true}, \"command\": \"move\", \"target\": {\"offset\": {\"y\": 9}}}}",
        NULL);
    for (int tick = 0; tick < 10; tick++) {
        mu_world_step(game->world, 1, NULL);
        sync_scene(game);
    }
    CHECK_AT(agent_of(game, 1).transform.location, 20, 10, 0);
    CHECK_CONTAINS(mu_world_read(game->world, "GetWorld", NULL, NULL), "\"sequence\":4,");
}

TEST(free_yaw_syncs_tilt_alone_both_ways)
{
    scene *game = new_scene();
    bind_to(game, (mu_binding_def){.template_id = "soldier", .rotation = MU_ENTITY_TO_COMPONENT, .free_yaw = true});
    game->component.rotation = turn(0, 0, 90);
    change_first_agent(game, "\"transform\": {\"rotation\": {\"x\": 0.258819, \"w\": 0.965926}}");
    CHECK_TURNED(game->component.rotation, rotation_multiply(turn(30, 0, 0), turn(0, 0, 90)));

    game = new_scene();
    bind_to(game, (mu_binding_def){.template_id = "soldier", .rotation = MU_COMPONENT_TO_ENTITY, .free_yaw = true});
    game->component.rotation = rotation_multiply(turn(30, 0, 0), turn(0, 0, 90));
    mu_world_step(game->world, 1, NULL);
    sync_scene(game);
    CHECK_TURNED(agent_of(game, 1).transform.rotation, turn(30, 0, 0));
}

TEST(after_a_restore_a_binding_waits_for_its_key_and_moves_the_host_to_it)
{
    scene *game = new_scene();
    mu_world_submit(game->world,
                    "{\"executeTick\": 5, \"spawn\": {\"template\": \"medic\", \"bindingKey\": \"hero\", \"at\": "
                    "{\"x\": 70, \"y\": 9}}}",
                    NULL);
    mu_bytes taken = mu_world_snapshot(game->world, NULL);
    const void *snapshot = arena_copy(test_arena(), taken.data, taken.size);
    mu_binding *binding = bind_to(game, (mu_binding_def){.template_id = "soldier", .location = MU_COMPONENT_TO_ENTITY});
    CHECK(!mu_world_restore(game->world, snapshot, taken.size - 1, NULL) && mu_binding_agent(binding) == 1);
    REQUIRE(mu_world_restore(game->world, snapshot, taken.size, NULL));
    sync_scene(game);
    CHECK_EQUAL(mu_binding_agent(binding), 0);
    mu_world_step(game->world, 5, NULL);
    sync_scene(game);
    CHECK_TEXT(agent_of(game, mu_binding_agent(binding)).template_id, "medic");
    CHECK_AT(game->actor.location, 68, 9, 0);
}

static bool count_inputs(void *context, const Pb__Input *input, mu_error *error)
{
    (void)input;
    (void)error;
    return ++*(int *)context > 0;
}

TEST(while_fast_forwarding_the_host_follows_and_nothing_is_sent)
{
    int sent = 0;
    mu_transform actor = MU_TRANSFORM_IDENTITY;
    binding_set set = {.submit = count_inputs, .context = &sent, .fast_forwarding = true};
    world *battle =
        test_world("{'spawns': [{'template': 'soldier', 'bindingKey': 'a'}],"
                   "'orders': [{'agents': {'all': true}, 'command': 'move', 'target': {'offset': {'x': 9}}}]}");
    binding_set_attach(&set, battle);
    binding_set_add(&set, &(mu_binding_def){.key = "a", .actor = &actor, .location = MU_COMPONENT_TO_ENTITY}, NULL);
    mu_binding *late = binding_set_add(&set, &(mu_binding_def){.key = "b", .template_id = "soldier"}, NULL);
    binding_set_sync(&set, 0, NULL);
    test_step(battle, 20);
    binding_set_sync(&set, 0, NULL);
    CHECK(sent == 0 && actor.location.x == test_position(battle, 1).x);
    set.fast_forwarding = false;
    binding_set_sync(&set, 0, NULL);
    CHECK_EQUAL(sent, 2);

    mu_binding_destroy(late);
    test_input(battle, "{'spawn': {'template': 'soldier', 'bindingKey': 'b'}}");
    binding_set_sync(&set, 0, NULL);
    CHECK(sent == 3 && set.all.count - set.freed == 1);
    binding_set_release(&set);
}

TEST(the_centre_is_above_the_foot_by_the_scaled_capsule)
{
    mu_body body = {.radius = 0.5f, .half_height = 0.4f, .ground_offset = 0.1f, .rotation = {0, 0, 0, 1}};
    mu_transform foot = {{1, 2, 3}, {0, 0, 0, 1}, {2, 2, 2}};
    CHECK_NEAR(mu_center_height(&body, &foot), 1.7, 1e-5);
    foot.rotation = turn(0, 60, 0);
    body.rotation = turn(0, 30, 0);
    CHECK_NEAR(mu_center_height(&body, &foot), 0.9, 1e-5);
    mu_transform centre = mu_foot_to_center(&body, &foot);
    CHECK_AT(centre.location, 1 + 0.9f * 0.866025f, 2, 3.45f);
    CHECK_AT(mu_center_to_foot(&body, &centre).location, 1, 2, 3);
}

TEST(an_embedded_world_answers_in_json_and_names_mistakes)
{
    mu_error error;
    const char *scenario = "{\"spawns\": [{\"template\": \"soldier\", \"count\": 3000}]}";
    mu_world *alone = test_defer(destroy, mu_world_create(scenario, NULL, NULL));
    mu_world *threaded = test_defer(destroy, mu_world_create(scenario, &(mu_world_def){.threads = 3}, NULL));
    CHECK(mu_world_step(alone, 3, NULL) && mu_world_step(threaded, 3, NULL) &&
          mu_world_hash(alone) == mu_world_hash(threaded));
    CHECK_CONTAINS(mu_world_read(alone, "GetAgent", "{\"id\": 2}", NULL), "\"template\":\"soldier\"");
    CHECK_CONTAINS(mu_world_read(alone, "GetFrame", "{\"view\": {\"maxAgents\": 1}}", NULL), "\"agentCount\":3000");
    CHECK(mu_world_read(alone, "DeleteWorld", NULL, &error) == NULL && error.code == MU_INVALID_ARGUMENT);
    CHECK(mu_world_create("{\"sede\": 1}", NULL, &error) == NULL);
    CHECK_CONTAINS(error.message, "did you mean \"seed\"");
    CHECK(mu_world_create(scenario, &(mu_world_def){.memory_limit = 1000}, &error) == NULL);
}

TEST(a_host_and_its_agent_agree_on_z_above_a_hill)
{
    static const char HILL[] =
        "{\"terrain\": {\"hills\": [{\"center\": {\"x\": 12, \"y\": 10}, \"radius\": 40, \"height\": 5}]}}";
    scene *follows = new_scene(), *leads = new_scene();

    follows->world = test_defer(destroy, mu_world_create(HILL, NULL, NULL));
    leads->world = test_defer(destroy, mu_world_create(HILL, NULL, NULL));
    leads->component.location.z = 7;
    bind_to(follows, (mu_binding_def){.template_id = "soldier", .location = MU_ENTITY_TO_COMPONENT});
    bind_to(leads, (mu_binding_def){.template_id = "soldier", .location = MU_COMPONENT_TO_ENTITY});
    sync_scene(follows);
    sync_scene(leads);
    CHECK_NEAR(follows->component.location.z, 5, 0.01);
    CHECK_AT(agent_of(leads, 1).transform.location, 12, 10, 7);
}
