#include "sim/world/systems.h"

#include <stdio.h>

#include "muster/extensions.h"
#include "proto/support/text.h"

/* Each is a resource named after its extension, so that a snapshot says which it needs. */
typedef struct installed_system {
    bool present;
    const mu_system_extension *extension;
    void *installed;
    mu_resource resource;
    char name[sizeof "extension." + TEXT_MAX_ID_LENGTH];
} installed_system;

static const mu_layout PRESENCE = MU_LAYOUT(installed_system, MU_FIELD(installed_system, present));

static bool install(world *self, const mu_system_extension *extension)
{
    installed_system *system = MEMORY_NEW(&self->memory, installed_system, 1);
    if (system == NULL || !LIST_PUSH(&self->memory, &self->systems, system)) {
        mu_free(&self->memory, system);
        return false;
    }
    *system = (installed_system){.present = true, .extension = extension, .resource = {system->name, PRESENCE, NULL}};
    snprintf(system->name, sizeof system->name, "extension.%s", extension->name);
    mu_ecs_add_resource(self->ecs, &system->resource, system);
    for (size_t i = 0; i < MU_MAX_TERMS && extension->fragments[i] != NULL; i++)
        mu_ecs_add_element(self->ecs, extension->fragments[i]);
    if (extension->install != NULL)
        system->installed = extension->install(extension->data, world_engine(self));
    return !memory_failed(&self->memory);
}

bool world_install_systems(world *self)
{
    const mu_extensions *extensions = self->options.extensions;
    for (uint32_t i = 0; extensions != NULL && i < extensions->system_count; i++) {
        if (!install(self, &extensions->systems[i]))
            return false;
    }
    return true;
}

void world_uninstall_systems(world *self)
{
    for (uint32_t i = self->systems.count; i-- > 0;) {
        installed_system *system = self->systems.items[i];
        if (system->extension->uninstall != NULL)
            system->extension->uninstall(system->installed, world_engine(self));
        mu_free(&self->memory, system);
    }
    LIST_FREE(&self->memory, &self->systems);
}
