/* The systems that extensions add to a world. */
#ifndef SIM_WORLD_SYSTEMS_H
#define SIM_WORLD_SYSTEMS_H

#include "sim/world/parts.h"

/* Those of its options, after all the built-in parts. */
bool world_install_systems(world *self);
void world_uninstall_systems(world *self);

#endif
