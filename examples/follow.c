/* A game client in small: it follows a world on a server, spawns a hero there, and keeps an actor on it, smoothly,
 * through any resynchronisation.
 *
 *     cc follow.c $(pkg-config --cflags --libs muster) -o follow && ./follow 127.0.0.1:50051 WORLD SECONDS
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <muster/muster.h>

enum {
    FRAME_MS = 8,
    MAX_TICKS_A_FRAME = 300
};

static const char HERO[] =
    "{\"putTemplate\": {\"id\": \"hero\", \"extends\": \"soldier\","
    "  \"visual\": {\"interpolation\": {\"speed\": 15, \"predictTime\": 0.05, \"snapDistance\": 5}}}}";

typedef struct game {
    mu_world *world;
    mu_transform actor;
    float heading;
} game;

static double now(void)
{
    struct timespec time;

    timespec_get(&time, TIME_UTC);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void pace(game *self, uint32_t agent)
{
    char order[200];

    self->heading = -self->heading;
    snprintf(order, sizeof order,
             "{\"order\": {\"agents\": {\"ids\": [%" PRIu32
             "]}, \"command\": \"move\", \"target\": {\"offset\": {\"x\": %g}}}}",
             agent, self->heading * 4);
    mu_world_submit(self->world, order, NULL);
}

static void on_bound(void *context, mu_binding *binding, uint32_t agent)
{
    (void)binding;
    printf("bound to agent %" PRIu32 "\n", agent);
    pace(context, agent);
}

static void on_event(void *context, mu_binding *binding, const mu_event *event)
{
    game *self = context;

    (void)binding;
    printf("%s %s with the actor at x = %.1f\n", event->type, event->outcome, self->actor.location.x);
    if (strcmp(event->outcome, "SUCCEEDED") == 0)
        pace(self, event->agent);
}

static bool play(game *self, double seconds, mu_error *error)
{
    double last = now();

    for (double end = last + seconds; last < end;) {
        mu_news news = mu_world_poll(self->world, FRAME_MS, MAX_TICKS_A_FRAME, error);
        double frame = now() - last;

        if (news == MU_ENDED)
            return false;
        if (news == MU_JOINED)
            printf("joined at tick %" PRIu32 "\n", mu_engine_tick(mu_world_engine(self->world)));
        if (news == MU_DIVERGED || news == MU_DISCONNECTED || news == MU_REFUSED)
            printf("%s\n", error->message);
        if (!mu_world_sync(self->world, (float)frame, error))
            return false;
        last += frame; /* A game would draw self->actor here. */
    }
    return true;
}

int main(int argc, char **argv)
{
    game self = {.actor = MU_TRANSFORM_IDENTITY, .heading = -1};
    mu_binding *hero = NULL;
    mu_error error;

    if (argc != 4) {
        fputs("usage: follow HOST:PORT WORLD SECONDS\n", stderr);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    self.actor.location = (mu_vector){10, 10, 0};
    self.world =
        mu_world_follow(&(mu_follow_def){.address = argv[1], .world = argv[2], .player = "player-1"}, NULL, &error);
    if (self.world != NULL && mu_world_submit(self.world, HERO, &error) != NULL)
        hero = mu_binding_create(self.world,
                                 &(mu_binding_def){.key = "hero-of-player-1",
                                                   .player = "player-1",
                                                   .template_id = "hero",
                                                   .team = 1,
                                                   .actor = &self.actor,
                                                   .location = MU_ENTITY_TO_ACTOR,
                                                   .rotation = MU_ENTITY_TO_ACTOR,
                                                   .interpolate = true,
                                                   .bound = on_bound,
                                                   .event = on_event,
                                                   .context = &self},
                                 &error);
    bool played = hero != NULL && play(&self, strtod(argv[3], NULL), &error);
    if (!played)
        fprintf(stderr, "%s\n", error.message);
    mu_binding_destroy(hero);
    mu_world_destroy(self.world);
    return played ? EXIT_SUCCESS : EXIT_FAILURE;
}
