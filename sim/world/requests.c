#include "sim/world/requests.h"

#include <string.h>

#include "muster/systems.h"
#include "proto/support/text.h"
#include "sim/agents/references.h"
#include "sim/combat/impacts.h"
#include "sim/ecs/access.h"
#include "sim/movement/squads/march.h"
#include "sim/trees/trees.h"
#include "sim/world/inputs/kinds.h"
#include "sim/world/parts.h"

#define MAX_STEERING_SECONDS 60.0F

enum {
    FIRST_RULES = 2, /* that take requests. Older ones name it in an event, so it never changes */
    REQUEST_TEXTS = 4,
    TEXT_ROOM = TEXT_MAX_TAG_LENGTH + 2, /* so that one which is too long is still too long when cut, and is refused */
    MAX_SPAWNED = 4096,
    MAX_IMPACTS = UINT16_MAX, /* different ones that wait to be settled */
};

typedef enum request_kind {
    REQUEST_STEER,
    REQUEST_TELEPORT,
    REQUEST_SPAWN,
    REQUEST_DESPAWN,
    REQUEST_ORDER,
    REQUEST_TAG,
    REQUEST_DAMAGE,
    REQUEST_IMPACT,
} request_kind;

/* It is copied about, so the pointers to texts in it mean nothing: the texts follow it, each ended by a NUL. */
typedef struct change_request {
    request_kind kind;
    uint32_t size;  /* with its texts */
    uint32_t agent; /* or 0 for a spawn */
    union {
        mu_vector vector;
        mu_spawn spawn;
        mu_order order;
        mu_impact impact;
    };
    char texts[REQUEST_TEXTS * TEXT_ROOM];
} change_request;

/* One request as it is applied. */
typedef struct granting {
    world *world;
    const change_request *asked;
    char *texts[REQUEST_TEXTS];
    Pb__Selector *agent;
    updater updater;
    arena *scratch;
    mu_error *error;
} granting;

/* ---- Each kind ---- */

static Pb__Vector vector_of(mu_vector vector)
{
    return (Pb__Vector){.base = PB_DEFAULT(Vector)->base, vector.x, vector.y, vector.z};
}

/* Only one that mu_queue_steer could not take comes here. */
static bool refuse_steering(granting *self)
{
    return mu_invalid(self->error, NULL, "velocity", "and the seconds must be finite numbers");
}

static bool grant_update(granting *self, Pb__Update *update)
{
    update->agents = self->agent;
    return message_check(update, NULL, self->error) &&
           updater_update(&self->updater, update, NULL, &(uint32_t){0}, self->error);
}

static bool grant_teleport(granting *self)
{
    Pb__Vector position = vector_of(self->asked->vector);
    Pb__Transform transform = PB__TRANSFORM__INIT;
    Pb__Update update = PB__UPDATE__INIT;

    transform.position = &position;
    update.transform = &transform;
    return grant_update(self, &update);
}

static bool grant_tag(granting *self)
{
    Pb__Update update = PB__UPDATE__INIT;

    update.remove_tags = &self->texts[1];
    update.n_remove_tags = !text_is_empty(self->texts[1]);
    update.add_tags = &self->texts[0];
    update.n_add_tags = update.n_remove_tags == 0;
    return grant_update(self, &update);
}

static bool grant_spawn(granting *self)
{
    const mu_spawn *asked = &self->asked->spawn;
    Pb__Vector at = vector_of(asked->at);
    Pb__Vector launch = vector_of(asked->launch_velocity);
    Pb__Spawn spawn = *PB_DEFAULT(Spawn);
    uint32_t first_id = 0;
    uint32_t count = 0;

    if (asked->count > MAX_SPAWNED)
        return mu_invalid(self->error, NULL, "count", "is above %d; queue several spawns", MAX_SPAWNED);
    spawn.template_ = self->texts[0];
    spawn.squad = self->texts[1];
    spawn.tags = &self->texts[2];
    spawn.n_tags = !text_is_empty(self->texts[2]);
    spawn.team = asked->team;
    spawn.at = &at;
    spawn.yaw = asked->yaw;
    spawn.launch_velocity = launch.x != 0 || launch.y != 0 || launch.z != 0 ? &launch : NULL;
    PB_SET(&spawn, count, max_u32(asked->count, 1));
    if (!message_check(&spawn, NULL, self->error) ||
        !trees_check_spawn(self->world->trees, &spawn, NULL, self->error) ||
        !spawner_spawn(&self->world->spawner, &spawn, NULL, &first_id, &count, self->error))
        return false;
    if (asked->spawned != NULL)
        asked->spawned(asked->context, first_id, count);
    return true;
}

