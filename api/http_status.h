/* The usual HTTP status of each of gRPC's codes. */
#ifndef API_HTTP_STATUS_H
#define API_HTTP_STATUS_H

#include "proto/support/error.h"

unsigned api_http_status(mu_code code);

#endif
