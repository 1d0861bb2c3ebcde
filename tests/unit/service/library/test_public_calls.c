/* What a program does with the public headers alone. */
#include <string.h>

#include "muster/muster.h"
#include "service/version.h"
#include "tests/support/test.h"

static const mu_element CHARGE = {.name = "charge", .storage = MU_SPARSE, .layout = MU_SCALAR(int32_t)};
static const mu_element FLAT = {.name = "flat", .storage = MU_MARKER};
static const mu_relation WIRED_TO = {.name = "wired_to", .source_family = "cell", .target_family = "cell"};

static void destroy_world(void *world)
{
    mu_world_destroy(world);
}

static void destroy_memory(void *memory)
{
    mu_memory_destroy(memory);
}

static void destroy_ecs(void *ecs)
{
    mu_ecs_destroy(ecs);
}

static mu_engine *engine_of(const char *scenario)
{
    mu_world *world = mu_world_create(scenario, NULL, NULL);
    REQUIRE(world != NULL);
    return mu_world_engine(test_defer(destroy_world, world));
}

static void retire_flat_cells(mu_chunk *chunk)
{
    for (uint32_t row = 0; row < chunk->count; row++) {
        if (*(const int32_t *)mu_chunk_read_sparse(chunk, row, &CHARGE) > 0)
            continue;
        mu_defer_remove(chunk, row, &CHARGE);
        mu_defer_add(chunk, row, &FLAT, NULL);
        mu_queue_unlink(mu_chunk_queue(chunk, row), &WIRED_TO, chunk->ids[row], 1);
    }
}

TEST(a_program_runs_an_entity_system_of_its_own)
{
    static const mu_host HOST = {.workers = 1};
    mu_ecs *ecs = test_defer(destroy_ecs, mu_ecs_create(test_defer(destroy_memory, mu_memory_create(0)), &HOST));
    mu_family *cells = mu_ecs_add_family(ecs, "cell");
    MU_ADD_ELEMENTS(ecs, &CHARGE, &FLAT);
    mu_ecs_add_relation(ecs, &WIRED_TO);
    mu_ecs_add_processor(ecs, &(mu_processor_def){.name = "retire",
                                                  .query = {.family = cells, .read = {&CHARGE}},
                                                  .each = retire_flat_cells});
    mu_builder *builder = mu_builder_create(ecs);
    mu_create(cells, builder, 3);
    mu_builder_destroy(builder);
    for (uint32_t id = 2; id <= 3; id++) {
        mu_add(cells, id, &CHARGE, &(int32_t){(int32_t)id - 2});
        mu_link(ecs, &WIRED_TO, id, 1);
    }
    CHECK_EQUAL(mu_sparse_after(cells, &CHARGE, 0), 2);

    REQUIRE(mu_ecs_run(ecs, 0, MU_ON_SERVER, NULL));
    CHECK_EQUAL(mu_sparse_after(cells, &CHARGE, 0), 3);
    CHECK(mu_view_has(mu_view_of(cells, 2), &FLAT) && !mu_view_has(mu_view_of(cells, 3), &FLAT));
    mu_ids wired = mu_sources(ecs, &WIRED_TO, 1);
    CHECK(wired.count == 1 && wired.items[0] == 3);
    CHECK(mu_ecs_find_family(ecs, "cell") == cells && mu_ecs_find_element(ecs, "flat") == &FLAT);
    CHECK(mu_ecs_find_family(ecs, "none") == NULL && mu_ecs_find_element(ecs, "none") == NULL);
    CHECK_EQUAL(mu_ecs_host(ecs)->workers, 1);
}

TEST(an_account_refuses_what_is_past_its_limit)
{
    mu_memory *memory = test_defer(destroy_memory, mu_memory_create(4096));
    void *block = mu_allocate(memory, 1, 1000);

    CHECK(block != NULL && mu_allocate(memory, 1, 4000) == NULL);
    mu_free(memory, block);
}

