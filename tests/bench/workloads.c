#include "tests/bench/workloads.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "api/json/json.h"
#include "tests/bench/bench.h"

static const double MARGIN = 30; /* metres of empty ground on every side */

Pb__Scenario *workload_scenario(arena *arena, const char *format, ...)
{
    char text[4096];
    mu_error error = {0};
    va_list arguments;

    va_start(arguments, format);
    int size = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (char *at = text; *at != '\0'; at++)
        if (*at == '\'')
            *at = '"';

    void *scenario = api_json_read(&pb__scenario__descriptor, text, (size_t)size, arena, &error);
    if (!scenario)
        bench_fail(error.message);
    return scenario;
}

#define SQUARE(template, team, spacing, jitter)                                                                        \
    "{'template': '" template "', 'team': " #team ", 'spacing': " #spacing ", 'jitter': " #jitter ", 'at': {}}"

static void place_square(Pb__Spawn *spawn, uint32_t side, double x, double y)
{
    PB_SET(spawn, count, side * side);
    PB_SET(spawn, columns, side);
    spawn->at->x = (float)x;
    spawn->at->y = (float)y;
}

Pb__Scenario *workload_crossing(uint32_t agents, arena *arena)
{
    const uint32_t side = (uint32_t)lround(sqrt(agents / 2.0));
    const double block = (side - 1) * 1.5;
    const double shift = block + 3;
    const double height = block + 2 * MARGIN;
    /* clang-format off */
    Pb__Scenario *scenario = workload_scenario(arena,
        "{'id': 'crossing', 'seed': 1, 'ephemeral': true, 'terrain': {'width': %.0f, 'height': %.0f},"
        " 'templates': [{'id': 'walker', 'movement': {'speed': 3, 'acceleration': 8}}],"
        " 'spawns': [" SQUARE("walker", 1, 1.5, 0.1) ", " SQUARE("walker", 2, 1.5, 0.1) "],"
        " 'orders': [{'agents': {'all': true, 'team': 1}, 'command': 'hold', 'target': {'offset': {'x': %f}}},"
        "            {'agents': {'all': true, 'team': 2}, 'command': 'hold', 'target': {'offset': {'x': %f}}}]}",
        ceil(height + shift), ceil(height), shift, -shift);
    /* clang-format on */

    for (int index = 0; index < 2; index++)
        place_square(scenario->spawns[index], side, MARGIN + block / 2 + index * shift, height / 2);
    return scenario;
}

#define FIGHTER "'health': {'max': 300}, 'movement': {}, 'perception': {'radius': 10}"
#define SESSION(team, enemy)                                                                                           \
    "{'id': 'team" #team "', 'team': " #team ", 'planId': 'engage', 'assigneeSources': [{'team': {}}],"                \
    " 'targetSources': [{'team': {'team': " #enemy "}}]}"

Pb__Scenario *workload_battle(uint32_t agents, arena *arena)
{
    static const double SHIFTS[4][2] = {{0, 0}, {0, 2}, {2, 0}, {2, 2}};
    const uint32_t side = (uint32_t)lround(sqrt(agents / 4.0));
    const double size = side * 4 + 2 * MARGIN;
    /* clang-format off */
    Pb__Scenario *scenario = workload_scenario(arena,
        "{'id': 'battle', 'seed': 1, 'ephemeral': true, 'terrain': {'width': %.0f, 'height': %.0f},"
        " 'tactics': {'maxAssigneesPerTarget': 3},"
        " 'templates': [{'id': 'melee', " FIGHTER ", 'attack': {'damage': 10, 'critChance': 0.1}},"
        "               {'id': 'ranged', " FIGHTER ","
        "                'attack': {'damage': 6, 'range': 8, 'projectile': {'motion': 'TRACKING'}}}],"
        " 'plans': [{'id': 'engage', 'reevaluationInterval': 2, 'batches': [{'intent': 'Intent.Attack'}]}],"
        " 'spawns': [" SQUARE("melee", 1, 4, 0.45) ", " SQUARE("ranged", 1, 4, 0.45) ", "
                       SQUARE("ranged", 2, 4, 0.45) ", " SQUARE("melee", 2, 4, 0.45) "],"
        " 'sessions': [" SESSION(1, 2) ", " SESSION(2, 1) "]}",
        size, size);
    /* clang-format on */

    for (int index = 0; index < 4; index++)
        place_square(scenario->spawns[index], side, size / 2 + SHIFTS[index][0], size / 2 + SHIFTS[index][1]);
    return scenario;
}

world *workload_world(workload *make, uint32_t agents, const mu_host *host, simd_level simd)
{
    const world_options options = {.host = host ? *host : (mu_host){0}, .simd = simd};
    arena scratch = {0};
    mu_error error = {0};
    world *made = world_create(make(agents, &scratch), NULL, &options, &error);

    arena_clear(&scratch);
    if (!made)
        bench_fail(error.message);
    return made;
}
