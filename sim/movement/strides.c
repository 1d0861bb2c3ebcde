#include "sim/movement/strides.h"

mu_query *strides_query(mu_ecs *ecs, mu_family *agents)
{
    return mu_query_create(ecs, &(mu_query_def){.family = agents, .write = {&POSITION, &VELOCITY, &FACING, &STRIDE}});
}

static inline bool is_pending(const stride *own)
{
    return (own->facing.x != 0) | (own->facing.y != 0);
}

static void finish_chunk(mu_chunk *chunk)
{
    const terrain *ground = chunk->context;
    const bool walled = !terrain_is_open(ground) && !mu_chunk_has(chunk, &ALTITUDE);
    const bool walks = !mu_chunk_has(chunk, &DRIVEN) && !mu_chunk_has(chunk, &FLIGHT);
    vec2 *position = mu_chunk_write(chunk, &POSITION);
    vec2 *velocity = mu_chunk_write(chunk, &VELOCITY);
    vec2 *facing = mu_chunk_write(chunk, &FACING);
    stride *strides = mu_chunk_write(chunk, &STRIDE);

    for (uint32_t row = 0; row < chunk->count; row++) {
        stride *own = &strides[row];

        if (!is_pending(own))
            continue;
        if (walks) {
            const vec2 end = vec2_add(position[row], own->rest);

            if (terrain_contains(ground, end) && !(walled && terrain_blocked(ground, end)))
                position[row] = end;
            velocity[row] = own->velocity;
            facing[row] = own->facing;
        }
        own->rest = own->velocity = own->facing = (vec2){0, 0};
    }
}

void strides_finish(mu_query *striders, terrain *ground)
{
    mu_query_each_parallel(striders, finish_chunk, ground);
}
