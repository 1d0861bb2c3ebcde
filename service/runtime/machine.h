/* What the machine, or the container on it, lets this process use. */
#ifndef SERVICE_RUNTIME_MACHINE_H
#define SERVICE_RUNTIME_MACHINE_H

#include <stdint.h>

/* `root` is "" for the real /proc and /sys, or a folder that stands in for them. Both cgroup
 * versions are understood. */

/* The processors in the process's affinity, or its cgroup's quota rounded up if that is fewer. */
unsigned machine_processors(const char *root);

/* The physical memory, or its cgroup's limit if that is less. */
uint64_t machine_memory_bytes(const char *root);

/* The default of --max-memory. */
static inline uint64_t machine_default_memory_limit(void)
{
    return machine_memory_bytes("") / 4 * 3;
}

/* Lets malloc keep the large blocks that ticks, plans and frames take again and again. A fresh page costs a fault. */
void machine_keep_freed_memory(void);

#endif