static bool grant_despawn(granting *self)
{
    Pb__Despawn despawn = PB__DESPAWN__INIT;

    despawn.agents = self->agent;
    return updater_despawn(&self->updater, &despawn, NULL, &(uint32_t){0}, self->error);
}

static bool grant_order(granting *self)
{
    const mu_order *asked = &self->asked->order;
    Pb__Vector location = vector_of(asked->location);
    Pb__Target target = PB__TARGET__INIT;
    Pb__Order order = PB__ORDER__INIT;
    Pb__Input input = PB__INPUT__INIT;
    Pb__InputResult result = PB__INPUT_RESULT__INIT;

    if (asked->target != 0 && !asked->has_location && !mu_alive(self->world->agents->family, asked->target))
        return true;
    target.agent = asked->target;
    target.location = asked->has_location ? &location : NULL;
    order.agents = self->agent;
    order.command = self->texts[0];
    order.target = asked->target != 0 || asked->has_location ? &target : NULL;
    order.queue = (Pb__Order__Queue)(PB__ORDER__QUEUE__REPLACE + (uint32_t)asked->place);
    input.change_case = PB__INPUT__CHANGE_ORDER;
    input.order = &order;
    if (!message_check(&order, NULL, self->error) ||
        !input_kind_of(input.change_case)
             ->apply(&(input_change){self->world, &input, NULL, self->scratch, &result, self->error}))
        return false;
    return result.refused == 0 ||
           mu_fail(self->error, MU_FAILED_PRECONDITION, "it cannot obey \"%s\" with that target, or its queue is full",
                   order.command);
}

static bool grant_damage(granting *self)
{
    Pb__Damage damage = PB__DAMAGE__INIT;

    damage.agents = self->agent;
    damage.amount = self->asked->impact.damage;
    damage.source = self->asked->impact.source;
    damage.type = self->texts[0];
    return message_check(&damage, NULL, self->error) &&
           updater_damage(&self->updater, &damage, NULL, &(uint32_t){0}, self->error);
}

/* A hit names its impact by an index, so each different one is checked and kept once. 0 if it is refused. */
static uint16_t keep_impact(granting *self, const Pb__Impact *impact)
{
    world *owner = self->world;
    hit_queue *hits = &owner->combat->queue;
    const uint64_t hash = message_hash_exactly(impact);
    const uint32_t known = table_get(&owner->requests.impacts, hash);

    if (known != TABLE_ABSENT)
        return (uint16_t)known;
    if (!message_check(impact, NULL, self->error) || !impacts_check(owner->agents, impact, NULL, self->error))
        return 0;
    if (hits->requested.count == MAX_IMPACTS)
        return mu_fail(self->error, MU_RESOURCE_EXHAUSTED, "a tick takes %d different impacts; use mu_engine_damage",
                       MAX_IMPACTS);

    const Pb__Impact *copy = PB_CLONE(&owner->requests.memory, Impact, impact);
    if (copy == NULL || !LIST_PUSH(&owner->memory, &hits->requested, copy) ||
        !table_put(&owner->memory, &owner->requests.impacts, hash, hits->requested.count))
        return error_out_of_memory(self->error);
    return (uint16_t)hits->requested.count;
}

static bool grant_impact(granting *self)
{
    const agent_store *agents = self->world->agents;
    const mu_impact *asked = &self->asked->impact;
    const mu_view source = agents_view(agents, asked->source);
    Pb__Impact__AttributesEntry change = PB__IMPACT__ATTRIBUTES_ENTRY__INIT;
    Pb__Impact impact = *PB_DEFAULT(Impact);

    if (asked->source != 0 && !agents_check_id(agents, asked->source, NULL, "source", self->error))
        return false;
    PB_SET(&impact, damage, asked->damage);
    PB_SET(&impact, heal, asked->heal);
    PB_SET(&impact, knockback, asked->knockback);
    PB_SET(&impact, type, self->texts[0]);
    impact.add_buffs = &self->texts[1];
    impact.n_add_buffs = !text_is_empty(self->texts[1]);
    impact.remove_buffs = &self->texts[2];
    impact.n_remove_buffs = !text_is_empty(self->texts[2]);
    change.key = self->texts[3];
    change.value = asked->attribute_change;
    impact.attributes = &(Pb__Impact__AttributesEntry *){&change};
    impact.n_attributes = !text_is_empty(change.key);

    const impact_cause cause = {.source = asked->source,
                                .index = keep_impact(self, &impact),
                                .origin = ORIGIN_GIVEN,
                                .team = source.block != NULL ? agents_team(agents, source) : 0,
                                .credited = source.block != NULL};
    if (cause.index == 0)
        return false;
    impacts_post_from_source(&self->world->combat->queue, 0, cause, agents_view(agents, asked->victim));
    return true;
}

