/* The entity benchmark's steps, and EnTT doing them. EnTT is an optional peer. */
#ifndef TESTS_BENCH_PEERS_ENTT_H
#define TESTS_BENCH_PEERS_ENTT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* They are run in this order, on entities that have a position and a velocity. */
typedef enum entity_step {
    STEP_CREATE,
    STEP_ITERATE,
    STEP_MARK_BATCH,
    STEP_UNMARK_BATCH,
    STEP_MARK_SINGLY,
    STEP_UNMARK_SINGLY,
    STEP_DESTROY,
    STEP_COUNT
} entity_step;

typedef struct entt_peer entt_peer;

/* NULL if this was built without EnTT's headers. */
entt_peer *entt_peer_create(uint32_t count);
void entt_peer_destroy(entt_peer *peer);
void entt_peer_run(entt_peer *peer, entity_step step);

#ifdef __cplusplus
}
#endif

#endif
