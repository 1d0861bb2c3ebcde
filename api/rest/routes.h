/* Finds the method that a verb and path name, from the routes in the schema. */
#ifndef API_REST_ROUTES_H
#define API_REST_ROUTES_H

#include "proto/support/arena.h"
#include "proto/support/error.h"
#include "proto/support/schema.h"

/* A value for the request field with that dotted name. */
typedef struct rest_parameter {
    const char *name;
    const char *value;
    struct rest_parameter *next;
} rest_parameter;

typedef struct rest_match {
    const schema_method *method;
    rest_parameter *variables; /* of the route */
    char verbs[40];            /* if only the verb is wrong, those that the path takes */
} rest_match;

/* `path` is already decoded. */
bool rest_match_route(const char *verb, const char *path, arena *memory, rest_match *match, mu_error *error);

#endif
