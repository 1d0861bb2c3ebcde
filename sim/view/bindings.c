/* The life of a binding: getting an agent, keeping it across restores, and letting it go. */
#include <xxhash.h>

#include "proto/support/text.h"
#include "sim/view/binding.h"
#include "sim/view/transforms.h"
#include "sim/world/parts.h"

static bool submit(const mu_binding *self, const Pb__Input *input, mu_error *error)
{
    return self->set->submit(self->set->context, input, error);
}

static Pb__Selector select_one(uint32_t *agent)
{
    Pb__Selector selector = PB__SELECTOR__INIT;
    selector.ids = agent;
    selector.n_ids = 1;
    return selector;
}

bool binding_update(const mu_binding *self, uint32_t agent, Pb__Update *update, mu_error *error)
{
    Pb__Selector selector = select_one(&agent);
    Pb__Update whole = *update;
    Pb__Input input = PB__INPUT__INIT;
    whole.agents = &selector;
    input.change_case = PB__INPUT__CHANGE_UPDATE;
    input.update = &whole;
    return submit(self, &input, error);
}

/* ---- Finding a binding ---- */

static uint64_t hash_of(const char *text)
{
    return XXH3_64bits(text, strlen(text));
}

static mu_binding *look_up(const binding_set *set, const table *index, uint64_t key)
{
    uint32_t at = table_get(index, key);
    return at != TABLE_ABSENT ? set->all.items[at] : NULL;
}

mu_binding *binding_set_holder(const binding_set *set, uint32_t agent)
{
    return look_up(set, &set->by_agent, agent);
}

mu_binding *binding_set_find_agent(const binding_set *set, uint32_t agent)
{
    mu_binding *holder = binding_set_holder(set, agent);
    return holder != NULL && !holder->ended ? holder : NULL;
}

mu_binding *binding_set_find_player(const binding_set *set, const char *player)
{
    return text_is_empty(player) ? NULL : look_up(set, &set->by_player, hash_of(player));
}

/* Room for it was made with the binding. */
static void set_agent(mu_binding *self, uint32_t agent)
{
    binding_set *set = self->set;
    if (binding_set_holder(set, self->agent) == self)
        table_remove(&set->by_agent, self->agent);
    self->agent = agent;
    if (agent != 0)
        table_put(&set->memory, &set->by_agent, agent, self->index);
}

static void add_to_indexes(mu_binding *self)
{
    binding_set *set = self->set;
    mu_binding *oldest = binding_set_find_player(set, self->def.player);

    table_put(&set->memory, &set->by_key, hash_of(self->def.key), self->index);
    self->newer = oldest != NULL ? oldest : self;
    self->older = oldest != NULL ? oldest->older : self;
    self->older->newer = self->newer->older = self;
    if (oldest == NULL && !text_is_empty(self->def.player))
        table_put(&set->memory, &set->by_player, hash_of(self->def.player), self->index);
    set->event_listeners += self->def.event != NULL;
    set->combat_listeners += self->def.combat != NULL;
    binding_set_listen(set);
}

static void remove_from_indexes(mu_binding *self)
{
    binding_set *set = self->set;

    table_remove(&set->by_key, hash_of(self->def.key));
    if (self->newer == self)
        table_remove(&set->by_player, hash_of(self->def.player));
    else if (binding_set_find_player(set, self->def.player) == self)
        table_put(&set->memory, &set->by_player, hash_of(self->def.player), self->newer->index);
    self->older->newer = self->newer;
    self->newer->older = self->older;
    set->event_listeners -= self->def.event != NULL;
    set->combat_listeners -= self->def.combat != NULL;
    binding_set_listen(set);
}

static void renumber(mu_binding *self, uint32_t index)
{
    binding_set *set = self->set;

    if (!self->ended)
        table_put(&set->memory, &set->by_key, hash_of(self->def.key), index);
    if (binding_set_find_player(set, self->def.player) == self)
        table_put(&set->memory, &set->by_player, hash_of(self->def.player), index);
    if (binding_set_holder(set, self->agent) == self)
        table_put(&set->memory, &set->by_agent, self->agent, index);
    set->all.items[index] = self;
    self->index = index;
}

