/* A battle inside your own program.
 *
 *     cc embed.c $(pkg-config --cflags --libs muster) -o embed && ./embed
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <muster/muster.h>

static const char SCENARIO[] =
    "{\"seed\": 1, \"spawns\": ["
    "  {\"template\": \"soldier\", \"team\": 1, \"count\": 40, \"at\": {\"x\": 100, \"y\": 128}},"
    "  {\"template\": \"archer\", \"team\": 2, \"count\": 25, \"at\": {\"x\": 140, \"y\": 128}, \"yaw\": 180}]}";

static const char ATTACK[] =
    "{\"startSession\": {\"team\": 1, \"plan\": {\"batches\": [{\"intent\": \"Intent.Attack\"}]},"
    "  \"assigneeSources\": [{\"team\": {}}], \"targetSources\": [{\"team\": {\"team\": 2}}]}}";

static void print_strengths(const mu_engine *engine)
{
    const mu_family *agents = mu_engine_agents(engine);
    unsigned alive[3] = {0};
    mu_agent agent;

    for (uint32_t id = mu_family_after(agents, 0); mu_engine_agent(engine, id, &agent);
         id = mu_family_after(agents, id))
        alive[agent.team]++;
    printf("tick %4" PRIu32 ": %2u soldiers, %2u archers\n", mu_engine_tick(engine), alive[1], alive[2]);
}

int main(void)
{
    mu_error error;
    mu_world *world = mu_world_create(SCENARIO, NULL, &error);
    bool sound = world != NULL && mu_world_submit(world, ATTACK, &error) != NULL;

    while (sound && !mu_world_decided(world)) {
        sound = mu_world_step(world, 90, &error);
        print_strengths(mu_world_engine(world));
    }
    if (sound)
        printf("decided, with the hash %016" PRIx64 "\n", mu_world_hash(world));
    else
        fprintf(stderr, "%s\n", error.message);
    mu_world_destroy(world);
    return sound ? EXIT_SUCCESS : EXIT_FAILURE;
}
