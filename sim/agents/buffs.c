#include "sim/agents/buffs.h"

#include "proto/support/page.h"
#include "sim/agents/references.h"

/* ---- Stats ---- */

static const float GREATEST[STAT_COUNT] = {
    [PB__MODIFIER__STAT__SPEED] = AGENT_MAX_SPEED,
    [PB__MODIFIER__STAT__DAMAGE] = 1e9F,
    [PB__MODIFIER__STAT__RANGE] = 1000,
    [PB__MODIFIER__STAT__COOLDOWN] = 3600,
    [PB__MODIFIER__STAT__ARMOR] = 1e9F,
    [PB__MODIFIER__STAT__ACCURACY] = 1,
    [PB__MODIFIER__STAT__SIGHT] = 1000,
    [PB__MODIFIER__STAT__MAX_HEALTH] = 1e12F,
};

static buff_set *set_of(const agent_store *agents, mu_view agent)
{
    return mu_get(agents->family, agent.id, &BUFFS);
}

static const buff_kind *kind_of(const agent_store *agents, const buff_stack *stack)
{
    return buff_table_kind(&agents->buffs, stack->buff);
}

stat_change buffs_change(const agent_store *agents, mu_view agent, Pb__Modifier__Stat stat)
{
    const buff_set *held = set_of(agents, agent);
    stat_change all = {.multiply = 1};

    for (uint32_t index = 0; held != NULL && index < held->stacks.count; index++) {
        const buff_stack *stack = &held->stacks.items[index];
        const buff_kind *kind = kind_of(agents, stack);
        const stat_change *change = &kind->changes[stat];

        if (!(kind->stats >> stat & 1))
            continue;
        all.add += change->add;
        all.multiply *= stack->buff == BUFF_SLOW ? 1 - stack->strength : change->multiply;
        all.multiply = clamp_float(all.multiply, 0, STAT_MAX_FACTOR);
    }
    return all;
}

float buffs_modify(const agent_store *agents, mu_view agent, Pb__Modifier__Stat stat, float base)
{
    stat_change all = buffs_change(agents, agent, stat);

    return min_float(max_float(base + all.add, 0) * all.multiply, GREATEST[stat]);
}

uint32_t buffs_stacks(const buff_set *held, uint16_t buff)
{
    uint32_t count = 0;

    for (uint32_t index = 0; held != NULL && index < held->stacks.count; index++)
        count += held->stacks.items[index].buff == buff;
    return count;
}

/* ---- What follows from an agent's stacks ---- */

static void refresh_speed(const agent_store *agents, mu_view agent, const buff_set *held)
{
    mobility *mobility = ecs_view_get(agent, agents->columns.mobility);
    float speed = buffs_modify(agents, agent, PB__MODIFIER__STAT__SPEED, held->speed);

    if (mobility == NULL)
        return;
    mobility->speed = max_float(speed, held->speed);
    mobility->pace = speed < held->speed ? speed / held->speed : 1;
}

static void refresh_health(const agent_store *agents, mu_view agent, const buff_set *held)
{
    health *life = agents_health(agents, agent);
    float max =
        max_float(buffs_modify(agents, agent, PB__MODIFIER__STAT__MAX_HEALTH, held->max_health), AGENT_MIN_HEALTH);

    if (life == NULL || max == life->max)
        return;
    life->points = clamp_float((float)((double)life->points / life->max * max), AGENT_MIN_HEALTH, max);
    life->max = max;
}

static void refresh_tags(agent_store *agents, mu_view agent, const buff_set *held)
{
    identity *who = ecs_view_get(agent, agents->columns.identity);
    tag_draft draft;

    tag_sets_draft(&agents->tag_sets, who->tag_set, (tag_list){0}, (tag_list){0}, &draft);

    const uint32_t own = draft.count;
    for (uint32_t index = 0; index < held->stacks.count; index++) {
        const Pb__Buff *definition = kind_of(agents, &held->stacks.items[index])->definition;

        if (definition != NULL)
            tag_draft_add(&draft, TAG_LIST(definition, tags));
    }
    who->buffed_tag_set =
        draft.count > own ? tag_sets_intern_if_room(&agents->tag_sets, &draft, agents->clock->tick) : 0;
}

