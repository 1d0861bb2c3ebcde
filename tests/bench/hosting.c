#include "tests/bench/hosting.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/bench/bench.h"
#include "tests/bench/workloads.h"

void hosting_open(hosting *self)
{
    mu_error error = {.message = "cannot make a folder in /var/tmp"};

    *self = (hosting){.folder = "/var/tmp/muster-bench-XXXXXX"};
    if (mkdtemp(self->folder) == NULL)
        bench_fail(error.message);
    snprintf(self->path, sizeof self->path, "%s/muster.db", self->folder);
    self->options.pool = pool_create(0, &error);
    self->options.store = store_open(self->path, STORE_READ_WRITE, &error);
    if (self->options.pool == NULL || self->options.store == NULL ||
        (self->host = host_open(&self->options, &error)) == NULL)
        bench_fail(error.message);
}

void hosting_close(hosting *self)
{
    host_close(self->host);
    pool_destroy(self->options.pool);
    store_close(self->options.store);
    remove(self->path);
    remove(self->folder);
    arena_clear(&self->arena);
}

Pb__Scenario *hosting_endless_battle(hosting *self, const char *id, uint32_t agents)
{
    Pb__Scenario *scenario = workload_battle(agents, &self->arena);

    scenario->id = arena_text(&self->arena, id);
    for (size_t index = 0; index < scenario->n_templates; index++)
        PB_SET(scenario->templates[index]->attack, damage, 0);
    return scenario;
}

static void finish(awaited_call *awaited)
{
    if (call_await(&awaited->call) != MU_OK)
        bench_fail(awaited->call.error.message);
    arena_clear(&awaited->memory);
}

void hosting_create(hosting *self, const Pb__Scenario *scenario)
{
    awaited_call awaited;

    host_create(self->host, awaited_call_open(&awaited, NULL), scenario);
    finish(&awaited);
}

void hosting_step(hosting *self, const char *id, uint32_t ticks)
{
    Pb__StepWorldRequest request = PB__STEP_WORLD_REQUEST__INIT;
    awaited_call awaited;

    PB_SET(&request, ticks, ticks);
    host_step(self->host, awaited_call_open(&awaited, id), &request);
    finish(&awaited);
}

void hosting_resume(hosting *self, const char *id, float speed)
{
    awaited_call awaited;

    host_resume(self->host, awaited_call_open(&awaited, id), speed);
    finish(&awaited);
}

uint32_t hosting_tick(hosting *self, const char *id)
{
    size_t count = 0;
    Pb__World **worlds = host_list(self->host, &self->arena, &count);

    for (size_t index = 0; index < count; index++)
        if (strcmp(worlds[index]->id, id) == 0)
            return worlds[index]->tick;
    bench_fail("the world is not listed");
}

static hosting_usage usage_so_far(hosting *self)
{
    return (hosting_usage){bench_seconds(), bench_cpu_seconds(), (double)host_get_statistics(self->host).ticks};
}

hosting_usage hosting_watch(hosting *self, double seconds)
{
    hosting_usage before = usage_so_far(self);

    usleep((useconds_t)(seconds * 1e6));
    hosting_usage after = usage_so_far(self);
    return (hosting_usage){after.seconds - before.seconds, after.cpu_seconds - before.cpu_seconds,
                           after.ticks - before.ticks};
}

const char *hosting_name(hosting *self, const char *fleet, int index)
{
    return arena_print(&self->arena, "%s%d", fleet, index);
}

static void resume(host *host, host_call *call)
{
    host_resume(host, call, 1);
}

static void call_fleet(hosting *self, const char *fleet, int count, void (*method)(host *, host_call *))
{
    awaited_call *calls = ARENA_NEW(&self->arena, awaited_call, count);

    for (int index = 0; index < count; index++)
        method(self->host, awaited_call_open(&calls[index], hosting_name(self, fleet, index)));
    for (int index = 0; index < count; index++)
        finish(&calls[index]);
}

hosting_usage hosting_run(hosting *self, const char *fleet, int count, double seconds)
{
    call_fleet(self, fleet, count, resume);
    hosting_usage usage = hosting_watch(self, seconds);
    call_fleet(self, fleet, count, host_pause);
    return usage;
}
