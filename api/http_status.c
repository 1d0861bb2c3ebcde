#include "api/http_status.h"

unsigned api_http_status(mu_code code)
{
    static const unsigned STATUSES[] = {
        [MU_OK] = 200,
        [MU_CANCELLED] = 499,
        [MU_UNKNOWN] = 500,
        [MU_INVALID_ARGUMENT] = 400,
        [MU_DEADLINE_EXCEEDED] = 504,
        [MU_NOT_FOUND] = 404,
        [MU_ALREADY_EXISTS] = 409,
        [MU_PERMISSION_DENIED] = 403,
        [MU_RESOURCE_EXHAUSTED] = 429,
        [MU_FAILED_PRECONDITION] = 400,
        [MU_ABORTED] = 409,
        [MU_OUT_OF_RANGE] = 400,
        [MU_UNIMPLEMENTED] = 501,
        [MU_INTERNAL] = 500,
        [MU_UNAVAILABLE] = 503,
        [MU_DATA_LOSS] = 500,
        [MU_UNAUTHENTICATED] = 401,
    };

    return (size_t)code < sizeof STATUSES / sizeof *STATUSES ? STATUSES[code] : 500;
}