static void refresh_stats(const agent_store *agents, mu_view agent, const buff_set *held)
{
    identity *who = ecs_view_get(agent, agents->columns.identity);
    uint8_t *status = ecs_view_get(agent, agents->columns.status);
    identity former = *who;

    who->buffed_stats = 0;
    *status &= STATE_SLEEPING;
    for (uint32_t index = 0; index < held->stacks.count; index++) {
        who->buffed_stats |= kind_of(agents, &held->stacks.items[index])->stats;
        *status |= kind_of(agents, &held->stacks.items[index])->states;
    }
    former.buffed_stats |= who->buffed_stats;
    if (buffs_affect(former, PB__MODIFIER__STAT__SPEED))
        refresh_speed(agents, agent, held);
    if (buffs_affect(former, PB__MODIFIER__STAT__MAX_HEALTH))
        refresh_health(agents, agent, held);
}

void buffs_refresh(const buff_edit *edit)
{
    buff_set *held = set_of(edit->agents, edit->agent);

    if (held == NULL)
        return;
    held->due_tick = BUFF_NEVER;
    for (const buff_stack *stack = held->stacks.items; stack != NULL && stack < held->stacks.items + held->stacks.count;
         stack++)
        held->due_tick = min_u32(held->due_tick, min_u32(stack->end_tick, stack->next_tick));
    if (edit->changed)
        refresh_stats(edit->agents, edit->agent, held);
    if (edit->retags)
        refresh_tags(edit->agents, edit->agent, held);
    if (held->stacks.count == 0)
        mu_remove(edit->agents->family, edit->agent.id, &BUFFS);
}

void buffs_retag(agent_store *agents, mu_ids ids)
{
    for (uint32_t index = 0; index < ids.count && mu_sparse_count(agents->family, &BUFFS) > 0; index++)
        buffs_refresh(&(buff_edit){agents, NULL, agents_view(agents, ids.items[index]), .retags = true});
}

/* ---- Changing the stacks ---- */

/* The first stack of a buff has come, or the last has gone. */
static void announce(buff_edit *edit, Pb__Event__Type type, const buff_stack *stack)
{
    const Pb__Buff *definition = kind_of(edit->agents, stack)->definition;

    if (definition == NULL)
        return;
    edit->retags |= definition->n_tags > 0;
    if (!definition->silent)
        events_add(edit->events, &(event){.type = type,
                                          .agent = edit->agent.id,
                                          .other = type == PB__EVENT__TYPE__BUFF_ADDED ? stack->source : 0,
                                          .team = agents_team(edit->agents, edit->agent),
                                          .detail = definition->id});
}

static buff_set *open_set(const agent_store *agents, mu_view agent)
{
    buff_set *held = set_of(agents, agent);

    if (held != NULL)
        return held;

    const mobility *mobility = ecs_view_get(agent, agents->columns.mobility);
    const health *life = agents_health(agents, agent);
    return mu_add(
        agents->family, agent.id, &BUFFS,
        &(buff_set){.speed = mobility != NULL ? mobility->speed : 0, .max_health = life != NULL ? life->max : 0});
}

static bool is_weaker(const buff_stack *a, const buff_stack *b)
{
    return a->strength < b->strength || (a->strength == b->strength && a->end_tick < b->end_tick);
}

void buffs_add(buff_edit *edit, buff_stack added)
{
    buff_set *held = open_set(edit->agents, edit->agent);
    buff_stack *weakest = NULL;
    uint32_t count = 0;

    if (held == NULL)
        return;
    for (uint32_t place = 0; place < held->stacks.count; place++) {
        buff_stack *stack = &held->stacks.items[place];

        if (stack->buff != added.buff)
            continue;
        count++;
        if (weakest == NULL || is_weaker(stack, weakest))
            weakest = stack;
    }
    if (count < kind_of(edit->agents, &added)->max_stacks && held->stacks.count < AGENT_MAX_STACKS) {
        edit->changed |= LIST_PUSH(edit->agents->memory, &held->stacks, added);
        if (count == 0)
            announce(edit, PB__EVENT__TYPE__BUFF_ADDED, &added);
    } else if (weakest != NULL && !is_weaker(&added, weakest)) {
        /* It keeps the beat of the stack that it replaces, or a stream of them would put its impact off for ever. */
        added.next_tick = min_u32(added.next_tick, weakest->next_tick);
        edit->changed |= added.strength != weakest->strength;
        *weakest = added;
    }
}

static void remove_stack(buff_edit *edit, buff_set *held, uint32_t index)
{
    const buff_stack gone = held->stacks.items[index];

    LIST_REMOVE(&held->stacks, index, 1);
    edit->changed = true;
    if (buffs_stacks(held, gone.buff) == 0)
        announce(edit, PB__EVENT__TYPE__BUFF_ENDED, &gone);
}