/* Only once half of the places are empty, so that ending a binding costs the same however many there are. */
static void close_gaps(binding_set *set)
{
    uint32_t kept = 0;

    if (set->freed <= set->all.count / 2)
        return;
    for (uint32_t i = 0; i < set->all.count; i++) {
        if (set->all.items[i] != NULL)
            renumber(set->all.items[i], kept++);
    }
    set->all.count = kept;
    set->freed = 0;
}

/* ---- Getting an agent ---- */

static void look_for_agent(mu_binding *self)
{
    uint32_t agent = self->set->world == NULL ? 0 : binding_keys_find(&self->set->world->agents->keys, self->def.key);
    if (agent == 0)
        return;
    set_agent(self, agent);
    self->wants_spawn = self->searching = self->asked = self->announced = self->has_sent = self->heard_end = false;
    self->interpolator = (mu_interpolator){0};
}

static bool submit_spawn(mu_binding *self, mu_error *error)
{
    self->wants_spawn = false;
    self->searching = true;
    self->asked = self->spawned_here = binding_submit_spawn(self, error);
    return self->asked;
}

/* A follower that is still catching up may yet meet an agent with the key, so it does not spawn one. */
static bool pursue_agent(mu_binding *self, mu_error *error)
{
    if (self->wants_spawn || self->searching)
        look_for_agent(self);
    if (!self->wants_spawn || self->set->world == NULL || self->set->fast_forwarding ||
        text_is_empty(self->def.template_id))
        return true;
    if (!submit_spawn(self, error))
        return false;
    look_for_agent(self);
    return true;
}

static bool has_lost_agent(const mu_binding *self)
{
    return self->agent != 0 &&
           strcmp(binding_keys_name(&self->set->world->agents->keys, self->agent, &BINDING_KEY), self->def.key) != 0;
}

/* An input has taken its key from its living agent since the last sync, so that may be somebody else's by now. */
static bool has_lost_living_agent(const mu_binding *self)
{
    return has_lost_agent(self) && mu_alive(self->set->world->agents->family, self->agent);
}

static void forget_dead_agent(mu_binding *self)
{
    if (has_lost_agent(self))
        set_agent(self, 0);
}

bool mu_binding_spawn(mu_binding *binding, mu_error *error)
{
    forget_dead_agent(binding);
    if (binding->agent != 0 || binding->asked)
        return true;
    if (text_is_empty(binding->def.template_id))
        return mu_fail(error, MU_FAILED_PRECONDITION, "the binding \"%s\" has no template; set one first",
                       binding->def.key);
    binding->wants_spawn = true;
    return pursue_agent(binding, error);
}

bool mu_binding_take(mu_binding *binding, uint32_t agent, mu_error *error)
{
    mu_agent found;
    forget_dead_agent(binding);
    if (binding->agent == agent && agent != 0)
        return true;
    if (binding->agent != 0 || binding->asked)
        return mu_fail(error, MU_FAILED_PRECONDITION, "the binding \"%s\" has an agent already", binding->def.key);
    if (binding->set->world == NULL || !mu_engine_agent(world_engine(binding->set->world), agent, &found))
        return mu_fail(error, MU_NOT_FOUND, "no agent with the id %u is alive", agent);
    if (!text_is_empty(found.binding_key) && strcmp(found.binding_key, binding->def.key) != 0)
        return mu_fail(error, MU_ALREADY_EXISTS, "agent %u is bound to \"%s\"; let it go first", agent,
                       found.binding_key);
    Pb__Update update = PB__UPDATE__INIT;
    PB_SET(&update, binding_key, (char *)binding->def.key);
    if (!text_is_empty(binding->def.player))
        PB_SET(&update, player, (char *)binding->def.player);
    if (!binding_update(binding, agent, &update, error))
        return false;
    binding->wants_spawn = binding->spawned_here = false;
    binding->searching = binding->asked = true;
    look_for_agent(binding);
    return true;
}

uint32_t mu_binding_agent(const mu_binding *binding)
{
    return binding->agent;
}

void *mu_binding_context(const mu_binding *binding)
{
    return binding->def.context;
}

/* ---- Making and ending ---- */

