/* Freeing that also gives the memory back to the system. malloc keeps up to 64 MiB of what each thread has freed, for
 * the next tick or frame; a large request is rare, and must not leave the process that much larger. */
#ifndef API_FREEING_H
#define API_FREEING_H

#include "api/buffer.h"
#include "proto/support/arena.h"

/* As api_buffer_free and arena_clear. What is small is only freed. */
void api_give_back_buffer(api_buffer *buffer);
void api_give_back_arena(arena *memory);

/* For what a library has already freed, most of it on this thread. It can take some milliseconds. */
void api_give_back_freed_memory(void);

#endif
