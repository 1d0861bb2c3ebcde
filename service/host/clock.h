/* The clocks that the service reads. The engine reads none. */
#ifndef SERVICE_HOST_CLOCK_H
#define SERVICE_HOST_CLOCK_H

#include <stdint.h>
#include <time.h>

#define MICROSECOND_NS INT64_C(1000)
#define MILLISECOND_NS INT64_C(1000000)
#define SECOND_NS INT64_C(1000000000)
#define NEVER_NS INT64_MAX

static inline int64_t clock_read_ns(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return time.tv_sec * SECOND_NS + time.tv_nsec;
}

/* Never goes back. Timers are set by it. */
static inline int64_t clock_now_ns(void)
{
    return clock_read_ns(CLOCK_MONOTONIC);
}

/* Since 1970, for what must outlast the process. */
static inline int64_t clock_calendar_seconds(void)
{
    return time(NULL);
}

#endif
