/* The monotonic clock, for timeouts and budgets. */
#ifndef API_CLOCK_H
#define API_CLOCK_H

#include <pthread.h>
#include <stdbool.h>

double api_clock_seconds(void);

/* A condition that waits by this clock. Waiting returns false once the deadline has passed. */
void api_clock_init_condition(pthread_cond_t *condition);
bool api_clock_wait(pthread_cond_t *condition, pthread_mutex_t *lock, double deadline);

#endif
