/*
 * What viewers are shown of recent moments: hits, deaths, impacts. It is presentation, so it is saved but never hashed,
 * and nothing in the simulation reads it. An effect stays for its whole life; past a limit, new ones are left out.
 */
#ifndef SIM_AGENTS_EFFECTS_H
#define SIM_AGENTS_EFFECTS_H

#include "muster/ecs.h"
#include "sim/core/list.h"
#include "sim/core/maths.h"

enum {
    EFFECTS_MAX_DEATHS = 16384,
    EFFECTS_MAX_OTHERS = 4096,
};

typedef enum effect_kind {
    EFFECT_HIT = 1,
    EFFECT_CRITICAL_HIT,
    EFFECT_HEAL,
    EFFECT_DEATH,
    EFFECT_IMPACT, /* a projectile has struck a wall or the ground */
    EFFECT_SPLASH,
    EFFECT_PICKUP,
} effect_kind;

typedef struct effect {
    uint32_t id;
    uint32_t start_tick; /* the first frame that shows it */
    uint32_t end_tick;   /* the first that does not */
    uint32_t parent;     /* the agent that it is attached to, or that died; 0 for a free one */
    vec2 place;
    vec2 facing;
    float size;       /* the radius of a splash, or else of the parent, in metres */
    uint16_t version; /* of the parent's template, or of the attacker's for a free one */
    uint8_t team;     /* likewise */
    uint8_t kind;     /* an effect_kind */
} effect;

/* The "effects" resource. */
typedef struct effect_table {
    LIST(effect) live; /* by rising id; a viewer skips those whose end_tick has come */
    uint32_t last_id;
    uint32_t deaths; /* derived: how many of `live` are deaths */
    mu_memory *memory;
} effect_table;

void effects_create(effect_table *effects, mu_ecs *ecs);
void effects_destroy(effect_table *effects);

static inline bool effects_have_room(const effect_table *effects, effect_kind kind)
{
    return kind == EFFECT_DEATH ? effects->deaths < EFFECTS_MAX_DEATHS
                                : effects->live.count - effects->deaths < EFFECTS_MAX_OTHERS;
}

/* Gives it its id. */
void effects_add(effect_table *effects, effect shown);

/* Forgets those that have ended by this tick. */
void effects_expire(effect_table *effects, uint32_t tick);

#endif
