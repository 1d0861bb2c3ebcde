#include "tests/support/terrains.h"

#include <stdlib.h>

#include "api/json/json.h"
#include "sim/core/random.h"
#include "tests/support/test.h"

static void *read_message(const ProtobufCMessageDescriptor *descriptor, const char *json, mu_error *error)
{
    char *text = arena_text(test_arena(), json);

    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    void *message = api_json_read(descriptor, text, strlen(text), test_arena(), error);
    return message && message_check(message, NULL, error) ? message : NULL;
}

static void release(void *thing)
{
    test_terrain *made = thing;

    terrain_destroy(made->ground);
    mu_ecs_destroy(made->ecs);
    CHECK_EQUAL(memory_used(&made->memory), 0);
    free(made);
}

static test_terrain *define(const Pb__Terrain *definition, mu_error *error)
{
    test_terrain *made = calloc(1, sizeof *made);

    REQUIRE(made);
    made->ecs = mu_ecs_create(&made->memory, &made->host);
    made->ground = terrain_create(made->ecs);
    test_defer(release, made);
    return terrain_define(made->ground, definition, PATH_FIELD(NULL, "terrain"), error) ? made : NULL;
}

test_terrain *test_terrain_try(const char *json, mu_error *error)
{
    const Pb__Terrain *definition = read_message(&pb__terrain__descriptor, json, error);
    return definition ? define(definition, error) : NULL;
}

test_terrain *test_terrain_try_map(const char *map, mu_error *error)
{
    Pb__Terrain definition = *PB_DEFAULT(Terrain);

    definition.map = (char *)map;
    return define(&definition, error);
}

terrain *test_terrain_of(const char *json)
{
    mu_error error = {0};
    test_terrain *made = test_terrain_try(json, &error);

    CHECK_TEXT(error.message, "");
    REQUIRE(made);
    return made->ground;
}

bool test_put_obstacle(terrain *ground, const char *json, mu_error *error)
{
    const Pb__Obstacle *obstacle = read_message(&pb__obstacle__descriptor, json, error);
    return obstacle && terrain_put_obstacle(ground, obstacle, NULL, NULL, error);
}

static const char *random_shape(uint64_t *random, uint32_t width, uint32_t height)
{
    uint32_t x = random_below(random_next(random), width), y = random_below(random_next(random), height);
    uint32_t across = 1 + random_below(random_next(random), 12), down = 1 + random_below(random_next(random), 12);
    uint32_t kind = random_below(random_next(random), 4);

    if (kind == 0)
        return arena_print(test_arena(), "'circle':{'center':{'x':%u,'y':%u},'radius':%u}", x, y, across / 2 + 1);
    return arena_print(test_arena(), "'box':{'min':{'x':%u,'y':%u},'max':{'x':%u,'y':%u}}", x, y,
                       x + (kind == 1   ? 1
                            : kind == 2 ? 4 * across
                                        : across),
                       y + (kind == 1   ? 4 * down
                            : kind == 2 ? 1
                                        : down));
}

terrain *test_terrain_random(uint64_t *random, bool with_costs)
{
    uint32_t width = 20 + random_below(random_next(random), 81), height = 20 + random_below(random_next(random), 81);
    uint32_t shapes = 1 + random_below(random_next(random), width * height / 120);
    const char *obstacles = "", *costs = "";

    for (uint32_t i = 0; i < shapes; i++)
        obstacles = arena_print(test_arena(), "%s%s{%s}", obstacles, i ? "," : "", random_shape(random, width, height));
    for (uint32_t i = 0; with_costs && i < 1 + shapes / 3; i++) {
        const char *shape = random_shape(random, width, height);
        costs = arena_print(test_arena(), "%s%s{%s,'cost':%u}", costs, i ? "," : "", shape,
                            1 + random_below(random_next(random), 6));
    }
    return test_terrain_of(arena_print(test_arena(), "{'width':%u,'height':%u,'obstacles':[%s],'costs':[%s]}", width,
                                       height, obstacles, costs));
}

vec2 test_free_place(const terrain *ground, uint64_t *random)
{
    vec2 place = {0};

    for (int32_t attempt = 0; attempt < 50; attempt++) {
        place.x = random_between(random_next(random), ground->inner_low.x, ground->inner_high.x);
        place.y = random_between(random_next(random), ground->inner_low.y, ground->inner_high.y);
        if (!terrain_blocked(ground, place))
            break;
    }
    return place;
}

/* ---- The plain search ---- */

static bool fits(const terrain *ground, int32_t x, int32_t y, int32_t span)
{
    for (int32_t i = 0; i < span * span; i++)
        if (terrain_cell_blocked(ground, x + i % span, y + i / span))
            return false;
    return true;
}

static double step_cost(const terrain *ground, cell from, cell to, int32_t span)
{
    if (!fits(ground, to.x, to.y, span) || !fits(ground, from.x, to.y, span) || !fits(ground, to.x, from.y, span))
        return INFINITY;
    return (from.x != to.x && from.y != to.y ? sqrt(2) : 1) / 2 *
           (terrain_cell_cost(ground, from.x + span / 2, from.y + span / 2) +
            terrain_cell_cost(ground, to.x + span / 2, to.y + span / 2));
}

static int32_t take_cheapest(int32_t *open, int32_t *count, const double *costs)
{
    int32_t best = 0;

    for (int32_t i = 1; i < *count; i++)
        best = costs[open[i]] < costs[open[best]] ? i : best;
    int32_t index = open[best];
    open[best] = open[--*count];
    return index;
}

double *test_plain_costs(const terrain *ground, cell from, int32_t span)
{
    int32_t cells = ground->width * ground->height, count = 0;
    double *costs = ARENA_NEW(test_arena(), double, (size_t)cells);
    int32_t *open = ARENA_NEW(test_arena(), int32_t, (size_t)cells);

    for (int32_t i = 0; i < cells; i++)
        costs[i] = INFINITY;
    if (fits(ground, from.x, from.y, span))
        costs[open[count++] = from.y * ground->width + from.x] = 0;

    while (count > 0) {
        int32_t index = take_cheapest(open, &count, costs);
        cell at = {index % ground->width, index / ground->width};

        for (int32_t way = 0; way < 9; way++) {
            cell to = {at.x + way % 3 - 1, at.y + way / 3 - 1};
            double cost = costs[index] + step_cost(ground, at, to, span);
            int32_t next = to.y * ground->width + to.x;

            if (isinf(cost) || cost >= costs[next])
                continue;
            if (isinf(costs[next]))
                open[count++] = next;
            costs[next] = cost;
        }
    }
    return costs;
}