/* Removes the oldest stacks of a buff until no more than `kept` are left. */
static void trim(buff_edit *edit, uint16_t buff, uint32_t kept)
{
    buff_set *held = set_of(edit->agents, edit->agent);

    for (uint32_t index = held != NULL ? held->stacks.count : 0; index-- > 0;) {
        if (held->stacks.items[index].buff != buff)
            continue;
        if (kept > 0)
            kept--;
        else
            remove_stack(edit, held, index);
    }
}

void buffs_remove(buff_edit *edit, uint16_t buff)
{
    trim(edit, buff, 0);
}

void buffs_expire(buff_edit *edit, uint32_t tick)
{
    buff_set *held = set_of(edit->agents, edit->agent);

    for (uint32_t index = held != NULL ? held->stacks.count : 0; index-- > 0;)
        if (held->stacks.items[index].end_tick <= tick)
            remove_stack(edit, held, index);
}

/* ---- Inputs and reads ---- */

static void keep_new_beat(const agent_store *agents, buff_set *held, uint16_t buff)
{
    const uint32_t every = buff_table_kind(&agents->buffs, buff)->every_ticks;

    for (uint32_t place = 0; place < held->stacks.count; place++) {
        buff_stack *stack = &held->stacks.items[place];

        if (stack->buff != buff)
            continue;
        stack->every_ticks = every;
        stack->next_tick = every > 0 ? min_u32(stack->next_tick, agents->clock->tick + every) : BUFF_NEVER;
    }
}

static void revise_holders(agent_store *agents, events *log, uint16_t buff, uint32_t most_stacks)
{
    for (uint32_t id = 0; (id = mu_sparse_after(agents->family, &BUFFS, id)) != 0;) {
        buff_edit edit = {agents, log, agents_view(agents, id), .changed = true, .retags = true};
        buff_set *held = set_of(agents, edit.agent);

        if (!memory_yield(agents->memory))
            return;
        if (buffs_stacks(held, buff) == 0)
            continue;
        trim(&edit, buff, most_stacks);
        keep_new_beat(agents, held, buff);
        buffs_refresh(&edit);
    }
}

bool buffs_put(agent_store *agents, events *log, const Pb__Buff *definition, const mu_path *path, mu_error *error)
{
    if (!references_check_buff(agents, definition, path, error))
        return false;
    buff_table_store(&agents->buffs, definition);
    if (!memory_failed(agents->memory))
        revise_holders(agents, log, buff_table_find(&agents->buffs, definition->id), definition->max_stacks);
    return true;
}

bool buffs_delete(agent_store *agents, events *log, const char *id, mu_error *error)
{
    if (buffs_get(agents, id, error) == NULL || !references_check_buff_unused(agents, id, error))
        return false;

    uint16_t buff = buff_table_find(&agents->buffs, id);
    revise_holders(agents, log, buff, 0);
    buff_table_remove(&agents->buffs, buff);
    return true;
}

const Pb__Buff *buffs_get(const agent_store *agents, const char *id, mu_error *error)
{
    uint32_t index = definitions_require(buff_table_definitions(&agents->buffs), id, error);

    return index == DEFINITION_NONE ? NULL : agents->buffs.definitions.items[index];
}

void buffs_list(const agent_store *agents, const Pb__ListBuffsRequest *request, arena *arena,
                Pb__ListBuffsResponse *response)
{
    const Pb__Buff **all = ARENA_NEW(arena, const Pb__Buff *, agents->buffs.definitions.count);
    size_t count = 0;

    for (uint32_t index = 0; all != NULL && index < agents->buffs.definitions.count; index++)
        if (agents->buffs.definitions.items[index] != NULL)
            all[count++] = agents->buffs.definitions.items[index];
    PAGE_BY_ID(arena, all, count, request, response, buffs);
}

