/* Small worlds that between them hold every kind of state of the determinism tests' battles, under each version of the
 * rules. A whole battle would take many times as long to save, import and step. */
#ifndef TESTS_FUZZ_SCENES_H
#define TESTS_FUZZ_SCENES_H

#include "sim/world/world.h"

/* Adds the scenes of one version to `scenes`, and says how many. The caller destroys them. */
size_t scenes_create(uint32_t rules_version, world **scenes, size_t room);

#endif
