#include "sim/core/parallel.h"

#include "sim/core/maths.h"

typedef struct ranges {
    parallel_range_task *task;
    void *context;
    uint32_t count;
    uint32_t grain;
} ranges;

static void run_range(void *context, uint32_t index, uint32_t worker)
{
    const ranges *job = context;
    uint32_t begin = index * job->grain;
    job->task(job->context, begin, begin + min_u32(job->grain, job->count - begin), worker);
}

void parallel_ranges(const mu_host *host, uint32_t count, uint32_t grain, parallel_range_task *task, void *context)
{
    parallel_for(host, count / grain + (count % grain != 0), run_range, &(ranges){task, context, count, grain});
}