void buffs_describe_agent(const agent_store *agents, mu_view agent, arena *arena, Pb__Agent *described)
{
    const buff_set *held = set_of(agents, agent);

    if (held == NULL)
        return;
    described->buffs = ARENA_NEW(arena, char *, held->stacks.count);
    described->buff_stacks = PB_NEW_LIST(arena, Agent__BuffStacksEntry, held->stacks.count);
    for (uint32_t index = 0; index < held->stacks.count && !arena->failed; index++) {
        const buff_stack *stack = &held->stacks.items[index];
        const buff_set earlier = {.stacks = {held->stacks.items, index}};

        if (kind_of(agents, stack)->id == NULL || buffs_stacks(&earlier, stack->buff) > 0)
            continue;

        Pb__Agent__BuffStacksEntry *entry = described->buff_stacks[described->n_buff_stacks++];
        entry->key = described->buffs[described->n_buffs++] = arena_text(arena, kind_of(agents, stack)->id);
        entry->value = buffs_stacks(held, stack->buff);
    }
}

static void name_buff(const agent_store *agents, arena *arena, Pb__Inspection__Field *field)
{
    static const char *const MARKS[MARK_COUNT] = {
        [MARK_FIRE] = "attack.type.fire", [MARK_ICE] = "attack.type.ice", [MARK_POISON] = "attack.type.poison"};
    const uint16_t buff = (uint16_t)field->numbers[0];
    const char *id = kind_of(agents, &(buff_stack){.buff = buff})->id;

    field->texts = ARENA_NEW(arena, char *, 1);
    if (field->texts == NULL)
        return;
    field->texts[field->n_texts++] = arena_text(arena, id != NULL ? id : MARKS[buff - BUFF_MARK]);
    field->n_numbers = 0;
}

void buffs_name_inspected(const agent_store *agents, arena *arena, Pb__Inspection *inspection)
{
    for (size_t index = 0; index < inspection->n_elements && !arena->failed; index++) {
        const Pb__Inspection__Element *element = inspection->elements[index];

        if (strcmp(element->name, BUFFS.name) != 0)
            continue;
        for (size_t field = 0; field < element->n_fields; field++)
            if (strstr(element->fields[field]->name, "].buff") != NULL)
                name_buff(agents, arena, element->fields[field]);
    }
}

/* ---- Restoring ---- */

static void convert_afflictions(buff_edit *edit, const afflictions *suffered)
{
    for (const slow *one = suffered->slows.items; one != NULL && one < suffered->slows.items + suffered->slows.count;
         one++)
        buffs_add(edit, (buff_stack){.buff = BUFF_SLOW,
                                     .strength = one->strength,
                                     .end_tick = one->end_tick,
                                     .next_tick = BUFF_NEVER});
    for (uint32_t index = 0; index < suffered->ailments.count; index++) {
        const ailment *one = &suffered->ailments.items[index];

        /* An ailment's ticks are those in which a part lands, and a stack's those at which it shows. */
        buffs_add(edit,
                  (buff_stack){.buff = BUFF_OVER_TIME,
                               .strength = one->damage,
                               .source = one->source,
                               .end_tick = one->next_tick + 1 + (max_u32(one->parts, 1) - 1) * one->interval_ticks,
                               .next_tick = one->next_tick + 1,
                               .every_ticks = one->interval_ticks,
                               .team = one->team,
                               .credited = true});
    }
    for (mark each = 0; each < MARK_COUNT; each++)
        if (suffered->mark_end_ticks[each] > edit->agents->clock->tick)
            buffs_add(edit, (buff_stack){.buff = (uint16_t)(BUFF_MARK + each),
                                         .end_tick = suffered->mark_end_ticks[each],
                                         .next_tick = BUFF_NEVER});
}

static bool is_known(const buff_table *buffs, uint16_t buff)
{
    return buff < BUFF_FIRST_DEFINED + buffs->kinds.count && buff_table_kind(buffs, buff)->max_stacks > 0;
}

bool buffs_restore(agent_store *agents, mu_error *error)
{
    for (uint32_t id = 0; (id = mu_sparse_after(agents->family, &BUFFS, id)) != 0;) {
        const buff_set *held = set_of(agents, agents_view(agents, id));

        for (uint32_t index = 0; index < held->stacks.count; index++)
            if (!is_known(&agents->buffs, held->stacks.items[index].buff))
                return mu_fail(error, MU_INVALID_ARGUMENT, "agent %u holds a buff that is not defined", id);
    }
    for (uint32_t id = 0; (id = mu_sparse_after(agents->family, &AFFLICTIONS, id)) != 0;) {
        buff_edit edit = {agents, NULL, agents_view(agents, id)};

        convert_afflictions(&edit, mu_get(agents->family, id, &AFFLICTIONS));
        buffs_refresh(&edit);
        mu_remove(agents->family, id, &AFFLICTIONS);
    }
    return true;
}
