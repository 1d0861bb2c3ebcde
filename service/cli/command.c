#include "service/cli/command.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "api/json/json.h"
#include "proto/support/text.h"

enum {
    HELP_COLUMN = 30,
    NAME_SIZE = 64
};

int command_misused(const arguments *given, const char *format, ...)
{
    va_list values;

    va_start(values, format);
    fprintf(stderr, "muster %s: ", given->command->name);
    vfprintf(stderr, format, values);
    fprintf(stderr, "\n`muster %s --help` describes the command.\n", given->command->name);
    va_end(values);
    return EXIT_USAGE;
}

int command_failed(const arguments *given, const mu_error *error)
{
    fprintf(stderr, "muster %s: %s\n", given->command->name, error->message);
    return EXIT_FAILURE;
}

bool command_print_json(const void *message, mu_error *error)
{
    char *line = api_json_print(message);

    if (line == NULL)
        return error_out_of_memory(error);
    const bool written = puts(line) >= 0 && fflush(stdout) == 0;
    if (!written)
        mu_fail(error, MU_UNAVAILABLE, "cannot write the output: %s", strerror(errno));
    free(line);
    return written;
}

const char *command_read_number(const char *text, uint64_t *number)
{
    char *rest = NULL;

    if (!isdigit((unsigned char)text[0]))
        return NULL;
    errno = 0;
    *number = strtoull(text, &rest, 10);
    return errno == 0 ? rest : NULL;
}

/* K, M, G and T are powers of 1,024, whether or not "B" or "iB" follows. */
static bool apply_unit(const char *unit, uint64_t *number)
{
    static const char PREFIXES[] = "kmgt";

    unit += strspn(unit, " ");
    const char *prefix = unit[0] != '\0' ? strchr(PREFIXES, text_lower(unit[0])) : NULL;
    const char *rest = prefix == NULL ? unit : unit + (text_lower(unit[1]) == 'i' ? 2 : 1);
    const uint64_t factor = prefix != NULL ? UINT64_C(1) << 10 * (prefix - PREFIXES + 1) : 1;

    return (rest[0] == '\0' || strcasecmp(rest, "b") == 0) && !__builtin_mul_overflow(*number, factor, number);
}

static bool read_quantity(const option *rule, const char *text, uint64_t *number, mu_error *error)
{
    const uint64_t max = rule->max != 0 ? rule->max : UINT64_MAX;
    const char *rest = command_read_number(text, number);

    if (rest != NULL && (rule->kind == OPTION_BYTES ? apply_unit(rest, number) : rest[0] == '\0') &&
        *number >= rule->min && *number <= max)
        return true;
    return mu_fail(error, MU_INVALID_ARGUMENT, "needs %s from %" PRIu64 " to %" PRIu64,
                   rule->kind == OPTION_BYTES ? "a size such as 64MiB, in bytes" : "a whole number", rule->min, max);
}

static bool find_word(const char *words, const char *text, uint64_t *place)
{
    for (*place = 0; *words != '\0'; ++*place) {
        const size_t length = strcspn(words, "|");

        if (strlen(text) == length && strncasecmp(words, text, length) == 0)
            return true;
        words += length + (words[length] == '|');
    }
    return false;
}

static bool read_value(const option *rule, const char *text, option_value *value, arena *memory, mu_error *error)
{
    value->text = text;
    if (rule->kind == OPTION_NUMBER || rule->kind == OPTION_BYTES)
        return read_quantity(rule, text, &value->number, error);
    if (rule->kind == OPTION_CHOICE)
        return find_word(rule->value, text, &value->number) ||
               mu_fail(error, MU_INVALID_ARGUMENT, "needs one of %s", rule->value);
    if (rule->kind == OPTION_SWITCH) {
        const bool known = find_word("0|1|false|true|no|yes|off|on", text, &value->number);

        value->number %= 2;
        return known || mu_fail(error, MU_INVALID_ARGUMENT, "needs true or false");
    }
    if (text[0] == '\0')
        return mu_fail(error, MU_INVALID_ARGUMENT, "needs a value (%s)", rule->value);
    if (rule->kind == OPTION_TEXTS) {
        const char **texts = ARENA_NEW(memory, const char *, value->count + 1);

        if (texts == NULL)
            return error_out_of_memory(error);
        for (size_t i = 0; i < value->count; i++)
            texts[i] = value->texts[i];
        texts[value->count++] = text;
        value->texts = texts;
    }
    return true;
}

