/* A capture: the plain columns that frames are made from. capture.c fills one in, and frames.c builds views of it. */
#ifndef SIM_VIEW_CAPTURE_H
#define SIM_VIEW_CAPTURE_H

#include "sim/core/maths.h"
#include "sim/view/frames.h"
#include "sim/view/named_columns.h"

/* The field numbers of AgentColumns. A set of them has bit n for number n. */
typedef enum agent_column {
    COLUMN_ID = 1,
    COLUMN_X,
    COLUMN_Y,
    COLUMN_Z,
    COLUMN_VX,
    COLUMN_VY,
    COLUMN_YAW,
    COLUMN_HEALTH_FRACTION,
    COLUMN_TEAM,
    COLUMN_TEMPLATE,
    COLUMN_STATUS,
    COLUMN_RADIUS,
    COLUMN_TARGET,
    COLUMN_COOLDOWN,
    COLUMN_HEALTH,
    COLUMN_DAMAGE_DEALT,
    COLUMN_DAMAGE_TAKEN,
    COLUMN_KILLS,
    COLUMN_ACTION,
    COLUMN_ROTATION,
    COLUMN_SCALE,
    COLUMN_VZ,
    COLUMN_SHIELD,
    COLUMN_SQUAD,
    COLUMN_ATTRIBUTES,
    COLUMN_BUFFS,
} agent_column;

#define COLUMN_BIT(column) (UINT32_C(1) << (column))

/* Each of these is a list of columns: see named_columns.h. */
#define NAMED_COLUMNS (COLUMN_BIT(COLUMN_ATTRIBUTES) | COLUMN_BIT(COLUMN_BUFFS))

/* The bits of the `status` column beyond those of agent_state. */
enum {
    STATUS_HIT = 1 << 7,
    STATUS_WINDING_UP = 1 << 8,
    STATUS_BOUND = 1 << 9,
    STATUS_STUNNED = 1 << 10,
    STATUS_CASTING = 1 << 11,
};

/* Numbers in each row of a column of one of a frame's tables. */
static inline uint32_t column_width(const ProtobufCMessageDescriptor *table, const ProtobufCFieldDescriptor *column)
{
    if (table != &pb__agent_columns__descriptor)
        return 1;
    return column->id == COLUMN_ROTATION ? 4 : column->id == COLUMN_SCALE ? 3 : 1;
}

/* Degrees, to within a thousandth: quicker than vec2_degrees, since a frame has a row for every agent. */
static inline float frames_yaw(vec2 facing)
{
    float across = fabsf(facing.x);
    float along = fabsf(facing.y);
    float ratio = min_float(across, along) / max_float(max_float(across, along), 1e-20f);
    float square = ratio * ratio;
    /* Abramowitz and Stegun's polynomial 4.4.47 for the arctangent, in degrees. */
    float degrees =
        ratio *
        (57.288102f + square * (-18.924767f + square * (10.321319f + square * (-4.8777616f + square * 1.1937633f))));
    /* Reflected into its octant by signs, since branches on a crowd's facings cannot be predicted. */
    degrees = 45 + copysignf(45 - degrees, along - across);
    degrees = 90 - copysignf(90 - degrees, facing.x);
    return copysignf(degrees, facing.y);
}

typedef enum capture_table {
    TABLE_AGENTS,
    TABLE_PROJECTILES,
    TABLE_LOOT,
    TABLE_EFFECTS,
    TABLE_COUNT
} capture_table;

/* One of the frame's four messages of columns, with those that a view selects rows by. All are four bytes wide. */
typedef struct captured_rows {
    ProtobufCMessage *columns;
    uint32_t count;
    const uint32_t *id;
    const float *x, *y, *z;
} captured_rows;

/* What one team may see: for each table, a flag a row. */
typedef struct captured_fog {
    uint8_t team;
    bool *visible[TABLE_COUNT];
} captured_fog;

typedef struct captured_template {
    float cull_distance;
    bool drawn;
} captured_template;

struct frame_capture {
    Pb__Frame whole; /* every row; but `yaw` is left to each view, which works it out from `facing` */
    const vec2 *facing;
    named_values attributes, buffs;
    captured_rows tables[TABLE_COUNT];
    captured_template *templates;
    captured_fog *fogs;
    uint32_t fog_count;
};

#endif
