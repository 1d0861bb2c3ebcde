/* The OpenAPI document, which the build writes from the schema. */
#ifndef API_REST_OPENAPI_H
#define API_REST_OPENAPI_H

#include "api/server.h"

extern const api_route rest_openapi_route;

#endif
