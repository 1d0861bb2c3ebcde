/* Pulls a string tight through the doorways that a search found, a margin away from their sides. */
#ifndef SIM_SPACE_PATHS_FUNNEL_H
#define SIM_SPACE_PATHS_FUNNEL_H

#include "sim/space/paths/mesh_search.h"

enum {
    FUNNEL_MAX_CORNERS = 24
};

typedef struct funnel_path {
    vec2 corners[FUNNEL_MAX_CORNERS]; /* after the start, on the body's grid */
    uint32_t count;
    bool complete; /* the last of them is the end */
    uint32_t work;
} funnel_path;

/* Both ends lie at least `margin`, which is under half a cell, inside their areas. */
void funnel_pull(const mesh_search *search, const mesh_departure *way, vec2 start, vec2 end, float margin,
                 funnel_path *path);

#endif
