#include "sim/agents/commands.h"

#include <stdlib.h>

#include "proto/support/text.h"
#include "sim/agents/agents.h"
#include "sim/agents/custom.h"

enum {
    BUILT_IN_COMMANDS = ACTION_COUNT - 1
};

static bool accepts_any(target_facts target)
{
    (void)target;
    return true;
}

static bool accepts_agent(target_facts target)
{
    return target.other_agent;
}

static bool accepts_foe(target_facts target)
{
    return target.other_agent && target.has_health && target.attitude == PB__ATTITUDE__HOSTILE;
}

static bool accepts_patient(target_facts target)
{
    return target.other_agent && target.wounded && target.attitude == PB__ATTITUDE__FRIENDLY;
}

#define ACTION(name) [PB__COMMAND__ACTION__##name]

const action_rules ACTIONS[ACTION_COUNT] = {
    ACTION(ATTACK) = {"attack", "Intent.Attack", TRAIT_ATTACK, .needs_agent = true, .accepts = accepts_foe},
    ACTION(HEAL) = {"heal", "Intent.Heal", TRAIT_HEAL, .needs_agent = true, .accepts = accepts_patient},
    ACTION(FOLLOW) = {"follow", "Intent.Follow", TRAIT_MOVEMENT, .needs_agent = true, .accepts = accepts_agent},
    ACTION(MOVE) = {"move", "Intent.Move", TRAIT_MOVEMENT, .accepts = accepts_any},
    ACTION(ATTACK_MOVE) = {"attackMove", "Intent.AttackMove", TRAIT_MOVEMENT, .accepts = accepts_any},
    ACTION(HOLD) = {"hold", "Intent.Hold", TRAIT_MOVEMENT, .accepts = accepts_any},
    ACTION(REGROUP) = {"regroup", "Intent.Regroup", TRAIT_MOVEMENT, .needs_squad = true, .targetless = true,
                       .accepts = accepts_any},
    ACTION(STOP) = {"stop", "Intent.Stop", 0, .targetless = true, .accepts = accepts_any},
};

/* ---- Look-ups ---- */

uint16_t commands_find(const command_table *commands, const char *id)
{
    for (uint32_t index = 0; index < commands->definitions.count; index++)
        if (commands->definitions.items[index] != NULL && strcmp(commands->definitions.items[index]->id, id) == 0)
            return (uint16_t)index;
    return COMMAND_NONE;
}

static bool refuse_unknown(const command_table *commands, mu_code code, const char *id, const mu_path *path,
                           const char *field, mu_error *error)
{
    suggestion near = {.typed = id};

    for (uint32_t index = 0; index < commands->definitions.count; index++)
        if (commands->definitions.items[index] != NULL)
            suggestion_offer(&near, commands->definitions.items[index]->id);
    if (near.best != NULL)
        return mu_refuse(error, code, path, field, "there is no command \"%s\"; did you mean \"%s\"?", id, near.best);
    return mu_refuse(error, code, path, field,
                     "there is no command \"%s\"; define it first, or use a built-in one such as \"move\"", id);
}

bool commands_resolve(const command_table *commands, const char *id, const mu_path *path, const char *field,
                      uint16_t *command, mu_error *error)
{
    *command = commands_find(commands, id);
    return *command != COMMAND_NONE || refuse_unknown(commands, MU_INVALID_ARGUMENT, id, path, field, error);
}

command_choice commands_choose(const command_table *commands, uint16_t command, uint16_t variant)
{
    const Pb__Command *definition = command < commands->definitions.count ? commands->definitions.items[command] : NULL;

    if (definition == NULL || variant > definition->n_variants)
        return (command_choice){.score = PB_DEFAULT(Score), .command = COMMAND_NONE};

    const Pb__Command__Variant *over = variant > 0 ? definition->variants[variant - 1] : PB_DEFAULT(Command__Variant);
    return (command_choice){
        .definition = definition,
        .rules = &ACTIONS[definition->action],
        .score = over->score != NULL ? over->score : PB_OR_DEFAULT(definition->score, Score),
        .max_range = PB_HAS(over, max_range) ? over->max_range : definition->max_range,
        .command = command,
        .variant = variant,
    };
}

