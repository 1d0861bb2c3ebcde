/* What the files of the squads module share. */
#ifndef SIM_MOVEMENT_SQUADS_SQUAD_H
#define SIM_MOVEMENT_SQUADS_SQUAD_H

#include "muster/v1/squads.pb-c.h"
#include "sim/agents/fragments.h"
#include "sim/agents/motion.h"
#include "sim/core/table.h"
#include "sim/ecs/access.h"
#include "sim/movement/breaches.h"
#include "sim/movement/squads/formation.h"
#include "sim/space/paths/router.h"

enum {
    SQUAD_NAME_BYTES = 64
};

#define SQUAD_MAX_ENGAGED 2.5F
#define SQUAD_MAX_IDLE 2.0F /* seconds with nobody following, after which a march starts afresh */

/* What a squad's slots need. Each includes those before it. */
typedef enum squad_due {
    DUE_NOTHING,
    DUE_CLOSE_UP, /* members have gone */
    DUE_DEAL,     /* members have come */
    DUE_RESTART,  /* form up about where the members are now */
} squad_due;

/* A squad's definition. */
typedef struct squad_plan {
    char name[SQUAD_NAME_BYTES];
    vec3 destination;
    float facing, spacing;
    float turn_rate; /* degrees a second, or 0 */
    uint32_t files;  /* or 0 */
    uint8_t stance;  /* a Pb__Squad__Stance */
    uint8_t shape;   /* a Pb__Formation__Shape */
    bool has_destination, has_facing, has_spacing;
} squad_plan;

/* The SQUAD fragment. */
typedef struct squad {
    squad_plan plan;
    formation layout;
    vec2 centre;
    vec2 heading;  /* a unit vector: the formation's x */
    float speed;   /* of the march */
    float braking; /* metres a second squared; 0 if the march does not brake */
    float extent;  /* metres from the centre to the furthest slot */
    float slack;   /* metres that a member can trail its slot by and still be keeping up */
    float radius;  /* of the widest member */
    float width;
    float idle;     /* seconds for which nobody has followed */
    float engaged;  /* the share of its pace that fighting takes. It falls by 1 a second, from as much as the maximum */
    uint32_t dealt; /* members, when slots were last dealt */
    uint8_t slot;   /* a slot_state, as its members have */
    uint8_t due;    /* a squad_due */
    bool set_off;   /* the centre has moved since it was placed */

    /* The corners that the centre has yet to pass. */
    vec2 corners[ROUTE_MAX_POINTS];
    uint8_t corner_count, next_corner;
    bool last_corner_ends;
    bool flies; /* all of its movers do, so it takes no account of walls */
    uint32_t terrain_revision;

    /* Scratch, within a tick. Lag is in whole millimetres, so that the order of a sum cannot matter. */
    uint32_t followers, fighters;
    bool is_entered; /* somebody behind the front rank is fighting, so an enemy may be among the files */
    uint64_t lag;
    uint32_t breachers;  /* among the followers */
    uint8_t breach_kind; /* the lowest of theirs, as in BREACH */
    bool is_breaking;    /* one of them stands at a building */
    bool is_accompanied; /* one of them has no wall between itself and the centre */
    uint8_t enters_as;   /* that kind while a building is just ahead of the centre, and otherwise 0 */
} squad;

extern const mu_element SQUAD;

extern const mu_relation MEMBER_OF;

typedef struct squads squads;

struct squads {
    LIST(char *) roles; /* saved; role n is item n - 1 */

    mu_memory *memory;
    mu_ecs *ecs;
    mu_family *agents, *family;
    terrain *ground;
    float tick_seconds;
    bool predicts_slots;
    ecs_column squad_column, member_column, position_column, radius_column, mobility_column;
    mu_query *members;
    mu_query *breachers; /* these two are NULL under rules 1 */
    breaches *breaches;
    router *router;
    table role_by_hash; /* of its folded name */
    id_list by_name;
    id_list due; /* all the squads that have something due, and perhaps others, or deleted ones */
};

extern const mu_element SQUAD_OWNER; /* sparse */

void squad_set_owner(squads *self, uint32_t id, const Pb__Squad *definition);

static inline squad *squad_of(const squads *self, uint32_t id)
{
    return ecs_get(self->family, id, self->squad_column);
}

static inline void squad_needs(squads *self, uint32_t id, squad_due due)
{
    squad *group = squad_of(self, id);

    if (group->due == DUE_NOTHING)
        LIST_PUSH(self->memory, &self->due, id);
    group->due = (uint8_t)max_u32(group->due, due);
}

/* Whether it turns by wheeling. One that withdraws does not stop to. */
static inline bool squad_wheels(const squad_plan *plan)
{
    return plan->turn_rate > 0 && plan->stance != PB__SQUAD__STANCE__WITHDRAW;
}

/* By rising id. */
static inline mu_ids squad_members(const squads *self, uint32_t id)
{
    return mu_sources(self->ecs, &MEMBER_OF, id);
}

#endif
