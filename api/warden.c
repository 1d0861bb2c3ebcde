#include "api/warden.h"

#include <dirent.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/buffer.h"
#include "api/clock.h"

static const double ROUND_SECONDS = 0.5;

struct api_warden {
    uint16_t port;
    uint32_t limit;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stopped;
    bool stopping;
};

typedef struct connection {
    int socket;
    uint32_t quiet_ms;
} connection;

/* False unless the descriptor is a connection that was accepted on the port. */
static bool examine(int socket, uint16_t port, connection *found)
{
    struct sockaddr_in6 local = {0}; /* the port is at the same offset in both families */
    struct tcp_info state;
    socklen_t local_size = sizeof local;
    socklen_t state_size = sizeof state;

    if (getsockname(socket, (struct sockaddr *)&local, &local_size) != 0 || ntohs(local.sin6_port) != port ||
        getsockopt(socket, IPPROTO_TCP, TCP_INFO, &state, &state_size) != 0 || state.tcpi_state != TCP_ESTABLISHED)
        return false;
    const bool sent_last = state.tcpi_last_data_sent < state.tcpi_last_data_recv;
    *found = (connection){socket, sent_last ? state.tcpi_last_data_sent : state.tcpi_last_data_recv};
    return true;
}

static void list_descriptors(api_buffer *list)
{
    DIR *folder = opendir("/proc/self/fd");

    if (folder == NULL)
        return;
    for (const struct dirent *entry = readdir(folder); entry != NULL; entry = readdir(folder))
        if (entry->d_name[0] != '.')
            api_buffer_add(list, &(connection){.socket = (int)strtol(entry->d_name, NULL, 10)}, sizeof(connection));
    closedir(folder);
}

static int busiest_first(const void *a, const void *b)
{
    const uint32_t first = ((const connection *)a)->quiet_ms;
    const uint32_t second = ((const connection *)b)->quiet_ms;

    return (first > second) - (first < second);
}

/* The number may have gone to another file since it was listed, so a copy is what is examined and shut down. */
static void shut_down(int socket, uint16_t port)
{
    const int copy = fcntl(socket, F_DUPFD_CLOEXEC, 0);

    if (copy < 0)
        return;
    if (examine(copy, port, &(connection){0}))
        shutdown(copy, SHUT_RDWR);
    close(copy);
}

static void do_round(const api_warden *warden)
{
    api_buffer list = {0};
    size_t count = 0;

    list_descriptors(&list);
    connection *all = (connection *)(void *)list.data;
    const size_t descriptors = list.size / sizeof *all;
    for (size_t index = 0; descriptors > warden->limit && index < descriptors; index++)
        count += examine(all[index].socket, warden->port, &all[count]);
    if (count > warden->limit)
        qsort(all, count, sizeof *all, busiest_first);
    for (size_t index = warden->limit; index < count; index++)
        shut_down(all[index].socket, warden->port);
    api_buffer_free(&list);
}

static void *keep_watch(void *context)
{
    api_warden *warden = context;

    pthread_mutex_lock(&warden->lock);
    while (!warden->stopping)
        if (!api_clock_wait(&warden->stopped, &warden->lock, api_clock_seconds() + ROUND_SECONDS))
            do_round(warden);
    pthread_mutex_unlock(&warden->lock);
    return NULL;
}

api_warden *api_warden_start(uint16_t port, uint32_t limit)
{
    api_warden *warden = malloc(sizeof *warden);

    if (warden == NULL)
        return NULL;
    *warden = (api_warden){.port = port, .limit = limit, .lock = PTHREAD_MUTEX_INITIALIZER};
    api_clock_init_condition(&warden->stopped);
    if (pthread_create(&warden->thread, NULL, keep_watch, warden) != 0) {
        free(warden);
        return NULL;
    }
    pthread_setname_np(warden->thread, "muster-warden");
    return warden;
}

void api_warden_stop(api_warden *warden)
{
    if (warden == NULL)
        return;
    pthread_mutex_lock(&warden->lock);
    warden->stopping = true;
    pthread_cond_signal(&warden->stopped);
    pthread_mutex_unlock(&warden->lock);
    pthread_join(warden->thread, NULL);
    pthread_cond_destroy(&warden->stopped);
    free(warden);
}
