/* Logs: one JSON object a line, with `time`, `level` and `message`. Any thread may write. No line holds a token, nor
 * anything from a request's body. */
#ifndef SERVICE_TELEMETRY_LOGGER_H
#define SERVICE_TELEMETRY_LOGGER_H

#include <stdio.h>

#include "api/server.h"

typedef struct logger {
    FILE *out;
    api_log_level level; /* the least that is written */
} logger;

/* Names and texts, by turns. */
#define LOG_FIELDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* `fields` is from LOG_FIELDS, or NULL. */
void logger_write(const logger *self, api_log_level level, const char *message, const char *const *fields);

/* A line for a call that is over: an error if the server was at fault, and otherwise for debugging. */
void logger_note_call(const logger *self, const api_call_report *report);

/* For the layers that know no logger. */
api_log logger_as_log(logger *self);

#endif
