/*
 * Templates: the definitions that clients put, and the versions of them that living agents were spawned from.
 *
 * A spawn resolves its template's `extends` and interns the result as a version, so a redefinition never reaches an
 * agent that is already alive. Versions change only while an input is applied; one that nothing uses may be reused.
 */
#ifndef SIM_AGENTS_TEMPLATES_H
#define SIM_AGENTS_TEMPLATES_H

#include "muster/v1/templates.pb-c.h"
#include "proto/support/message.h"
#include "sim/core/list.h"

struct agents;

enum {
    TEMPLATES_MAX = 1024,
    TEMPLATES_MAX_VERSIONS = 4096, /* in use at one time */
    TEMPLATE_MAX_TAGS = 64,        /* with those that it inherits */
    TEMPLATES_MAX_DEPTH = 8,       /* in a chain of `extends` */
};

typedef enum trait_bit {
    TRAIT_HEALTH = 1 << 0,
    TRAIT_MOVEMENT = 1 << 1,
    TRAIT_PERCEPTION = 1 << 2,
    TRAIT_ATTACK = 1 << 3,
    TRAIT_HEAL = 1 << 4,
    TRAIT_PATROL = 1 << 5,
    TRAIT_SLEEP = 1 << 6,
    TRAIT_LOOT = 1 << 7,
    TRAIT_COLLECTOR = 1 << 8,
} trait_bit;

/* A version, with what the tick needs worked out beforehand. An absent trait reads as its defaults. */
typedef struct template_version {
    Pb__Template *definition; /* resolved: it extends nothing. The only saved member */

    uint32_t traits;
    float arrival_radius;
    float sight_radius;
    float sight_cosine; /* of half its field of view */
    float chase_radius;
    float attack_range;
    float heal_range;
    uint32_t look_ticks;
    uint32_t windup_ticks;
    uint32_t cooldown_ticks;
    uint32_t heal_ticks;
    bool engages; /* of its own accord */
    bool needs_line_of_sight;
    bool blocks;
    bool shoots;
    uint8_t mark;          /* that its attack leaves */
    uint32_t effect_kinds; /* presentation: a bit for each effect_kind that its visual has a rule for */
    uint64_t hash;

    const Pb__Body *body;
    const Pb__Health *health;
    const Pb__Attack *attack;
    const Pb__Projectile *projectile;
    const Pb__Heal *heal;
    const Pb__Patrol *patrol;
    const Pb__Sleep *sleep;
    const Pb__Loot *loot;
    const Pb__Collector *collector;
} template_version;

/* The "templates" resource. */
typedef struct template_table {
    LIST(Pb__Template *) definitions; /* by id */
    LIST(template_version) versions;
    struct agents *owner;
} template_table;

/* ---- Inputs and reads. An unknown id is NOT_FOUND ---- */

bool templates_put(struct agents *self, const Pb__Template *definition, const mu_path *path, mu_error *error);

/* Refused for a built-in one, and while another extends it. Its agents live on. */
bool templates_delete(struct agents *self, const char *id, mu_error *error);

/* As it was put, until the next change. For a list, copy a page of `definitions`. */
const Pb__Template *templates_get(const struct agents *self, const char *id, mu_error *error);

/* ---- For the rest of sim/agents ---- */

void templates_create(struct agents *self);
void templates_destroy(struct agents *self);

/* The template with all that it extends laid under it, in the arena. An unknown id is refused at path.template. */
Pb__Template *templates_resolve(const struct agents *self, const char *id, arena *arena, const mu_path *path,
                                mu_error *error);

/* Finds the version that a resolved template has or would take, without changing anything. */
bool templates_find_version(const struct agents *self, const Pb__Template *resolved, uint16_t *version,
                            const mu_path *path, mu_error *error);
bool templates_store_version(struct agents *self, const Pb__Template *resolved, uint16_t version);
void templates_restyle_version(struct agents *self, uint16_t version, Pb__Visual *visual);
bool templates_restore_versions(struct agents *self, mu_error *error);

/* Says that there is no such template, and which was perhaps meant. Returns false. */
bool templates_refuse_unknown(const struct agents *self, mu_code code, const char *id, const mu_path *path,
                              const char *field, mu_error *error);

#endif
