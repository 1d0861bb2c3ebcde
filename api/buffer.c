#include "api/buffer.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FIRST_CAPACITY = 1024,
    READ_SIZE = 65536
};

bool api_buffer_grow(api_buffer *buffer, size_t more)
{
    size_t capacity = buffer->capacity < FIRST_CAPACITY ? FIRST_CAPACITY : buffer->capacity * 2;
    char *data = NULL;

    if (!buffer->failed && more < SIZE_MAX / 4) {
        if (capacity <= buffer->size + more)
            capacity = buffer->size + more + 1;
        data = realloc(buffer->data, capacity);
    }
    if (data == NULL) {
        buffer->failed = true;
        buffer->capacity = buffer->size;
        return false;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void api_buffer_free(api_buffer *buffer)
{
    free(buffer->data);
    *buffer = (api_buffer){0};
}

char *api_buffer_text(api_buffer *buffer)
{
    char *end = api_buffer_reserve(buffer, 0);

    if (end == NULL)
        return NULL;
    *end = '\0';
    return buffer->data;
}

static bool read_rest(api_buffer *buffer, FILE *file, const char *path, size_t limit, mu_error *error)
{
    const size_t start = buffer->size;
    size_t count = READ_SIZE;

    while (count == READ_SIZE) {
        char *end = api_buffer_reserve(buffer, READ_SIZE);

        if (end == NULL)
            return mu_fail(error, MU_RESOURCE_EXHAUSTED, "%s: no memory to read it", path);
        count = fread(end, 1, READ_SIZE, file);
        end[count] = '\0';
        buffer->size += count;
        if (buffer->size - start > limit)
            return mu_fail(error, MU_RESOURCE_EXHAUSTED, "%s: is larger than the limit of %zu bytes", path, limit);
    }
    return !ferror(file) || mu_fail(error, MU_INVALID_ARGUMENT, "%s: cannot be read: %s", path, strerror(errno));
}

bool api_buffer_add_file(api_buffer *buffer, const char *path, size_t limit, mu_error *error)
{
    FILE *file = fopen(path, "rbe");

    if (file == NULL)
        return mu_fail(error, MU_NOT_FOUND, "%s: cannot be opened: %s", path, strerror(errno));
    const bool read = read_rest(buffer, file, path, limit, error);
    (void)fclose(file);
    return read;
}
