/* A command of the program is a row that lists its options. Parsing, --help and the environment all follow from it. */
#ifndef SERVICE_CLI_COMMAND_H
#define SERVICE_CLI_COMMAND_H

#include <stdint.h>
#include <stdlib.h>

#include "api/grpc/client.h"
#include "muster/extensions.h"
#include "proto/support/error.h"

enum {
    EXIT_USAGE = 2
};

typedef enum option_kind {
    OPTION_TEXT,
    OPTION_TEXTS,  /* may be given many times; in the environment, separated by commas */
    OPTION_SWITCH, /* takes no value: `number` is 1 if it is on */
    OPTION_NUMBER, /* whole, from `min` to `max` */
    OPTION_BYTES,  /* the same, with an optional unit: 64MiB, 2G */
    OPTION_CHOICE, /* one of the words of `value`, "a|b|c": `number` is its place */
} option_kind;

typedef struct option {
    const char *name; /* without the dashes */
    option_kind kind;
    const char *value; /* what --help calls it */
    const char *help;
    const char *fallback; /* optional: read as if it had been given */
    uint64_t min;
    uint64_t max;          /* 0: no bound */
    bool from_environment; /* --some-name is also MUSTER_SOME_NAME */
} option;

typedef struct option_value {
    bool given;       /* by the user, not by the fallback */
    const char *text; /* NULL with neither */
    uint64_t number;
    const char **texts;
    size_t count;
} option_value;

typedef struct arguments {
    const struct command *command;
    option_value *options; /* in the order of the command's */
    const char **operands;
    size_t operand_count;
    const mu_extensions *extensions; /* those of the plugins that the option `plugin` names, or NULL */
} arguments;

typedef struct command {
    const char *name;
    const char *summary;
    const char *operands; /* for --help, such as "SCENARIO..."; NULL for none */
    size_t min_operands;
    size_t max_operands;
    const option *options;
    size_t option_count;
    bool from_environment; /* holds for every option */
    const char *notes;     /* optional: the end of --help */
    int (*run)(const arguments *given);
} command;

/* Parses the words after the command's name, runs it, and returns the exit status. */
int command_run(const command *self, int count, char **words);

/* Both say what is wrong on standard error, and return the exit status for it. */
int command_misused(const arguments *given, const char *format, ...) MU_PRINTF(2);
int command_failed(const arguments *given, const mu_error *error);

/* Reads decimal digits, and returns what follows them. NULL if there are none, or too many. */
const char *command_read_number(const char *text, uint64_t *number);

/* Prints a message on standard output as a line of JSON. */
bool command_print_json(const void *message, mu_error *error);

/* `server` is HOST:PORT, grpc://HOST:PORT or grpcs://HOST:PORT. The token and the certificates may be NULL. */
api_client *command_dial(const char *server, const char *token, const char *authority_path, mu_error *error);

#endif
