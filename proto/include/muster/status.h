/* How every fallible Muster function reports: it returns false or NULL, and fills the caller's mu_error. */
#ifndef MUSTER_STATUS_H
#define MUSTER_STATUS_H

#include <stdbool.h>

#ifdef __cplusplus
#define MU_API extern "C" __attribute__((visibility("default")))
#else
#define MU_API __attribute__((visibility("default")))
#endif

#define MU_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* The gRPC status codes, with gRPC's numbers. */
typedef enum mu_code {
    MU_OK = 0,
    MU_CANCELLED = 1,
    MU_UNKNOWN = 2,
    MU_INVALID_ARGUMENT = 3,
    MU_DEADLINE_EXCEEDED = 4,
    MU_NOT_FOUND = 5,
    MU_ALREADY_EXISTS = 6,
    MU_PERMISSION_DENIED = 7,
    MU_RESOURCE_EXHAUSTED = 8,
    MU_FAILED_PRECONDITION = 9,
    MU_ABORTED = 10,
    MU_OUT_OF_RANGE = 11,
    MU_UNIMPLEMENTED = 12,
    MU_INTERNAL = 13,
    MU_UNAVAILABLE = 14,
    MU_DATA_LOSS = 15,
    MU_UNAUTHENTICATED = 16,
} mu_code;

/* Both texts are valid UTF-8, cut short at a whole character if need be. */
typedef struct mu_error {
    mu_code code;
    char field[256];   /* The path of the field at fault, such as "plan.batches[1].intent", or empty. */
    char message[768]; /* For people: the field, what is wrong, and the cure. */
} mu_error;

/* Fills `error`, unless it is NULL, and returns false. The arguments may point into `error`. */
MU_API bool mu_fail(mu_error *error, mu_code code, const char *format, ...) MU_PRINTF(3);

/* "INVALID_ARGUMENT" and so on. */
MU_API const char *mu_code_name(mu_code code);

#endif
