/* From text to jansson's tree, within limits, and with syntax errors put in a user's words. */
#ifndef API_JSON_SYNTAX_H
#define API_JSON_SYNTAX_H

#include <jansson.h>

#include "proto/support/arena.h"
#include "proto/support/error.h"

/* The tree is in `scratch`, whose budget bounds it, and goes with it: never json_decref it. NULL on failure. */
json_t *api_json_parse(const void *text, size_t size, arena *scratch, mu_error *error);

#endif