/* `source` is the flag or variable that the text came from. */
static bool give(const option *rule, const char *source, const char *text, option_value *value, arena *memory,
                 mu_error *error)
{
    value->given = true;
    return read_value(rule, text, value, memory, error) ||
           mu_fail(error, error->code, "%s %s, not \"%s\"", source, error->message, text);
}

static const option *find_option(const command *self, const char *flag, mu_error *error)
{
    suggestion search = {.typed = flag + strspn(flag, "-")};

    for (const option *rule = self->options; rule < self->options + self->option_count; rule++) {
        if (flag[1] == '-' && strcmp(rule->name, flag + 2) == 0)
            return rule;
        suggestion_offer(&search, rule->name);
    }
    if (search.best != NULL)
        mu_fail(error, MU_INVALID_ARGUMENT, "there is no option %s; did you mean --%s?", flag, search.best);
    else
        mu_fail(error, MU_INVALID_ARGUMENT, "there is no option %s", flag);
    return NULL;
}

/* Reads "--name", "--name=value" or "--name value" at `*at`, and leaves that at the last word that it took. */
static bool read_flag(arguments *given, int count, char **words, int *at, arena *memory, mu_error *error)
{
    const char *word = words[*at];
    const size_t length = strcspn(word, "=");
    const char *flag = arena_print(memory, "%.*s", (int)length, word);
    const option *rule = memory->failed ? NULL : find_option(given->command, flag, error);
    const char *text = "true";

    if (rule == NULL)
        return memory->failed && error_out_of_memory(error);
    if (word[length] == '=')
        text = word + length + 1;
    else if (rule->kind != OPTION_SWITCH && (*at + 1 == count || strncmp(words[*at + 1], "--", 2) == 0))
        return mu_fail(error, MU_INVALID_ARGUMENT, "%s needs a value (%s)", flag, rule->value);
    else if (rule->kind != OPTION_SWITCH)
        text = words[++*at];
    return give(rule, flag, text, &given->options[rule - given->command->options], memory, error);
}

static void name_variable(const option *rule, char name[NAME_SIZE])
{
    snprintf(name, NAME_SIZE, "MUSTER_%s", rule->name);
    for (char *letter = name; *letter != '\0'; letter++)
        *letter = (char)(*letter == '-' ? '_' : toupper((unsigned char)*letter));
}

/* An empty variable is as good as none. */
static bool read_variable(const option *rule, option_value *value, arena *memory, mu_error *error)
{
    char name[NAME_SIZE];
    char *rest = NULL;

    name_variable(rule, name);
    if (text_is_empty(getenv(name)))
        return true;
    char *text = arena_text(memory, getenv(name));
    if (rule->kind != OPTION_TEXTS || memory->failed)
        return give(rule, name, text, value, memory, error);
    for (char *item = strtok_r(text, ",", &rest); item != NULL; item = strtok_r(NULL, ",", &rest)) {
        if (!give(rule, name, item + strspn(item, " "), value, memory, error))
            return false;
    }
    return true;
}

static bool fill_in(arguments *given, arena *memory, mu_error *error)
{
    const command *self = given->command;

    for (size_t i = 0; i < self->option_count; i++) {
        const option *rule = &self->options[i];
        option_value *value = &given->options[i];

        if (!value->given && (self->from_environment || rule->from_environment) &&
            !read_variable(rule, value, memory, error))
            return false;
        if (!value->given && rule->fallback != NULL && !read_value(rule, rule->fallback, value, memory, error))
            return false;
    }
    return true;
}