static const struct {
    const char *name;
    bool (*grant)(granting *self);
} KINDS[] = {
    [REQUEST_STEER] = {"steering", refuse_steering}, [REQUEST_TELEPORT] = {"teleport", grant_teleport},
    [REQUEST_SPAWN] = {"spawn", grant_spawn},        [REQUEST_DESPAWN] = {"despawn", grant_despawn},
    [REQUEST_ORDER] = {"order", grant_order},        [REQUEST_TAG] = {"tag", grant_tag},
    [REQUEST_DAMAGE] = {"damage", grant_damage},     [REQUEST_IMPACT] = {"impact", grant_impact},
};

/* ---- Waiting and applying ---- */

static void grant(world *self, const change_request *asked)
{
    const mu_view agent = agents_view(self->agents, asked->agent);
    const uint8_t team = agent.block != NULL ? agents_team(self->agents, agent) : 0;
    arena scratch = memory_arena(&self->memory);
    Pb__Selector selector = PB__SELECTOR__INIT;
    uint32_t id = asked->agent;
    mu_error refusal = {0};
    granting one = {self, asked, {(char *)asked->texts}, &selector, self->updater, &scratch, &refusal};

    if (asked->kind != REQUEST_SPAWN && agent.block == NULL)
        return;
    for (int index = 1; index < REQUEST_TEXTS; index++)
        one.texts[index] = one.texts[index - 1] + strlen(one.texts[index - 1]) + 1;
    selector.ids = &id;
    selector.n_ids = 1;
    one.updater.leaves_hits = true;
    const bool granted = self->rules->takes_requests ? KINDS[asked->kind].grant(&one)
                                                     : message_needs_rules(&refusal, NULL, KINDS[asked->kind].name,
                                                                           FIRST_RULES, self->rules->version);
    if (!granted) {
        mu_fail(&refusal, refusal.code, "an extension's %s: %s", KINDS[asked->kind].name, refusal.message);
        events_add(
            self->events,
            &(event){.type = PB__EVENT__TYPE__INPUT_REJECTED, .agent = id, .team = team, .detail = refusal.message});
    }
    arena_clear(&scratch);
}

/* Those that come of applying these wait for the next call. */
void requests_apply(world *self)
{
    requests *pending = &self->requests;
    const uint32_t count = pending->waiting.count;
    const uint32_t revision = self->terrain->revision;

    if (count == 0)
        return;
    for (uint32_t index = 0; index < count && memory_yield(&self->memory); index++)
        grant(self, pending->waiting.items[index]);
    LIST_REMOVE(&pending->waiting, 0, count);
    if (self->terrain->revision != revision && !memory_failed(&self->memory))
        movement_evict(self->movement);
}

void requests_finish(world *self)
{
    requests *pending = &self->requests;

    if (!pending->in_use)
        return;
    for (int round = 0; pending->waiting.count > 0 && !world_is_broken(self); round++) {
        if (round == MU_MAX_OBSERVER_DEPTH) {
            mu_fail(&self->misuse, MU_FAILED_PRECONDITION,
                    "an extension is in a loop: its changes were still asking for changes after %d rounds", round);
            return;
        }
        requests_apply(self);
        combat_settle_late(self->combat);
        mu_ecs_flush(self->ecs);
    }
    if (world_is_broken(self))
        return;
    squads_deal_slots(self->squads);
    self->combat->queue.requested.count = 0;
    table_clear(&pending->impacts);
    arena_clear(&pending->memory);
    pending->in_use = false;
}

void requests_destroy(world *self)
{
    if (self->combat != NULL)
        LIST_FREE(&self->memory, &self->combat->queue.requested);
    LIST_FREE(&self->memory, &self->requests.waiting);
    table_free(&self->memory, &self->requests.impacts);
    arena_clear(&self->requests.memory);
}

