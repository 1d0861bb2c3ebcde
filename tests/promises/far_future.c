/* Preloaded while a release is recorded. Its idempotency keys are then made in the year 2200, and so do not expire a
 * day later under the tests that repeat them. */
#include <time.h>

time_t time(time_t *result) /* NOLINT(readability-inconsistent-declaration-parameter-name) */
{
    const time_t year_2200 = 7258118400;

    if (result != NULL)
        *result = year_2200;
    return year_2200;
}