static const char *own_text(binding_set *set, const char *text)
{
    return memory_text(&set->memory, text != NULL ? text : "");
}

bool mu_binding_set_template(mu_binding *binding, const char *template_id, mu_error *error)
{
    const char *copy = own_text(binding->set, template_id);
    if (copy == NULL)
        return error_out_of_memory(error);
    mu_free(&binding->set->memory, (char *)binding->def.template_id);
    binding->def.template_id = copy;
    return true;
}

void mu_binding_set_spawn(mu_binding *binding, const mu_spawn_options *options)
{
    binding->spawn = options != NULL ? *options : (mu_spawn_options){0};
}

static void free_binding(mu_binding *self)
{
    mu_memory *memory = &self->set->memory;
    mu_free(memory, (char *)self->def.key);
    mu_free(memory, (char *)self->def.player);
    mu_free(memory, (char *)self->def.template_id);
    mu_free(memory, self);
}

static bool check(const binding_set *set, const mu_binding_def *def, mu_error *error)
{
    if (text_is_empty(def->key) || strlen(def->key) > AGENT_MAX_NAME_BYTES)
        return mu_invalid(error, NULL, "key", "is required, and at most %d bytes long", AGENT_MAX_NAME_BYTES);
    if (def->actor == NULL && (def->component != NULL || def->location != MU_SYNC_NONE ||
                               def->rotation != MU_SYNC_NONE || def->scale != MU_SYNC_NONE))
        return mu_invalid(error, NULL, "actor", "is required with a component or a sync mode");
    if (look_up(set, &set->by_key, hash_of(def->key)) != NULL)
        return mu_refuse(error, MU_ALREADY_EXISTS, NULL, "key", "another binding has \"%s\"; choose one of its own",
                         def->key);
    return true;
}

static bool make_room(binding_set *set)
{
    const size_t count = (size_t)set->all.count - set->freed + 1;

    return LIST_RESERVE(&set->memory, &set->all, (size_t)set->all.count + 1) &&
           table_reserve(&set->memory, &set->by_key, count) && table_reserve(&set->memory, &set->by_agent, count) &&
           table_reserve(&set->memory, &set->by_player, (size_t)set->by_player.count + 1);
}

mu_binding *binding_set_add(binding_set *set, const mu_binding_def *def, mu_error *error)
{
    if (!check(set, def, error))
        return NULL;
    mu_binding *self = make_room(set) ? MEMORY_NEW(&set->memory, mu_binding, 1) : NULL;
    if (self == NULL) {
        error_out_of_memory(error);
        return NULL;
    }
    *self = (mu_binding){set, set->all.count, *def, .wants_spawn = !def->spawn_on_request, .searching = true};
    self->def.key = own_text(set, def->key);
    self->def.player = own_text(set, def->player);
    self->def.template_id = own_text(set, def->template_id);
    self->def.component = def->component != NULL ? def->component : def->actor;
    if (self->def.key == NULL || self->def.player == NULL || self->def.template_id == NULL) {
        free_binding(self);
        error_out_of_memory(error);
        return NULL;
    }
    mu_binding_set_spawn(self, def->spawn);
    set->all.items[set->all.count++] = self;
    add_to_indexes(self);
    return self;
}

static void let_go(mu_binding *self)
{
    Pb__Selector selector = select_one(&self->agent);
    Pb__Despawn despawn = PB__DESPAWN__INIT;
    Pb__Input input = PB__INPUT__INIT;
    Pb__Transform undriven = PB__TRANSFORM__INIT;
    Pb__Update update = PB__UPDATE__INIT;
    if (!self->def.keep_agent) {
        despawn.agents = &selector;
        input.change_case = PB__INPUT__CHANGE_DESPAWN;
        input.despawn = &despawn;
        submit(self, &input, NULL);
        return;
    }
    PB_SET(&undriven, driven, false);
    PB_SET(&update, binding_key, "");
    if (!text_is_empty(self->def.player))
        PB_SET(&update, player, "");
    update.transform = self->def.location == MU_COMPONENT_TO_ENTITY ? &undriven : NULL;
    binding_update(self, self->agent, &update, NULL);
}

