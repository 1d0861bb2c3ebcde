/*
 * Jump point search (Harabor and Grastien) without corner cutting, a word of cells at a time. Jumps stop beside costly
 * ground, where it becomes plain A*, so it is exact with costs too.
 */
#ifndef SIM_SPACE_PATHS_JUMP_SEARCH_H
#define SIM_SPACE_PATHS_JUMP_SEARCH_H

#include "sim/space/paths/fit.h"
#include "sim/space/paths/grid_path.h"

typedef LIST(cell) cell_list;

/* `cost` is in cells. `turns`, unless NULL, gets the ends and the cells where the path turns, from `to` backward. */
grid_path_outcome jump_search_run(fit body, cell from, cell to, int64_t *work, double *cost, cell_list *turns);

#endif
