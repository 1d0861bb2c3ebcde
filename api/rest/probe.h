/* The least of an HTTP client, so that a health check needs no other program. */
#ifndef API_REST_PROBE_H
#define API_REST_PROBE_H

#include "proto/support/error.h"

/* Gets `url`, and is true if the answer is 200. Otherwise the error has the first line of the answer, or why none came.
 * It sends no secret and trusts nothing but a status, so an https server's certificate is not checked. */
bool api_probe(const char *url, int timeout_ms, mu_error *error);

#endif
