/* DetourCrowd walking agents over open ground, as the peer that a whole tick is compared with. */
#ifndef TESTS_BENCH_PEERS_DETOUR_CROWD_H
#define TESTS_BENCH_PEERS_DETOUR_CROWD_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct detour_crowd detour_crowd;

typedef struct detour_walk {
    float from_x, from_y, to_x, to_y;
} detour_walk;

/* At most 16,000 agents, since its proximity grid counts in 16 bits. NULL on failure. */
detour_crowd *detour_crowd_create(int width, int height, const detour_walk *walks, int count);
void detour_crowd_destroy(detour_crowd *self);
void detour_crowd_step(detour_crowd *self, float seconds);

/* In metres a second: shows that the agents are really walking. */
float detour_crowd_mean_speed(detour_crowd *self);

#ifdef __cplusplus
}
#endif

#endif
