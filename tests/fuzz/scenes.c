#include "tests/fuzz/scenes.h"

#include <math.h>

#include "api/buffer.h"
#include "api/json/json.h"
#include "sim/ecs/internal.h"
#include "sim/world/parts.h"
#include "tests/fuzz/fuzz.h"

enum {
    BATTLE_TICKS = 260,
    MOST_IN_A_SPAWN = 100,
    FEW = 4,
    COARSENING = 3,
    AGENTS_IN_A_SCENE = 6
};

static Pb__Scenario *read_scenario(uint32_t rules_version, arena *memory)
{
    const char *path = rules_version == RULES_NEWEST
                           ? "tests/determinism/everything.json"
                           : arena_print(memory, "tests/promises/rules/%u/everything.json", rules_version);
    api_buffer text = {0};
    mu_error error = {0};

    fuzz_insist(api_buffer_add_file(&text, path, 1 << 20, &error), error.message);

    Pb__Scenario *scenario =
        (Pb__Scenario *)api_json_read(&pb__scenario__descriptor, text.data, text.size, memory, &error);
    fuzz_insist(scenario, error.message);
    api_buffer_free(&text);
    return scenario;
}

/* The same ground in fewer cells. */
static void coarsen(Pb__Terrain *terrain)
{
    const uint32_t width = terrain->width / COARSENING;
    const uint32_t height = terrain->height / COARSENING;

    if (terrain->n_elevations > 0) {
        terrain->n_elevations = (size_t)width * height;
        for (size_t cell = 0; cell < terrain->n_elevations; cell++)
            terrain->elevations[cell] =
                terrain->elevations[(cell / width * terrain->width + cell % width) * COARSENING];
    }
    PB_SET(terrain, width, width);
    PB_SET(terrain, height, height);
    PB_SET(terrain, cell_size, terrain->cell_size * COARSENING);
}

/* Fewer agents make it quick, squeezed inputs leave their effects still under way, and deaths leave loot. */
static world *play_battle(uint32_t rules_version, arena *memory)
{
    Pb__Scenario *scenario = read_scenario(rules_version, memory);
    mu_error error = {0};

    coarsen(scenario->terrain);
    for (size_t index = 0; index < scenario->n_spawns; index++) {
        if (scenario->spawns[index]->count > MOST_IN_A_SPAWN)
            scenario->spawns[index]->count = FEW;
    }
    for (Pb__Input **input = scenario->inputs; input < scenario->inputs + scenario->n_inputs; input++) {
        (*input)->execute_tick = BATTLE_TICKS - 8 + (*input)->execute_tick / 30;
        if ((*input)->change_case == PB__INPUT__CHANGE_DAMAGE)
            (*input)->damage->amount *= 6;
    }

    world *battle = world_create(scenario, NULL, &FUZZ_WORLD_OPTIONS, &error);
    for (int tick = 0; tick < BATTLE_TICKS; tick++)
        fuzz_insist(battle && world_tick(battle, &error), error.message);
    return battle;
}

static float distance_between(const agent_store *agents, uint32_t one, uint32_t other)
{
    const vec2 from = agents_position(agents, agents_view(agents, one));
    const vec2 to = agents_position(agents, agents_view(agents, other));

    return hypotf(to.x - from.x, to.y - from.y);
}

/* A copy of the battle with only this agent and those nearest to it. */
static world *cut_scene(const state_capture *battle, uint32_t hero, arena *memory)
{
    mu_error error = {0};
    world *scene = world_from_capture(battle, &FUZZ_WORLD_OPTIONS, &error);

    fuzz_insist(scene, error.message);

    const agent_store *agents = scene->agents;
    Pb__Selector others = *PB_DEFAULT(Selector);
    others.ids = ARENA_NEW(memory, uint32_t, world_agent_count(scene));
    for (uint32_t id = 0; (id = mu_family_after(agents->family, id));)
        others.ids[others.n_ids++] = id;
    for (int kept = 0; kept < AGENTS_IN_A_SCENE; kept++) {
        uint32_t *nearest = others.ids;

        for (uint32_t *id = others.ids; id < others.ids + others.n_ids; id++) {
            if (*id == hero || distance_between(agents, hero, *id) < distance_between(agents, hero, *nearest))
                nearest = id;
        }
        *nearest = others.ids[--others.n_ids];
    }

    Pb__Despawn despawn = PB__DESPAWN__INIT;
    Pb__Input input = PB__INPUT__INIT;
    Pb__InputResult result = PB__INPUT_RESULT__INIT;
    despawn.agents = &others;
    input.change_case = PB__INPUT__CHANGE_DESPAWN;
    input.despawn = &despawn;
    fuzz_insist(world_submit(scene, &input, (input_source){0}, memory, &result, &error), error.message);
    return scene;
}

/* The first agent that has the element, or 0. */
static uint32_t find_holder(const world *battle, const mu_element *element)
{
    uint32_t id = 0;

    while ((id = mu_family_after(battle->agents->family, id)) && !mu_view_has(agents_view(battle->agents, id), element))
        continue;
    return id;
}

size_t scenes_create(uint32_t rules_version, world **scenes, size_t room)
{
    arena memory = {0};
    world *battle = play_battle(rules_version, &memory);
    state_capture *capture = world_capture(battle, NULL);
    size_t count = 0;

    for (uint32_t index = 1; index < battle->ecs->element_count; index++) {
        const mu_element *element = battle->ecs->elements[index].def;
        uint32_t hero = find_holder(battle, element);

        for (size_t scene = 0; hero && scene < count; scene++)
            hero = find_holder(scenes[scene], element) ? 0 : hero;
        if (hero) {
            fuzz_insist(count < room, "there are too many scenes");
            scenes[count++] = cut_scene(capture, hero, &memory);
        }
    }
    world_capture_free(capture);
    world_destroy(battle);
    arena_clear(&memory);
    return count;
}