command_choice commands_for_intent(const command_table *commands, const template_version *version, const char *intent,
                                   const char *source_tag)
{
    for (size_t index = 0; index < version->definition->n_intents; index++) {
        const Pb__IntentMapping *mapping = version->definition->intents[index];

        if (tag_equals(mapping->intent, intent) &&
            (text_is_empty(mapping->source_tag) ||
             (!text_is_empty(source_tag) && tag_satisfies(source_tag, mapping->source_tag))))
            return commands_choose(commands, commands_find(commands, mapping->command), (uint16_t)mapping->variant);
    }
    for (uint32_t command = 0; command < BUILT_IN_COMMANDS; command++)
        if (tag_equals(ACTIONS[command + 1].intent, intent))
            return commands_choose(commands, (uint16_t)command, 0);
    return commands_choose(commands, COMMAND_NONE, 0);
}

bool commands_check_intents(const command_table *commands, const Pb__Template *definition, const mu_path *path,
                            mu_error *error)
{
    for (size_t index = 0; index < definition->n_intents; index++) {
        const Pb__IntentMapping *mapping = definition->intents[index];
        const mu_path *item = PATH_ITEM(path, "intents", index);
        uint16_t command = COMMAND_NONE;

        if (!commands_resolve(commands, mapping->command, item, "command", &command, error))
            return false;
        size_t variants = commands->definitions.items[command]->n_variants;
        if (mapping->variant > variants)
            return mu_invalid(error, item, "variant", "must be at most %zu, the number of variants that \"%s\" has",
                              variants, mapping->command);
    }
    return true;
}

/* ---- Inputs and reads ---- */

/* A template that names this command with this variant or a later one. */
static const Pb__Template *template_naming(const agents *self, const char *id, size_t variant)
{
    for (uint32_t index = 0; index < self->templates.definitions.count; index++) {
        const Pb__Template *definition = self->templates.definitions.items[index];

        for (size_t item = 0; item < definition->n_intents; item++)
            if (definition->intents[item]->variant >= variant && strcmp(definition->intents[item]->command, id) == 0)
                return definition;
    }
    return NULL;
}

static bool check(const agents *self, const Pb__Command *definition, const mu_path *path, mu_error *error)
{
    if (text_is_empty(definition->id))
        return mu_invalid(error, path, "id", "is required, for example \"snipe\"");
    return custom_check_action(self, definition, path, error) &&
           tags_check(definition->obey, PATH_FIELD(path, "obey"), error) &&
           tags_check(definition->target, PATH_FIELD(path, "target"), error);
}

static uint32_t slot_for(const command_table *commands, const char *id)
{
    uint32_t slot = commands_find(commands, id);

    if (slot != COMMAND_NONE)
        return slot;
    for (slot = 0; slot < commands->definitions.count && commands->definitions.items[slot] != NULL;)
        slot++;
    return slot;
}

static void store(agents *self, uint32_t slot, const Pb__Command *definition)
{
    command_table *commands = &self->commands;

    if (slot >= commands->definitions.count && !LIST_RESIZE(self->memory, &commands->definitions, slot + 1))
        return;
    Pb__Command *copy = memory_message(self->memory, definition);
    if (copy == NULL)
        return;
    mu_free(self->memory, commands->definitions.items[slot]);
    commands->definitions.items[slot] = copy;
}

bool commands_put(agents *self, const Pb__Command *definition, const mu_path *path, mu_error *error)
{
    if (!check(self, definition, path, error))
        return false;

    uint32_t slot = slot_for(&self->commands, definition->id);
    const Pb__Template *user = template_naming(self, definition->id, definition->n_variants + 1);
    if (slot >= COMMANDS_MAX)
        return mu_refuse(error, MU_RESOURCE_EXHAUSTED, path, "id", "a world may have at most %d commands; delete one",
                         COMMANDS_MAX);
    if (user != NULL)
        return mu_refuse(error, MU_FAILED_PRECONDITION, path, "variants",
                         "template \"%s\" names a variant that this would drop; change the template first", user->id);
    store(self, slot, definition);
    return true;
}

const Pb__Command *commands_get(const agents *self, const char *id, mu_error *error)
{
    uint16_t command = commands_find(&self->commands, id);

    if (command != COMMAND_NONE)
        return self->commands.definitions.items[command];
    refuse_unknown(&self->commands, MU_NOT_FOUND, id, NULL, NULL, error);
    return NULL;
}