static void add_to_waiting(void *context, const void *data)
{
    world *self = context;
    requests *pending = &self->requests;

    if (!pending->in_use)
        pending->memory = memory_arena(&self->memory);
    pending->in_use = true;

    const change_request *copy = arena_copy(&pending->memory, data, ((const change_request *)data)->size);
    if (copy != NULL)
        LIST_PUSH(&self->memory, &pending->waiting, copy);
}

/* ---- Asking, from any thread ---- */

/* NULL for an entity system of the host's own. */
static world *world_of(mu_queue queue)
{
    world *self = (world *)mu_engine_of(queue.ecs);

    if (self == NULL)
        ecs_misuse(queue.ecs, "only a world's entity system has agents to change");
    return self;
}

#define TEXTS(...) ((const char *const[REQUEST_TEXTS]){__VA_ARGS__})

static void ask(mu_queue queue, change_request *asked, const char *const texts[REQUEST_TEXTS])
{
    world *self = world_of(queue);
    char *end = asked->texts;

    for (int index = 0; index < REQUEST_TEXTS; index++) {
        const size_t length = texts[index] != NULL ? strnlen(texts[index], TEXT_ROOM - 1) : 0;

        if (length > 0)
            memcpy(end, texts[index], length);
        end[length] = '\0';
        end += length + 1;
    }
    asked->size = (uint32_t)(end - (char *)asked);
    if (self != NULL)
        mu_queue_call(queue, add_to_waiting, self, asked, asked->size);
}

void mu_queue_steer(mu_queue queue, uint32_t agent, mu_vector velocity, float seconds)
{
    const world *self = world_of(queue);

    if (self == NULL)
        return;
    if (!self->rules->takes_requests || !isfinite(velocity.x) || !isfinite(velocity.y) || isnan(seconds)) {
        ask(queue, &(change_request){REQUEST_STEER, .agent = agent}, TEXTS(NULL));
        return;
    }

    const float shrink = AGENT_MAX_SPEED / max_float(max_float(fabsf(velocity.x), fabsf(velocity.y)), AGENT_MAX_SPEED);
    const steering_wish wanted = {
        .velocity = {clamp_float(velocity.x * shrink, -AGENT_MAX_SPEED, AGENT_MAX_SPEED),
                     clamp_float(velocity.y * shrink, -AGENT_MAX_SPEED, AGENT_MAX_SPEED)},
        .ticks = clock_ticks(&self->timeline.clock, clamp_float(seconds, 0, MAX_STEERING_SECONDS))};
    mu_queue_add(queue, self->agents->family, agent, &STEERING, &wanted);
}

void mu_queue_teleport(mu_queue queue, uint32_t agent, mu_vector location)
{
    ask(queue, &(change_request){REQUEST_TELEPORT, .agent = agent, .vector = location}, TEXTS(NULL));
}

void mu_queue_spawn(mu_queue queue, const mu_spawn *spawn)
{
    ask(queue, &(change_request){REQUEST_SPAWN, .spawn = *spawn}, TEXTS(spawn->template_id, spawn->squad, spawn->tag));
}

void mu_queue_despawn(mu_queue queue, uint32_t agent)
{
    ask(queue, &(change_request){REQUEST_DESPAWN, .agent = agent}, TEXTS(NULL));
}

void mu_queue_order(mu_queue queue, const mu_order *order)
{
    ask(queue, &(change_request){REQUEST_ORDER, .agent = order->agent, .order = *order}, TEXTS(order->command));
}

void mu_queue_tag(mu_queue queue, uint32_t agent, const char *tag)
{
    ask(queue, &(change_request){REQUEST_TAG, .agent = agent}, TEXTS(tag));
}

void mu_queue_untag(mu_queue queue, uint32_t agent, const char *tag)
{
    ask(queue, &(change_request){REQUEST_TAG, .agent = agent}, TEXTS(NULL, tag));
}

void mu_queue_impact(mu_queue queue, const mu_impact *impact)
{
    ask(queue, &(change_request){REQUEST_IMPACT, .agent = impact->victim, .impact = *impact},
        TEXTS(impact->type, impact->add_buff, impact->remove_buff, impact->attribute));
}

void requests_queue_damage(mu_queue queue, uint32_t victim, float amount, const char *type, uint32_t source)
{
    ask(queue, &(change_request){REQUEST_DAMAGE, .agent = victim, .impact = {.source = source, .damage = amount}},
        TEXTS(type));
}
