#include "api/clock.h"

#include <time.h>

double api_clock_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void api_clock_init_condition(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;

    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

bool api_clock_wait(pthread_cond_t *condition, pthread_mutex_t *lock, double deadline)
{
    const time_t whole = (time_t)deadline;
    const struct timespec until = {.tv_sec = whole, .tv_nsec = (long)((deadline - (double)whole) * 1e9)};

    return pthread_cond_timedwait(condition, lock, &until) == 0;
}
