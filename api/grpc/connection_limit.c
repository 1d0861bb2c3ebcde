/* WORKAROUND: gRPC 1.51 has no limit on a server's connections, and no hook where it accepts them. Later releases have
 * a limit, but it refuses newcomers whoever holds the rest.
 *
 * So the listener's thread looks through the process's own sockets twice a second. If its port has too many it shuts
 * some down, and the library sees each as a peer that has left. */
#include <fcntl.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <unistd.h>

#include <grpc/support/alloc.h>
#include <microhttpd.h>

#include "api/descriptors.h"
#include "api/grpc/exchange.h"

enum {
    FEWEST_FREE_DESCRIPTORS = 8
};

/* In the order in which they are kept. */
typedef enum rpc_socket_use {
    SOCKET_BUSY, /* it has a call in progress */
    SOCKET_IDLE,
    SOCKET_OVER_SHARE, /* busy, for a token that has its share of the limit without it */
} rpc_socket_use;

typedef struct rpc_socket {
    int descriptor;
    uint32_t quiet_ms;
    struct sockaddr_in6 peer; /* or a sockaddr_in; the port is at the same offset in both */
    rpc_socket_use use;
    api_claim claim; /* while the sockets are being marked */
} rpc_socket;

void rpc_connection_limit_open(api_grpc *grpc)
{
    grpc->descriptors = opendir("/proc/self/fd");
    grpc->spare_descriptor = grpc->descriptors != NULL ? fcntl(dirfd(grpc->descriptors), F_DUPFD_CLOEXEC, 0) : -1;
}

void rpc_connection_limit_close(api_grpc *grpc)
{
    if (grpc->descriptors != NULL)
        closedir(grpc->descriptors);
    if (grpc->spare_descriptor >= 0)
        close(grpc->spare_descriptor);
}

/* False unless the descriptor is a connection that was accepted on the port. */
static bool examine(int descriptor, uint16_t port, rpc_socket *found)
{
    struct sockaddr_in6 local = {0};
    struct tcp_info state;

    if (getsockname(descriptor, (struct sockaddr *)&local, &(socklen_t){sizeof local}) != 0 ||
        ntohs(local.sin6_port) != port)
        return false;
    if (getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &state, &(socklen_t){sizeof state}) != 0 ||
        state.tcpi_state != TCP_ESTABLISHED)
        return false;
    const bool sent_last = state.tcpi_last_data_sent < state.tcpi_last_data_recv;
    *found =
        (rpc_socket){descriptor, sent_last ? state.tcpi_last_data_sent : state.tcpi_last_data_recv, .use = SOCKET_IDLE};
    return getpeername(descriptor, (struct sockaddr *)&found->peer, &(socklen_t){sizeof found->peer}) == 0;
}

static void list_descriptors(DIR *folder, api_buffer *list)
{
    rewinddir(folder);
    for (const struct dirent *entry = readdir(folder); entry != NULL; entry = readdir(folder)) {
        if (entry->d_name[0] != '.')
            api_buffer_add(list, &(rpc_socket){(int)strtol(entry->d_name, NULL, 10)}, sizeof(rpc_socket));
    }
}

/* gRPC writes "ipv4:HOST:PORT" or "ipv6:[HOST]:PORT", with the brackets escaped. */
static bool read_peer(grpc_call *call, api_address *peer)
{
    char *text = grpc_call_get_peer(call);

    MHD_http_unescape(text);
    const char *colon = strchr(text, ':');
    const bool read = colon != NULL && api_address_parse(colon + 1, peer, NULL);
    gpr_free(text);
    return read;
}

static bool is_from(const rpc_socket *socket, const api_address *peer)
{
    static const char MAPPED[] = "::ffff:"; /* an IPv4 address on an IPv6 socket */
    char host[API_HOST_SIZE];

    if (ntohs(socket->peer.sin6_port) != peer->port ||
        getnameinfo((const struct sockaddr *)&socket->peer, sizeof socket->peer, host, sizeof host, NULL, 0,
                    NI_NUMERICHOST) != 0)
        return false;
    return strcmp(strncmp(host, MAPPED, strlen(MAPPED)) == 0 ? host + strlen(MAPPED) : host, peer->host) == 0;
}

