/* Any text as a map. If it is read, paths are asked for across it, and agents of three widths are sent across it. */
#include <stdlib.h>

#include "api/json/json.h"
#include "muster/v1/methods.h"
#include "sim/space/terrain/terrain.h"
#include "sim/world/parts.h"
#include "tests/fuzz/fuzz.h"

enum {
    TICKS_BEFORE_CHANGE = 40,
    TICKS = 80
};

static const char SCENARIO[] =
    "{\"terrain\":{},\"templates\":[{\"id\":\"a\",\"extends\":\"soldier\",\"body\":{\"radius\":0.2},"
    "\"movement\":{\"speed\":20,\"acceleration\":200}},{\"id\":\"b\",\"extends\":\"a\",\"body\":{\"radius\":0.5}},"
    "{\"id\":\"c\",\"extends\":\"a\",\"body\":{\"radius\":1.2}}]}";

static void *parse(const ProtobufCMessageDescriptor *descriptor, const char *json, arena *memory)
{
    void *message = api_json_read(descriptor, json, strlen(json), memory, NULL);

    if (!message)
        abort();
    return message;
}

/* An input may be refused: a map can be all walls. */
static void try_input(world *battle, const char *json, arena *memory)
{
    Pb__InputResult result = PB__INPUT_RESULT__INIT;
    mu_error error;

    world_submit(battle, parse(&pb__input__descriptor, json, memory), (input_source){0}, memory, &result, &error);
}

static void send_across(world *battle, vec2 size, arena *memory)
{
    for (const char *template = "abc"; *template; template ++) {
        const char *path = arena_print(memory, "{\"from\":{},\"to\":{\"x\":%g,\"y\":%g},\"radius\":%g}", size.x, size.y,
                                       0.4 * (*template - 'a'));
        mu_error error;

        world_read(battle, METHOD_FIND_PATH, parse(&pb__find_path_request__descriptor, path, memory), memory, &error);
        try_input(battle,
                  arena_print(memory, "{\"spawn\":{\"template\":\"%c\",\"positions\":[{},{},{},{},{\"x\":%g}]}}",
                              *template, size.x),
                  memory);
    }
    try_input(battle,
              arena_print(memory,
                          "{\"order\":{\"agents\":{\"all\":true},\"command\":\"move\","
                          "\"target\":{\"location\":{\"x\":%g,\"y\":%g}}}}",
                          size.x / 2, size.y),
              memory);
}

static void step_clear_of_walls(world *battle, vec2 size, arena *memory)
{
    const terrain *ground = battle->terrain;

    for (uint32_t tick = 0; tick < TICKS && world_tick(battle, NULL); tick++) {
        bool has_room = ground->blocked_count < (uint32_t)(ground->width * ground->height);

        for (uint32_t id = 0; has_room && (id = mu_family_after(battle->agents->family, id));) {
            vec2 place = agents_position(battle->agents, agents_view(battle->agents, id));

            if (!terrain_contains(ground, place) || terrain_blocked(ground, place))
                abort();
        }
        if (tick == TICKS_BEFORE_CHANGE)
            try_input(battle,
                      arena_print(memory,
                                  "{\"putObstacle\":{\"circle\":{\"center\":{\"x\":%g,\"y\":%g},\"radius\":2}}}",
                                  size.x / 2, size.y / 2),
                      memory);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    arena memory = {0};
    Pb__Scenario *scenario = parse(&pb__scenario__descriptor, SCENARIO, &memory);
    mu_error error;

    scenario->terrain->map = arena_print(&memory, "%.*s", (int)size, size > 0 ? (const char *)data : "");
    world *battle = world_create(scenario, NULL, &FUZZ_WORLD_OPTIONS, &error);
    if (battle) {
        vec2 extent = battle->terrain->end;

        send_across(battle, extent, &memory);
        step_clear_of_walls(battle, extent, &memory);
    }
    fuzz_step_and_destroy(battle, FUZZ_TICKS);
    arena_clear(&memory);
    return 0;
}
