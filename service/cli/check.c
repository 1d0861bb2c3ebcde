/* muster check: makes a world from each scenario, which is the only whole check, and throws it away. */
#include <inttypes.h>
#include <stdio.h>

#include "service/cli/battle.h"
#include "service/cli/commands.h"
#include "service/cli/scenario_file.h"
#include "sim/learning/setup.h"

enum {
    RULES_VERSION,
    PLUGIN,
};

static const option OPTIONS[] = {
    [RULES_VERSION] = RULES_OPTION("Use these rules in place of each scenario's, or of the newest"),
    [PLUGIN] = PLUGIN_OPTION,
};

/* A world takes no notice of it. */
static bool check_environment(const Pb__Scenario *scenario, const world_options *options, mu_error *error)
{
    env_setup setup;

    if (scenario->environment == NULL)
        return true;
    if (!env_setup_init(&setup, scenario, options, error))
        return false;
    env_setup_free(&setup);
    return true;
}

static bool check_file(const char *path, const arguments *given, arena *memory, mu_error *error)
{
    Pb__Scenario *scenario = scenario_file_read(path, memory, error);

    if (scenario == NULL)
        return false;
    if (given->options[RULES_VERSION].given)
        PB_SET(scenario, rules_version, (uint32_t)given->options[RULES_VERSION].number);

    const world_options options = {.memory_limit = battle_memory_limit(1), .extensions = given->extensions};
    world *made = check_environment(scenario, &options, error) ? battle_create(scenario, &options, error) : NULL;
    if (made == NULL)
        return scenario_file_blame(path, error);
    printf("%s: ok, %u agents, hash %016" PRIx64 "\n", path, world_agent_count(made), world_hash(made));
    world_destroy(made);
    return true;
}

static int check(const arguments *given)
{
    int status = EXIT_SUCCESS;

    for (size_t i = 0; i < given->operand_count; i++) {
        arena memory = {0};
        mu_error error;

        if (!check_file(given->operands[i], given, &memory, &error))
            status = command_failed(given, &error);
        arena_clear(&memory);
    }
    return status;
}

const command CHECK_COMMAND = {
    .name = "check",
    .summary = "Validate scenarios, without running them.",
    .operands = "SCENARIO...",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = OPTIONS,
    .option_count = sizeof OPTIONS / sizeof *OPTIONS,
    .notes = "A SCENARIO is a JSON file, or - for standard input.",
    .run = check,
};
