#include "api/nng/closing.h"

#include <stdlib.h>

#include "api/workers.h"

enum {
    PATIENCE_SECONDS = 1
};

typedef struct closing {
    api_job job;
    nng_socket socket;
} closing;

static void close_socket(void *context)
{
    closing *task = context;

    nng_close(task->socket);
    free(task);
}

bool api_nng_close(nng_socket socket)
{
    closing *task = malloc(sizeof *task);
    api_workers *thread = task != NULL ? api_workers_start("muster-close", 1) : NULL;

    if (thread == NULL) {
        free(task);
        nng_close(socket);
        return true;
    }
    *task = (closing){{.run = close_socket, .context = task}, socket};
    api_workers_post(thread, &task->job);
    return api_workers_stop(thread, PATIENCE_SECONDS);
}
