#include "tests/support/battles.h"

#include <stdarg.h>
#include <stdio.h>

#include "sim/core/tags.h"

enum {
    TEXT_BYTES = 4096
};

#define FORMAT_INTO(text, format)                                                                                      \
    do {                                                                                                               \
        va_list arguments;                                                                                             \
        va_start(arguments, format);                                                                                   \
        vsnprintf(text, sizeof(text), format, arguments);                                                              \
        va_end(arguments);                                                                                             \
    } while (0)

world *test_world_of(const char *templates, ...)
{
    char text[TEXT_BYTES];

    FORMAT_INTO(text, templates);
    return test_world("{'templates': [{'id': 'dummy', 'health': {'max': 1000}}, %s]}", text);
}

uint32_t test_spawn_with(world *battle, const char *name, uint32_t team, double x, double y, const char *more)
{
    return test_input(battle, "{'spawn': {'template': '%s', 'team': %u, 'positions': [{'x': %g, 'y': %g}]%s}}", name,
                      team, x, y, more)
        ->first_id;
}

uint32_t test_spawn(world *battle, const char *name, uint32_t team, double x, double y)
{
    return test_spawn_with(battle, name, team, x, y, "");
}

const Pb__InputResult *test_order(world *battle, uint32_t id, const char *fields, ...)
{
    char text[TEXT_BYTES];

    FORMAT_INTO(text, fields);
    return test_input(battle, "{'order': {'agents': {'ids': [%u]}, %s}}", id, text);
}

void test_order_attack(world *battle, uint32_t id, uint32_t target)
{
    REQUIRE(test_order(battle, id, "'command': 'attack', 'target': {'agent': %u}", target)->count == 1);
}

void test_order_to(world *battle, uint32_t id, const char *command, double x, double y)
{
    REQUIRE(
        test_order(battle, id, "'command': '%s', 'target': {'location': {'x': %g, 'y': %g}}", command, x, y)->count ==
        1);
}

void test_update(world *battle, uint32_t id, const char *fields, ...)
{
    char text[TEXT_BYTES];

    FORMAT_INTO(text, fields);
    test_input(battle, "{'update': {'agents': {'ids': [%u]}, %s}}", id, text);
}

void test_wall(world *battle, double low, double high)
{
    test_input(battle, "{'putObstacle': {'box': {'min': {'x': 55, 'y': %g}, 'max': {'x': 56, 'y': %g}}}}", low, high);
}

float test_health(world *battle, uint32_t id)
{
    const Pb__Agent *agent = test_agent(battle, id);

    return agent != NULL ? agent->health : 0;
}

bool test_holds(world *battle, uint32_t id, const char *tag)
{
    const Pb__Agent *agent = test_agent(battle, id);

    return agent != NULL && tags_hold(&TAG_LIST(agent, tags), tag);
}

float test_distance(world *battle, uint32_t id, double x, double y)
{
    return vec2_distance(test_position(battle, id), (vec2){(float)x, (float)y});
}

const Pb__ListEventsResponse *test_events(world *battle, const char *type)
{
    return test_read(battle, METHOD_LIST_EVENTS, "{'type': ['%s']}", type);
}

const Pb__World *test_summary(world *battle)
{
    Pb__World *summary = PB_NEW(test_arena(), World);

    REQUIRE(summary != NULL);
    world_describe(battle, false, test_arena(), summary);
    return summary;
}
