/* Thousands of agents, each with a goal of its own, on a map of rooms. MUSTER_BENCH_MAP names a .map file to use. */
#include <stdio.h>
#include <stdlib.h>

#include "api/buffer.h"
#include "sim/core/random.h"
#include "sim/movement/route.h"
#include "sim/world/parts.h"
#include "tests/bench/bench.h"

enum {
    AGENTS = 5000,
    TICK_RATE = 30,
    MOST_TICKS = 900 * TICK_RATE,
    REPEATS = 3, /* of the same ticks: each tick's least time is free of the machine's own hiccups */
    ROOM = 32,
    ROOMS = 12,
    SIDE = ROOM * ROOMS + 1,
};

static void cut_door(char *cells, uint64_t *random, int32_t wall, int32_t room, bool across_x)
{
    int32_t width = 2 + (int32_t)random_below(random_next(random), 3);
    int32_t first = room * ROOM + 1 + (int32_t)random_below(random_next(random), (uint32_t)(ROOM - width));

    for (int32_t at = first; at < first + width; at++)
        cells[across_x ? at * (SIDE + 1) + wall * ROOM : wall * ROOM * (SIDE + 1) + at] = '.';
}

/* Rooms with a door of 2 to 4 cells in most walls. Those along one row and all columns keep every room in reach. */
static char *map_of_rooms(arena *arena, uint64_t *random)
{
    char *cells = arena_zeroed(arena, SIDE * (SIDE + 1) + 1, 1);

    for (int32_t y = 0; y < SIDE; y++)
        for (int32_t x = 0; x <= SIDE; x++)
            cells[y * (SIDE + 1) + x] = (char)(x == SIDE ? '\n' : x % ROOM == 0 || y % ROOM == 0 ? '@' : '.');
    for (int32_t wall = 1; wall < ROOMS; wall++)
        for (int32_t room = 0; room < ROOMS; room++) {
            cut_door(cells, random, wall, room, false);
            if (room == ROOMS / 2 || random_below(random_next(random), 4) > 0)
                cut_door(cells, random, wall, room, true);
        }
    return arena_print(arena, "type octile\nheight %d\nwidth %d\nmap\n%s", SIDE, SIDE, cells);
}

static char *read_map(arena *arena, const char *path)
{
    api_buffer text = {0};
    mu_error error;

    if (!api_buffer_add_file(&text, path, 32 << 20, &error))
        bench_fail(error.message);
    char *map = arena_text(arena, text.data);
    api_buffer_free(&text);
    return map;
}

static vec2 free_place(const terrain *ground, uint64_t *random)
{
    for (;;) {
        cell at = {(int32_t)random_below(random_next(random), (uint32_t)ground->width),
                   (int32_t)random_below(random_next(random), (uint32_t)ground->height)};

        if (!terrain_cell_blocked(ground, at.x, at.y))
            return terrain_cell_center(ground, at);
    }
}

static void submit(world *rooms, const Pb__Input *input, arena *arena)
{
    Pb__InputResult result = PB__INPUT_RESULT__INIT;
    mu_error error;

    if (!world_submit(rooms, input, (input_source){0}, arena, &result, &error))
        bench_fail(error.message);
}

static void send_agents(world *rooms, arena *arena)
{
    static uint32_t ids[AGENTS];
    static float goal_x[AGENTS], goal_y[AGENTS];
    static char *commands[] = {"move"};
    Pb__Spawn spawn = *PB_DEFAULT(Spawn);
    Pb__Actions actions = *PB_DEFAULT(Actions);
    Pb__Input input = PB__INPUT__INIT;
    uint64_t random = 2;

    spawn.template_ = "walker";
    spawn.positions = ARENA_NEW(arena, Pb__Vector *, AGENTS);
    for (uint32_t i = 0; i < AGENTS; i++) {
        vec2 goal = free_place(rooms->terrain, &random);

        spawn.positions[spawn.n_positions++] = vector_message(arena, free_place(rooms->terrain, &random), 0);
        ids[i] = i + 1;
        goal_x[i] = goal.x;
        goal_y[i] = goal.y;
    }
    input.change_case = PB__INPUT__CHANGE_SPAWN;
    input.spawn = &spawn;
    submit(rooms, &input, arena);

    actions.n_agent = actions.n_x = actions.n_y = AGENTS;
    actions.agent = ids;
    actions.x = goal_x;
    actions.y = goal_y;
    actions.commands = commands;
    actions.n_commands = 1;
    input.change_case = PB__INPUT__CHANGE_ACTIONS;
    input.actions = &actions;
    submit(rooms, &input, arena);
}

