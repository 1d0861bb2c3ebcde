/*
 * The free ground for one width of body, cut into rectangles of even cost that are linked where they touch.
 *
 * It is a cache: each tile is cut when first needed, from that tile's cells alone, and is forgotten when they change.
 * So that a cold cache gives the same results as a warm one, the work of cutting a tile is charged in every round
 * that uses it. The mesh owns its areas and links; pointers to them last until it next forgets.
 */
#ifndef SIM_SPACE_PATHS_MESH_H
#define SIM_SPACE_PATHS_MESH_H

#include "sim/space/paths/fit.h"

typedef struct mesh_area mesh_area;

/* The edge that an area shares with another. Left and right are as seen on the way out. */
typedef struct mesh_link {
    mesh_area *to;
    vec2 left, right;
} mesh_link;

struct mesh_area {
    vec2 low, high; /* corners, on the body's grid */
    float cost;
    uint32_t link_count;
    const mesh_link *links; /* set by mesh_link_area */
    struct mesh_tile *tile;

    /* For whoever searches. */
    uint64_t visit, wanted;
    uint32_t node;
};

typedef struct mesh_tile {
    cell at;
    uint64_t round; /* in which it was last charged for */
    uint32_t area_count;
    uint16_t *area_of; /* for each cell, its area's number plus 1; NULL if one area is the whole tile */
    mesh_link *links;  /* NULL until they are needed */
    mesh_area areas[];
} mesh_tile;

/* What the meshes of a world share. */
typedef struct mesh_account {
    uint64_t round;
    int64_t work; /* spent in this round, in steps of one link followed */
    size_t bytes; /* an estimate from above of what is held */
} mesh_account;

typedef struct mesh {
    fit body;
    mesh_account *account;
    int32_t across, down;
    mesh_tile **tiles;
} mesh;

/* A zeroed mesh is closed. Opening fails when memory has run out. */
bool mesh_open(mesh *self, fit body, mesh_account *account);
void mesh_close(mesh *self);

/* Call when the terrain's cells in the box have changed. */
void mesh_forget(mesh *self, cell_box cells);

/* NULL where the body does not fit. */
mesh_area *mesh_area_at(mesh *self, cell at);

/* Makes the area's links ready to be followed, and charges for its tile. */
void mesh_link_tile(mesh *self, mesh_tile *tile);

static inline void mesh_link_area(mesh *self, const mesh_area *area)
{
    if (area->tile->round != self->account->round)
        mesh_link_tile(self, area->tile);
}

/* The point of an area, at least `margin` (under half a cell) from its edges, that is nearest to a point. */
static inline vec2 mesh_area_clamp(const mesh_area *area, vec2 point, float margin)
{
    return (vec2){clamp_float(point.x, area->low.x + margin, area->high.x - margin),
                  clamp_float(point.y, area->low.y + margin, area->high.y - margin)};
}

#endif