/* One whose agent is still on its way from a server lingers, unseen, until it can let that agent go. */
static void finish_ending(mu_binding *self)
{
    binding_set *set = self->set;

    if (self->agent != 0 && !has_lost_living_agent(self))
        let_go(self);
    set_agent(self, 0);
    if (self->asked)
        return;
    set->all.items[self->index] = NULL;
    set->freed++;
    set->lingering--;
    free_binding(self);
}

void mu_binding_destroy(mu_binding *binding)
{
    if (binding == NULL)
        return;
    binding_set *set = binding->set;
    remove_from_indexes(binding);
    binding->ended = true;
    binding->wants_spawn = false;
    set->lingering++;
    if (set->syncing)
        return;
    finish_ending(binding);
    close_gaps(set);
}

void binding_set_release(binding_set *set)
{
    for (uint32_t i = 0; i < set->all.count; i++) {
        if (set->all.items[i] != NULL)
            free_binding(set->all.items[i]);
    }
    LIST_FREE(&set->memory, &set->all);
    LIST_FREE(&set->memory, &set->combat);
    table_free(&set->memory, &set->by_key);
    table_free(&set->memory, &set->by_player);
    table_free(&set->memory, &set->by_agent);
}

void binding_set_attach(binding_set *set, world *replacement)
{
    set->world = replacement;
    set->attachments++;
    set->last_event = replacement != NULL ? world_last_event_index(replacement) : 0;
    set->combat.count = 0;
    binding_set_listen(set);
    for (uint32_t i = 0; i < set->all.count; i++) {
        mu_binding *binding = set->all.items[i];
        if (binding == NULL)
            continue;
        binding->searching |= binding->agent != 0;
        binding->spawned_here &= binding->asked;
        set_agent(binding, 0);
    }
}

void binding_set_give_up(binding_set *set, const char *key)
{
    mu_binding *current = look_up(set, &set->by_key, hash_of(key));

    if (current != NULL)
        current->asked = current->spawned_here = false;
    for (uint32_t i = 0; set->lingering > 0 && i < set->all.count; i++) {
        mu_binding *binding = set->all.items[i];
        if (binding != NULL && strcmp(binding->def.key, key) == 0)
            binding->asked = binding->spawned_here = false;
    }
}

/* ---- Each frame ---- */

static bool sync_one(mu_binding *self, float seconds, mu_error *error)
{
    if (!pursue_agent(self, error))
        return false;
    self->was_lost = has_lost_agent(self);
    if (self->agent == 0 || self->ended)
        return true;
    if (!self->has_offset && self->def.actor != NULL)
        self->offset = transform_relative(self->def.actor, self->def.component);
    self->has_offset = true;
    bool synced = self->was_lost || binding_sync(self, seconds, error);
    bool is_news = !self->announced;
    self->announced = true;
    self->spawned_here = false;
    if (is_news && self->def.bound != NULL)
        self->def.bound(self->def.context, self, self->agent);
    return synced;
}

/* One that a callback of this sync has removed is kept until the next, which has its event. */
static void notice_loss(mu_binding *self)
{
    const uint32_t agent = self->agent;

    if (!has_lost_agent(self) || (!self->was_lost && self->def.event != NULL))
        return;
    if (!mu_alive(self->set->world->agents->family, agent))
        binding_tell_of_end(self);
    if (self->agent == agent)
        set_agent(self, 0);
}

bool binding_set_sync(binding_set *set, float seconds, mu_error *error)
{
    bool synced = true;
    if (set->world == NULL || set->syncing)
        return true;
    set->syncing = true;
    for (uint32_t i = 0; i < set->all.count; i++) {
        if (set->all.items[i] != NULL)
            synced &= sync_one(set->all.items[i], seconds, synced ? error : NULL);
    }
    binding_set_pass_on_events(set);
    for (uint32_t i = 0; i < set->all.count; i++) {
        if (set->all.items[i] != NULL)
            notice_loss(set->all.items[i]);
    }
    set->syncing = false;
    for (uint32_t i = 0; set->lingering > 0 && i < set->all.count; i++) {
        if (set->all.items[i] != NULL && set->all.items[i]->ended)
            finish_ending(set->all.items[i]);
    }
    close_gaps(set);
    return synced;
}