static world *create_rooms(char *map, uint32_t rules_version, arena *arena)
{
    Pb__Scenario scenario = *PB_DEFAULT(Scenario);
    Pb__Template *walker = PB_NEW(arena, Template);
    mu_error error;

    walker->id = "walker";
    walker->movement = PB_NEW(arena, Movement);
    walker->body = PB_NEW(arena, Body);
    PB_SET(walker->body, radius, 0.4f);
    PB_SET(&scenario, rules_version, rules_version);
    scenario.templates = &walker;
    scenario.n_templates = 1;
    scenario.terrain = PB_NEW(arena, Terrain);
    scenario.terrain->map = map;

    world *rooms = world_create(&scenario, NULL, &(world_options){0}, &error);
    if (!rooms)
        bench_fail(error.message);
    send_agents(rooms, arena);
    return rooms;
}

typedef struct trial {
    double seconds[MOST_TICKS]; /* the least that each tick has taken */
    uint32_t ticks, last_start, ordered, failed;
} trial;

static void watch_agents(const world *rooms, bool *started, trial *run)
{
    run->ordered = 0;
    for (uint32_t id = 1; id <= AGENTS; id++) {
        mu_view agent = agents_view(rooms->agents, id);
        const vec2 *velocity = mu_view_get(agent, &VELOCITY);
        bool ordered = agents_task(rooms->agents, agent)->source == TASK_ORDERED;

        if (!started[id - 1]) {
            const route *way = mu_view_get(agent, &ROUTE);

            started[id - 1] = !ordered || (way && way->method != METHOD_NONE && vec2_length(*velocity) > 0);
            run->last_start = run->ticks;
        }
        run->ordered += ordered;
    }
}

static void run_trial(char *map, uint32_t rules_version, arena *arena, trial *run)
{
    world *rooms = create_rooms(map, rules_version, arena);
    bool started[AGENTS] = {false};
    mu_error error;

    for (run->ticks = 0, run->ordered = AGENTS; run->ordered > 0 && run->ticks < MOST_TICKS;) {
        double *least = &run->seconds[run->ticks++];
        double start = bench_cpu_seconds();

        if (!world_tick(rooms, &error))
            bench_fail(error.message);
        double took = bench_cpu_seconds() - start;
        *least = *least == 0 || took < *least ? took : *least;
        watch_agents(rooms, started, run);
    }
    run->failed = 0;
    for (uint32_t id = 1; id <= AGENTS; id++)
        run->failed += ((const goal *)mu_get(rooms->agents->family, id, &GOAL))->progress == GOAL_UNREACHABLE;
    world_destroy(rooms);
}

BENCH(paths_through_rooms)
{
    static trial run, released;
    const char *path = getenv("MUSTER_BENCH_MAP");
    arena scratch = {0};
    uint64_t random = 1;
    char *map = path ? read_map(&scratch, path) : map_of_rooms(&scratch, &random);

    for (uint32_t i = 0; i < REPEATS; i++) {
        run_trial(map, RULES_NEWEST, &scratch, &run);
        run_trial(map, 1, &scratch, &released);
    }

    /* Rules 1 tick as release 0.1.0 did, so a faster median tick today does not count against the slowest. */
    const double released_median = bench_median(released.seconds, released.ticks);
    const double median = bench_median(run.seconds, run.ticks);
    const double slowest = run.seconds[run.ticks - 1];

    bench_at_most((double)run.last_start / TICK_RATE, 5, "s", "rooms: until all %d agents are under way", AGENTS);
    bench_figure(slowest * 1e3, "ms", "rooms: the slowest tick");
    bench_figure(released.seconds[released.ticks - 1] * 1e3, "ms", "rooms: the same under rules 1");
    bench_figure(released_median * 1e3, "ms", "rooms: the median tick under rules 1");
    bench_at_most(slowest / released_median, 10, "x", "rooms: the slowest tick over that median");
    bench_at_most(run.ordered, 0, "agents", "rooms: orders that never end");
    bench_figure(run.failed, "agents", "rooms: orders that end short of their goal");
    bench_figure(median * 1e3, "ms", "rooms: the median tick");
    bench_figure((double)run.ticks / TICK_RATE, "s", "rooms: until the last order ends");
    arena_clear(&scratch);
}
