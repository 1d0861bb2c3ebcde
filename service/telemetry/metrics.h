/* Metrics, in Prometheus's text format. Every label takes its values from the schema or from a short list, never from a
 * client, so the number of series is bounded. */
#ifndef SERVICE_TELEMETRY_METRICS_H
#define SERVICE_TELEMETRY_METRICS_H

#include "api/buffer.h"
#include "api/server.h"
#include "muster/v1/methods.h"
#include "service/cluster/cluster.h"
#include "service/streams/streams.h"

#define METRICS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

enum {
    METRICS_METHODS = METHOD_COUNT + 1, /* the last stands for any that does not exist */
    METRICS_TRANSPORTS = API_GRPC + 1,
    METRICS_CODES = MU_UNAUTHENTICATED + 1,
    METRICS_BUCKETS = 12,
};

/* Zero it. Any thread may count a call. */
typedef struct call_metrics {
    atomic_uint_fast64_t calls[METRICS_METHODS][METRICS_TRANSPORTS][METRICS_CODES];
    atomic_uint_fast64_t buckets[METRICS_METHODS][METRICS_BUCKETS];
    atomic_uint_fast64_t total_ns[METRICS_METHODS];
    atomic_uint_fast64_t request_bytes;
    atomic_uint_fast64_t response_bytes;
} call_metrics;

void metrics_count_call(call_metrics *self, const api_call_report *report);

typedef struct metrics_sources {
    const call_metrics *calls;
    host_statistics host;
    streams_statistics streams;
    api_server_status server;
    api_publisher_status publisher;
    cluster *cluster; /* NULL for a server on its own */
    unsigned threads;
    bool ready;
} metrics_sources;

void metrics_write(api_buffer *out, const metrics_sources *sources);

/* As labels and logs spell them. The method may be NULL. */
const char *metrics_method_name(const schema_method *method);
const char *metrics_transport_name(api_transport transport);

#endif
