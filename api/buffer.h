/* Bytes that grow. A zeroed buffer is empty. When memory runs out `failed` is set and stays set, and later writes do
 * nothing, so a writer checks once at the end. `data` is from malloc and may be taken over. */
#ifndef API_BUFFER_H
#define API_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "proto/support/error.h"

typedef struct api_buffer {
    char *data;
    size_t size;
    size_t capacity;
    bool failed;
} api_buffer;

bool api_buffer_grow(api_buffer *buffer, size_t more);
void api_buffer_free(api_buffer *buffer);

/* Room for `more` bytes at the end, or NULL. The caller adds what it wrote to `size`. */
static inline char *api_buffer_reserve(api_buffer *buffer, size_t more)
{
    if (buffer->capacity - buffer->size <= more && !api_buffer_grow(buffer, more))
        return NULL;
    return buffer->data + buffer->size;
}

static inline void api_buffer_add(api_buffer *buffer, const void *data, size_t size)
{
    char *end = api_buffer_reserve(buffer, size);

    if (end != NULL && size > 0) {
        memcpy(end, data, size);
        buffer->size += size;
    }
}

static inline void api_buffer_add_text(api_buffer *buffer, const char *text)
{
    api_buffer_add(buffer, text, strlen(text));
}

/* Puts a NUL after the bytes, uncounted, and returns them; NULL if the buffer has failed. */
char *api_buffer_text(api_buffer *buffer);

/* Appends a whole file of at most `limit` bytes, and a NUL that is not counted. */
bool api_buffer_add_file(api_buffer *buffer, const char *path, size_t limit, mu_error *error);

#endif
