/* --record: a trajectory as lines of JSON. The first is {"terrain": …}, and each of the others {"frame": …}. */
#ifndef SERVICE_CLI_RECORDING_H
#define SERVICE_CLI_RECORDING_H

#include <stdio.h>

#include "sim/world/world.h"

#define RECORD_OPTION                                                                                                  \
    {                                                                                                                  \
        "record", OPTION_TEXT, "FILE", "Write the terrain and the frames to this file, as lines of JSON"               \
    }
#define RECORD_EVERY_ALONE "--record-every needs a file to write; give --record FILE too"
#define RECORD_EVERY_OPTION                                                                                            \
    {                                                                                                                  \
        "record-every", OPTION_NUMBER, "N", "Record a frame each N ticks, and the last", "1", 1, WORLD_MAX_TICK        \
    }

/* With no path, it records nothing. The file is opened at the first frame, so a bad scenario leaves it alone. */
typedef struct recording {
    const char *path;
    uint32_t every;

    FILE *file;
    uint32_t last_tick; /* that is in the file */
} recording;

/* Records the world, if it is the first time or if its tick is due. */
bool recording_add(recording *self, world *played, mu_error *error);

/* Records the last tick, and closes the file. `played` is NULL after a failure, which then keeps its error. */
bool recording_finish(recording *self, world *played, mu_error *error);

#endif