typedef struct label {
    char *text;
    uint32_t size;
} label;

static const mu_layout LABEL = MU_LAYOUT(label, MU_FIELD(label, text), MU_FIELD(label, size));

TEST(a_copy_of_a_value_owns_its_own_text)
{
    mu_memory *memory = test_defer(destroy_memory, mu_memory_create(0));
    label original = {"north", 12};
    label copy;

    REQUIRE(mu_value_copy(memory, &LABEL, &copy, &original));
    CHECK(copy.text != original.text && strcmp(copy.text, "north") == 0 && copy.size == 12);
    mu_value_release(memory, &LABEL, &copy);
    CHECK(copy.text == NULL);
    CHECK(mu_layout_find(&LABEL, "size")->offset == offsetof(label, size) && mu_layout_find(&LABEL, "none") == NULL);
}

TEST(the_built_in_fragments_have_the_names_and_layouts_that_the_header_promises)
{
    static const struct {
        const char *name;
        uint32_t floats;
        float values[2];
    } PROMISED[] = {{"position", 2, {3, 4}}, {"velocity", 2, {0, 0}}, {"facing", 2, {0, 1}}, {"radius", 1, {0.5f}}};
    mu_engine *engine = engine_of("{\"spawns\": [{\"template\": \"soldier\", \"team\": 7, \"yaw\": 90,"
                                  "\"at\": {\"x\": 3, \"y\": 4}}]}");
    mu_ecs *ecs = mu_engine_ecs(engine);

    CHECK(mu_engine_of(ecs) == engine && mu_ecs_find_family(ecs, "agent") == mu_engine_agents(engine));
    for (size_t i = 0; i < sizeof PROMISED / sizeof *PROMISED; i++) {
        const mu_element *element = mu_ecs_find_element(ecs, PROMISED[i].name);
        REQUIRE(element != NULL && element->layout.size == PROMISED[i].floats * sizeof(float));
        const float *values = mu_get(mu_engine_agents(engine), 1, element);
        for (uint32_t axis = 0; axis < PROMISED[i].floats; axis++)
            CHECK_NEAR(values[axis], PROMISED[i].values[axis], 1e-6);
    }
    const mu_element *team = mu_ecs_find_element(ecs, "team");
    REQUIRE(team != NULL && team->layout.size == 1);
    CHECK_EQUAL(*(const uint8_t *)mu_get(mu_engine_agents(engine), 1, team), 7);
}

TEST(a_host_is_given_its_agents_body_and_whether_to_interpolate)
{
    mu_engine *engine = engine_of("{\"templates\": [{\"id\": \"log\", \"body\": {\"rotation\": {\"y\": 1, \"w\": 1}},"
                                  "\"visual\": {\"interpolation\": {\"enabled\": false, \"speed\": 8}}}],"
                                  "\"spawns\": [{\"template\": \"log\"}]}");
    mu_agent agent;

    REQUIRE(mu_engine_agent(engine, 1, &agent));
    CHECK_NEAR(mu_center_height(&agent.body, &agent.transform), agent.body.radius, 1e-5);
    CHECK(!agent.interpolation.enabled);
}

TEST(a_draw_depends_on_the_seed_the_id_and_the_purpose_alone)
{
    mu_engine *engine = engine_of("{\"seed\": 1}");
    float drawn = mu_engine_random(engine, 1, 0);

    CHECK(drawn >= 0 && drawn < 1);
    CHECK(mu_engine_random(engine, 2, 0) != drawn && mu_engine_random(engine, 1, 1) != drawn);
    CHECK(mu_engine_random(engine_of("{\"seed\": 2}"), 1, 0) != drawn);
    CHECK(mu_engine_random(engine_of("{\"seed\": 1}"), 1, 0) == drawn && mu_engine_random(engine, 1, 0) == drawn);
}

TEST(the_library_names_its_release)
{
    CHECK_TEXT(mu_version(), MUSTER_VERSION);
}