static rpc_socket *find_socket(const rpc_exchange *exchange, rpc_socket *sockets, size_t count)
{
    api_address peer;

    if (exchange->handle == NULL || !read_peer(exchange->handle, &peer))
        return NULL;
    for (size_t index = 0; index < count; index++) {
        if (is_from(&sockets[index], &peer))
            return &sockets[index];
    }
    return NULL;
}

/* A connection that carries the calls of several tokens, as a proxy's does, is kept if any of them is
 * within its share. */
static void mark_busy(const api_grpc *grpc, rpc_socket *sockets, size_t count)
{
    const api_server_options *options = &grpc->server->options;
    const rpc_exchange *oldest = grpc->exchanges;
    api_allowance counts = {0};

    api_allowance_init(&counts, options->policy, options->limits.connections);
    while (oldest != NULL && oldest->next != NULL)
        oldest = oldest->next;
    for (const rpc_exchange *each = oldest; each != NULL; each = each->previous) {
        rpc_socket *socket = find_socket(each, sockets, count);
        const api_rights *rights = each->call.rights;

        if (socket == NULL || socket->use == SOCKET_BUSY)
            continue;
        const double share = api_share_of(options->policy, rights) * options->limits.connections;
        socket->use = (double)api_allowance_held(&counts, rights) < share ? SOCKET_BUSY : SOCKET_OVER_SHARE;
        api_claim_force(&socket->claim, &counts, rights, 1);
    }
    for (size_t index = 0; index < count; index++)
        api_claim_release(&sockets[index].claim);
}

static int compare_worth(const void *a, const void *b)
{
    const rpc_socket *first = a;
    const rpc_socket *second = b;

    if (first->use != second->use)
        return first->use < second->use ? -1 : 1;
    return (first->quiet_ms > second->quiet_ms) - (first->quiet_ms < second->quiet_ms);
}

/* The number may have gone to another file since it was listed, so a copy is what is examined and shut down. */
static void shut_down(const api_grpc *grpc, int descriptor)
{
    const int copy = grpc->spare_descriptor;

    if (dup3(descriptor, copy, O_CLOEXEC) < 0)
        return;
    if (examine(copy, grpc->server->grpc_address.port, &(rpc_socket){0}))
        shutdown(copy, SHUT_RDWR);
    dup3(dirfd(grpc->descriptors), copy, O_CLOEXEC);
}

static void close_excess(const api_grpc *grpc, rpc_socket *all, size_t descriptors, bool is_short)
{
    const size_t limit = grpc->server->options.limits.connections;
    size_t count = 0;

    for (size_t index = 0; index < descriptors; index++)
        count += examine(all[index].descriptor, grpc->server->grpc_address.port, &all[count]);
    if (count == 0 || (count <= limit && !is_short))
        return;
    mark_busy(grpc, all, count);
    qsort(all, count, sizeof *all, compare_worth);
    for (size_t index = 0; index < count; index++) {
        const bool is_stale = all[index].use == SOCKET_IDLE && all[index].quiet_ms > API_SHORTAGE_IDLE_SECONDS * 1000;

        if (index >= limit || (is_short && is_stale))
            shut_down(grpc, all[index].descriptor);
    }
}

bool rpc_connection_limit_enforce(api_grpc *grpc)
{
    const api_server_options *options = &grpc->server->options;
    api_buffer list = {0};

    if (grpc->spare_descriptor < 0)
        return true;
    list_descriptors(grpc->descriptors, &list);
    const size_t descriptors = list.size / sizeof(rpc_socket);
    const bool has_spare = descriptors + FEWEST_FREE_DESCRIPTORS <= api_descriptor_limit();
    if (!has_spare)
        api_descriptors_note_shortage(&options->log);
    const bool is_short = api_descriptors_are_short(&options->log);
    if (is_short || descriptors > options->limits.connections + grpc->server->http_connections)
        close_excess(grpc, (rpc_socket *)(void *)list.data, descriptors, is_short);
    api_buffer_free(&list);
    return has_spare;
}
