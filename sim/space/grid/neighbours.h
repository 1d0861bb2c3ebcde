/*
 * The neighbour grid: every body of a world, sorted by size class, then by row, then along the row, then by id.
 * That order depends on the state alone, so sums and cut-offs that follow it are the same on any machine.
 *
 * The grid is scratch: movement rebuilds it each tick and owns it. Everybody else only searches it, from any number
 * of threads. Its cost follows the number of bodies, never the area that they are spread over.
 */
#ifndef SIM_SPACE_GRID_NEIGHBOURS_H
#define SIM_SPACE_GRID_NEIGHBOURS_H

#include <stdbool.h>
#include <stdint.h>

#include "sim/core/maths.h"
#include "sim/core/simd.h"

enum {
    NEIGHBOURS_MAX_CLASSES = 12,
    NEIGHBOURS_GROUP = 16,            /* bodies in a group; no vector is wider */
    NEIGHBOURS_MAX_VISITS = 2048,     /* bodies that one neighbours_nearest weighs, so that a pile is not quadratic */
    NEIGHBOURS_WEIGHINGS_A_VISIT = 8, /* ample, for neighbours_touching_among in any crowd that is not a pile */
};

#define NEIGHBOUR_NONE UINT32_MAX

/* A set of teams, a bit each. */
typedef struct team_set {
    uint64_t bits[4];
} team_set;

static inline bool team_set_has(const team_set *set, uint8_t team)
{
    return set->bits[team >> 6] >> (team & 63) & 1;
}

static inline void team_set_add(team_set *set, uint8_t team)
{
    set->bits[team >> 6] |= UINT64_C(1) << (team & 63);
}

/* Bodies of about one size, in rows of a height that suits them. A body's key is base + row * columns + column. */
typedef struct size_class {
    uint32_t count;
    float narrowest, widest; /* radii */
    float rows_per_metre, columns_per_metre;
    int32_t rows, columns;
    uint32_t base;
    bool aloft; /* the class of all those in the air, whatever their size, who meet only each other */
} size_class;

typedef struct neighbours {
    /* A column each, indexed by what a search yields. */
    uint32_t count;
    float *x, *y, *radius;
    uint32_t *id;
    uint8_t *team;

    /* The rest is the index. */
    simd_level simd; /* for kernels that read it */
    vec2 origin, extent;
    float slack; /* the furthest that a body has moved since the sort */
    size_class classes[NEIGHBOURS_MAX_CLASSES];
    uint32_t class_count;
    bool has_flyers;        /* some of those aloft steer. If not, nobody meets that class */
    uint64_t *entries;      /* key << 32 | where the body is stored */
    uint32_t *bucket_first; /* the first body whose key >> bucket_shift is at least the subscript */
    uint32_t bucket_count, bucket_shift;
    uint32_t *group_teams; /* for each NEIGHBOURS_GROUP bodies, bit team % 32 of each */
} neighbours;

/* How far beyond its edge a body looks out for others. Rows are tall enough for three of them to cover that. */
#define NEIGHBOURS_SIGHT_RADII 2.0F
#define NEIGHBOURS_MAX_SIGHT 4.0F

static inline float neighbours_sight(float radius)
{
    return min_float(NEIGHBOURS_SIGHT_RADII * radius, NEIGHBOURS_MAX_SIGHT);
}

static inline int32_t size_class_row(const size_class *size, float metres_from_origin)
{
    return (int32_t)clamp_float(metres_from_origin * size->rows_per_metre, 0, (float)(size->rows - 1));
}

static inline int32_t size_class_column(const size_class *size, float metres_from_origin)
{
    return (int32_t)clamp_float(metres_from_origin * size->columns_per_metre, 0, (float)(size->columns - 1));
}

/* Those aloft come last. The grid must have a body. */
static inline uint32_t neighbours_first_aloft(const neighbours *grid)
{
    return grid->count - grid->classes[grid->class_count - 1].count;
}

/* The first body whose key is at least this one, which may be one past the last key of a class. */
uint32_t neighbours_lower_bound(const neighbours *grid, uint32_t key);

/* Returns false to end the search. */
typedef bool neighbour_visitor(void *context, uint32_t index);

/* Visits, in the grid's order, each body that reaches to within `radius` of the centre: its own radius counts. */
void neighbours_touching(const neighbours *grid, vec2 centre, float radius, neighbour_visitor *visit, void *context);

/*
 * The same, for searches that every agent may make in one tick: it gives up after weighing `most` bodies, whether they
 * touch or not, so that passing beside a pile is not quadratic.
 */
void neighbours_touching_among(const neighbours *grid, vec2 centre, float radius, uint32_t most,
                               neighbour_visitor *visit, void *context);

/* As neighbours_touching, for each body whose centre is within `radius`. */
void neighbours_within(const neighbours *grid, vec2 centre, float radius, neighbour_visitor *visit, void *context);

typedef struct nearest_search {
    vec2 centre;
    float radius;
    bool to_edge;          /* measure to a body's edge instead of its centre */
    const team_set *teams; /* NULL for any team */
    /* Optional. Asked only about bodies that would be the best so far; returns whether this one will do. */
    bool (*accept)(void *context, uint32_t index);
    void *context;
    bool nearest_first; /* asking is dear, so a few of the nearest are found, and asked in order, before any other */
} nearest_search;

/* The nearest body that will do, the lower id among equals, or NEIGHBOUR_NONE. Of a pile it weighs a sample. */
uint32_t neighbours_nearest(const neighbours *grid, const nearest_search *search);

static inline vec2 neighbour_position(const neighbours *grid, uint32_t index)
{
    return (vec2){grid->x[index], grid->y[index]};
}

#endif
