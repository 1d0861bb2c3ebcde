#include "sim/lifecycle/summons.h"

#include "proto/support/text.h"

static void summon(const summons *self, const landing *where)
{
    const spawner *maker = self->spawner;
    const command_table *commands = &maker->agents->commands;
    Pb__Spawn spawn = *commands_ability(commands, where->command)->spawn;
    mu_error error = {0};

    spawn.team = where->team;
    if (text_is_empty(spawn.player) && mu_alive(maker->agents->family, where->caster))
        spawn.player = (char *)binding_keys_name(&maker->agents->keys, where->caster, &PLAYER);
    if (self->check(self->context, &spawn, &error) && spawner_spawn_near(maker, &spawn, where->place, &error))
        return;
    events_add(maker->events, &(event){.type = PB__EVENT__TYPE__SPAWN_FAILED,
                                       .team = where->team,
                                       .template = spawn.template_,
                                       .command = commands_name(commands, where->command),
                                       .position = where->place,
                                       .detail = error.message});
}

void summons_run(void *context)
{
    const summons *self = context;
    projectiles *shots = self->projectiles;

    for (uint32_t index = 0; index < shots->landings.count; index++) {
        if (!memory_yield(self->spawner->agents->memory))
            break;
        summon(self, &shots->landings.items[index]);
    }
    shots->landings.count = 0;
}
