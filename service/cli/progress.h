/* A line of progress on standard error, if that is a terminal. Any thread may advance it. */
#ifndef SERVICE_CLI_PROGRESS_H
#define SERVICE_CLI_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct progress progress;

/* `unit` is static. A `total` of 0 is unknown. NULL without a terminal or memory, which the others take too. */
progress *progress_start(const char *unit, uint64_t total);

/* Counts one more, and redraws the line if it is time to. */
void progress_advance(progress *self);

/* Rubs the line out, so that something else can be printed. The next advance brings it back. */
void progress_hide(progress *self);

void progress_end(progress *self);

#endif
