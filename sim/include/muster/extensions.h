/* All that a host adds to the engine. It is given to each world as that is made, never changes, and outlives them. */
#ifndef MUSTER_EXTENSIONS_H
#define MUSTER_EXTENSIONS_H

#include "muster/tactics.h"

typedef struct mu_extensions {
    mu_tactics_extensions tactics;
} mu_extensions;

#endif