static bool parse(arguments *given, int count, char **words, arena *memory, mu_error *error)
{
    const command *self = given->command;
    bool flags_ended = false;

    given->options = ARENA_NEW(memory, option_value, self->option_count);
    given->operands = ARENA_NEW(memory, const char *, (size_t)count);
    if (given->options == NULL || given->operands == NULL)
        return error_out_of_memory(error);
    for (int at = 0; at < count; at++) {
        if (flags_ended || words[at][0] != '-' || words[at][1] == '\0')
            given->operands[given->operand_count++] = words[at];
        else if (strcmp(words[at], "--") == 0)
            flags_ended = true;
        else if (!read_flag(given, count, words, &at, memory, error))
            return false;
    }
    if (given->operand_count < self->min_operands)
        return mu_fail(error, MU_INVALID_ARGUMENT, "it needs %s", self->operands);
    if (given->operand_count > self->max_operands)
        return mu_fail(error, MU_INVALID_ARGUMENT, "it has no use for \"%s\"", given->operands[self->max_operands]);
    return fill_in(given, memory, error);
}

static void print_option(const option *rule)
{
    char variable[NAME_SIZE];
    const int width = printf("  --%s %s", rule->name, rule->kind == OPTION_SWITCH ? "" : rule->value);

    if (width >= HELP_COLUMN)
        printf("\n%*s%s", HELP_COLUMN, "", rule->help);
    else
        printf("%*s%s", HELP_COLUMN - width, "", rule->help);
    if (rule->fallback != NULL)
        printf(" (default: %s)", rule->fallback);
    name_variable(rule, variable);
    if (rule->from_environment)
        printf(" (or %s)", variable);
    putchar('\n');
}

static void print_help(const command *self)
{
    printf("Usage: muster %s%s%s%s\n\n%s\n", self->name, self->operands != NULL ? " " : "",
           self->operands != NULL ? self->operands : "", self->option_count > 0 ? " [OPTION]..." : "", self->summary);
    if (self->option_count > 0)
        puts("\nOptions:");
    for (size_t i = 0; i < self->option_count; i++)
        print_option(&self->options[i]);
    if (self->notes != NULL)
        printf("\n%s\n", self->notes);
}

static int run_with_plugins(arguments *given)
{
    const command *self = given->command;
    mu_extensions *extensions = NULL;
    mu_error error;

    for (size_t i = 0; i < self->option_count; i++) {
        if (strcmp(self->options[i].name, "plugin") != 0 || given->options[i].count == 0)
            continue;
        extensions = mu_plugins_load(given->options[i].texts, given->options[i].count, &error);
        if (extensions == NULL)
            return command_failed(given, &error);
    }
    given->extensions = extensions;
    const int status = self->run(given);
    mu_plugins_unload(extensions);
    return status;
}

int command_run(const command *self, int count, char **words)
{
    arguments given = {.command = self};
    arena memory = {0};
    mu_error error;

    for (int at = 0; at < count && strcmp(words[at], "--") != 0; at++) {
        if (strcmp(words[at], "--help") == 0 || strcmp(words[at], "-h") == 0) {
            print_help(self);
            return EXIT_SUCCESS;
        }
    }
    const int status = parse(&given, count, words, &memory, &error) ? run_with_plugins(&given)
                                                                    : command_misused(&given, "%s", error.message);
    arena_clear(&memory);
    return status;
}

api_client *command_dial(const char *server, const char *token, const char *authority_path, mu_error *error)
{
    const char *scheme_end = strstr(server, "://");

    return api_client_open(&(api_client_options){.address = scheme_end != NULL ? scheme_end + strlen("://") : server,
                                                 .token = token,
                                                 .tls = strncmp(server, "grpcs://", strlen("grpcs://")) == 0,
                                                 .authority_path = authority_path},
                           error);
}