static uint32_t agent_with(const agents *self, uint16_t command)
{
    for (uint32_t id = 0; (id = mu_family_after(self->family, id)) != 0;) {
        const task *current = agents_task(self, agents_view(self, id));
        const order_queue *queue = current->source == TASK_ORDERED ? mu_get(self->family, id, &ORDER_QUEUE) : NULL;

        if (current->source != TASK_NONE && current->command == command)
            return id;
        for (uint32_t index = 0; queue != NULL && index < queue->waiting.count; index++)
            if (queue->waiting.items[index].command == command)
                return id;
    }
    return 0;
}

bool commands_delete(agents *self, const char *id, mu_error *error)
{
    if (commands_get(self, id, error) == NULL)
        return false;

    uint16_t command = commands_find(&self->commands, id);
    if (command < BUILT_IN_COMMANDS)
        return mu_fail(error, MU_FAILED_PRECONDITION, "command \"%s\" is built in; it can only be redefined", id);

    const Pb__Template *user = template_naming(self, id, 0);
    if (user != NULL)
        return mu_fail(error, MU_FAILED_PRECONDITION, "template \"%s\" names command \"%s\"; change the template first",
                       user->id, id);

    uint32_t agent = agent_with(self, command);
    if (agent != 0)
        return mu_fail(error, MU_FAILED_PRECONDITION, "agent %u has command \"%s\"; stop it first", agent, id);
    if (self->listener.uses_command != NULL && self->listener.uses_command(self->listener.context, command))
        return mu_fail(error, MU_FAILED_PRECONDITION, "a session lists command \"%s\"; replan or stop it first", id);
    mu_free(self->memory, self->commands.definitions.items[command]);
    self->commands.definitions.items[command] = NULL;
    return true;
}

static int compare_ids(const void *a, const void *b)
{
    return strcmp((*(const Pb__Command *const *)a)->id, (*(const Pb__Command *const *)b)->id);
}

Pb__Command **commands_list(const agents *self, arena *arena, size_t *count)
{
    Pb__Command **list = ARENA_NEW(arena, Pb__Command *, self->commands.definitions.count);

    *count = 0;
    for (uint32_t index = 0; list != NULL && index < self->commands.definitions.count; index++) {
        list[*count] = PB_CLONE(arena, Command, self->commands.definitions.items[index]);
        *count += list[*count] != NULL;
    }
    if (list != NULL)
        qsort(list, *count, sizeof list[0], compare_ids);
    return list;
}

/* ---- The resource ---- */

static bool restore(void *data, mu_error *error)
{
    const command_table *commands = data;

    for (uint32_t index = 0; index < commands->definitions.count; index++) {
        const Pb__Command *definition = commands->definitions.items[index];
        const mu_path *path = PATH_ITEM(NULL, "commands.definitions", index);

        if (definition != NULL &&
            !(message_check(definition, path, error) && check(commands->owner, definition, path, error)))
            return false;
    }
    for (uint32_t command = 0; command < BUILT_IN_COMMANDS; command++)
        if (commands_find(commands, ACTIONS[command + 1].command) != command)
            return mu_invalid(error, NULL, "commands.definitions", "lacks \"%s\"", ACTIONS[command + 1].command);
    return true;
}

static const mu_resource COMMANDS = {
    .name = "commands",
    .layout = MU_LAYOUT(command_table, MU_MESSAGE_LIST(command_table, definitions, &pb__command__descriptor,
                                                       .max_count = COMMANDS_MAX)),
    .restore = restore,
};

void commands_create(agents *self)
{
    for (uint32_t action = 1; action < ACTION_COUNT; action++) {
        Pb__Command built_in = *PB_DEFAULT(Command);

        built_in.id = (char *)ACTIONS[action].command;
        built_in.action = (Pb__Command__Action)action;
        store(self, action - 1, &built_in);
    }
    self->commands.owner = self;
    mu_ecs_add_resource(self->ecs, &COMMANDS, &self->commands);
}

void commands_destroy(agents *self)
{
    mu_value_release(self->memory, &COMMANDS.layout, &self->commands);
}
