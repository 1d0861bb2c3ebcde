/* The schema's regions: boxes and circles on the ground. */
#ifndef SIM_SPACE_REGIONS_H
#define SIM_SPACE_REGIONS_H

#include "muster/v1/common.pb-c.h"
#include "proto/support/error.h"
#include "sim/core/maths.h"

/* A region needs a shape, and a box's corners in order. NULL passes. */
bool region_check(const Pb__Region *region, const mu_path *path, mu_error *error);

/* NULL contains everything. */
bool region_contains(const Pb__Region *region, vec2 place);

#endif
