/* muster run: fights a scenario with no server, once or with many seeds. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "service/cli/commands.h"
#include "service/cli/scenario_file.h"
#include "service/cli/study.h"
#include "service/cli/sweep.h"
#include "service/host/host.h"
#include "sim/core/random.h"

enum {
    TICKS,
    UNTIL_DECIDED,
    SEED,
    SEEDS,
    VARY,
    RULES_VERSION,
    THREADS,
    PLUGIN,
    SIMD,
    JSON,
    CSV,
    SUMMARY,
    NO_TIMING,
    RECORD,
    RECORD_EVERY,
};

static const option OPTIONS[] = {
    [TICKS] = {"ticks", OPTION_NUMBER, "N", "Run this many ticks; with --until-decided, at most",
               .max = WORLD_MAX_TICK},
    [UNTIL_DECIDED] = {"until-decided", OPTION_SWITCH, NULL, "Stop when the battle is over, or at 1,000,000 ticks"},
    [SEED] = {"seed", OPTION_NUMBER, "S", "Use this seed in place of the scenario's"},
    [SEEDS] = {"seeds", OPTION_TEXT, "A..B", "Fight once with each of these seeds, and sum the battles up"},
    [VARY] = {"vary", OPTION_TEXTS, "PATH=VALUES", "Fight the same seeds with each value of a field; may be repeated"},
    [RULES_VERSION] = RULES_OPTION("Use these rules in place of the scenario's, or of the newest"),
    [THREADS] = THREADS_OPTION,
    [PLUGIN] = PLUGIN_OPTION,
    [SIMD] = SIMD_OPTION,
    [JSON] = {"json", OPTION_SWITCH, NULL, "Print the final World as JSON, one line a seed"},
    [CSV] = {"csv", OPTION_SWITCH, NULL, "Print CSV, with a row for each team of each battle"},
    [SUMMARY] = {"summary", OPTION_SWITCH, NULL, "With --json or --csv, print what the battles add up to instead"},
    [NO_TIMING] = {"no-timing", OPTION_SWITCH, NULL,
                   "Leave out timings and memory, so that two runs print equal bytes"},
    [RECORD] = RECORD_OPTION,
    [RECORD_EVERY] = RECORD_EVERY_OPTION,
};

typedef struct reporter {
    bool prints_outcome;
    study study;
    uint32_t rejections; /* battles that had one */
    mu_error first_rejection;
    uint64_t first_ending; /* of this variant's first battle */
    bool seeds_matter;     /* two battles of some variant have ended differently */
} reporter;

static void print_outcome(const Pb__World *ended)
{
    if (!ended->decided)
        fputs("Undecided", stdout);
    else if (ended->n_winners == 0)
        fputs("A draw", stdout);
    for (size_t i = 0; i < ended->n_winners; i++)
        printf("%s %u", i > 0 ? "," : ended->n_winners > 1 ? "Won by teams" : "Won by team", ended->winners[i]);
    if (ended->decided_by[0] != '\0')
        printf(" (%s)", ended->decided_by);
    printf(" at tick %u (%.1f s), hash %s", ended->tick, (double)ended->tick / ended->tick_rate, ended->hash);
    if (ended->timing != NULL)
        printf(", %.3f ms a tick", (double)ended->timing->mean_tick_ms);
    puts("\n");
    puts("team      alive     losses      kills   damage dealt   damage taken");
    for (size_t i = 0; i < ended->n_teams; i++) {
        const Pb__Team *team = ended->teams[i];

        printf("%4u %10u %10u %10u %14.0f %14.0f\n", team->team, team->alive, team->losses, team->kills,
               team->damage_dealt, team->damage_taken);
    }
    putchar('\n');
}

/* Stands for a battle's length, totals and survivors. Its hash will not do, since that covers the seed. */
static uint64_t ending_of(const battle_result *result)
{
    const Pb__World *ended = result->world;
    uint64_t ending = random_mix(result->places) + ended->tick;

    for (size_t i = 0; i < ended->n_teams; i++)
        ending = random_mix(ending) + message_hash_exactly(ended->teams[i]);
    return ending;
}

static bool report(void *context, const battle_result *result, mu_error *error)
{
    reporter *self = context;

    if (result->rejection != NULL && self->rejections++ == 0)
        mu_fail(&self->first_rejection, MU_INVALID_ARGUMENT, "with seed %" PRIu64 ", %s", result->world->seed,
                result->rejection);
    if (self->study.summary.battles == 0)
        self->first_ending = ending_of(result);
    self->seeds_matter |= ending_of(result) != self->first_ending;
    if (self->prints_outcome)
        print_outcome(result->world);
    return study_add(&self->study, result, error);
}

static void warn(const reporter *reports, const sweep_plan *plan)
{
    if (reports->rejections > 0)
        fprintf(stderr, "muster run: warning: %u of %" PRIu64 " battles went without a scheduled input; %s\n",
                reports->rejections, (uint64_t)plan->seeds * reports->study.variant, reports->first_rejection.message);
    if (plan->seeds > 1 && !reports->seeds_matter)
        fputs("muster run: warning: every seed ended the same way, so nothing that matters draws on the "
              "seed, and the intervals mean nothing; give the spawns some jitter\n",
              stderr);
}

static bool blame_variant(const variation *varied, uint32_t variant, mu_error *error)
{
    for (uint32_t field = varied->field_count; field-- > 0;)
        mu_fail(error, error->code, "with %s=%s: %s", varied->fields[field].path,
                variation_value(varied, variant, field), error->message);
    return false;
}

/* With no `reports` it only checks each, so that a bad value is found before any battle is fought. */
static bool fight_variants(const variation *varied, const sweep_plan *plan, reporter *reports, mu_error *error)
{
    bool fought = true;

    for (uint32_t variant = 0; fought && variant < varied->variants; variant++) {
        sweep_plan own = *plan;
        arena scratch = {0};

        own.battle.scenario = variation_apply(varied, variant, plan->battle.scenario, &scratch, error);
        fought = own.battle.scenario != NULL;
        if (fought && reports != NULL)
            fought = (sweep_run(&own, error) || blame_variant(varied, variant, error)) &&
                     study_end_variant(&reports->study, error);
        arena_clear(&scratch);
    }
    return fought;
}

static bool fight(const arguments *given, const variation *varied, sweep_plan *plan, mu_error *error)
{
    const option_value *options = given->options;
    const study_format format = options[JSON].number ? STUDY_JSON : options[CSV].number ? STUDY_CSV : STUDY_TABLE;
    reporter reports = {.prints_outcome = format == STUDY_TABLE && plan->seeds == 1 && varied->field_count == 0,
                        .study = {varied, format, format != STUDY_TABLE && options[SUMMARY].number == 0}};

    if (!fight_variants(varied, plan, NULL, error))
        return scenario_file_blame(given->operands[0], error);
    variation_warn_of_rounding(varied, plan->battle.scenario->tick_rate);

    pool *workers = pool_create((unsigned)options[THREADS].number, error);
    if (workers == NULL)
        return false;
    plan->threads = pool_threads(workers);
    plan->battle.options = (world_options){
        .host = *pool_as_host(workers), .simd = (simd_level)options[SIMD].number, .extensions = given->extensions};
    plan->battle.ticks = options[TICKS].given ? (uint32_t)options[TICKS].number : HOST_MAX_STEP_TICKS;
    plan->battle.until_decided = options[UNTIL_DECIDED].number != 0;
    plan->battle.untimed = options[NO_TIMING].number != 0;
    plan->battle.recording = (recording){options[RECORD].text, (uint32_t)options[RECORD_EVERY].number};
    plan->report = report;
    plan->context = &reports;
    plan->report_prints = reports.study.lists_battles && isatty(STDOUT_FILENO);

    const bool fought = fight_variants(varied, plan, &reports, error) || scenario_file_blame(given->operands[0], error);
    if (fought)
        warn(&reports, plan);
    study_clear(&reports.study);
    pool_destroy(workers);
    return fought;
}

static bool read_seeds(const char *text, sweep_plan *plan)
{
    uint64_t last = 0;
    const char *rest = command_read_number(text, &plan->first_seed);

    rest = rest != NULL && strncmp(rest, "..", 2) == 0 ? command_read_number(rest + 2, &last) : NULL;
    plan->seeds = (uint32_t)(last - plan->first_seed + 1);
    return rest != NULL && rest[0] == '\0' && last >= plan->first_seed && last - plan->first_seed < SWEEP_MAX_SEEDS;
}

static int run(const arguments *given)
{
    const option_value *options = given->options;
    sweep_plan plan = {.first_seed = options[SEED].number, .seeds = 1};
    variation varied;
    arena memory = {0};
    mu_error error;

    if (!options[TICKS].given && options[UNTIL_DECIDED].number == 0)
        return command_misused(given, "say when to stop: give --ticks N, --until-decided, or both");
    if (options[SEED].given && options[SEEDS].given)
        return command_misused(given, "give --seed or --seeds, not both");
    if (options[SEEDS].given && !read_seeds(options[SEEDS].text, &plan))
        return command_misused(given, "--seeds needs a rising range of at most %d seeds, such as 1..1000, not \"%s\"",
                               SWEEP_MAX_SEEDS, options[SEEDS].text);
    if (options[JSON].number != 0 && options[CSV].number != 0)
        return command_misused(given, "give --json or --csv, not both");
    if (options[RECORD_EVERY].given && !options[RECORD].given)
        return command_misused(given, RECORD_EVERY_ALONE);
    if (options[RECORD].given && (plan.seeds > 1 || options[VARY].count > 0))
        return command_misused(given, "--record is for one battle; give --seed in place of --seeds, and no --vary");
    if (!variation_parse(&varied, options[VARY].texts, options[VARY].count, &memory, &error)) {
        arena_clear(&memory);
        return command_misused(given, "--vary %s", error.message);
    }

    Pb__Scenario *scenario = scenario_file_read(given->operands[0], &memory, &error);
    if (scenario != NULL && options[RULES_VERSION].given)
        PB_SET(scenario, rules_version, (uint32_t)options[RULES_VERSION].number);
    plan.battle.scenario = scenario;
    if (plan.battle.scenario != NULL && !options[SEED].given && !options[SEEDS].given)
        plan.first_seed = plan.battle.scenario->seed;
    const bool fought = plan.battle.scenario != NULL && fight(given, &varied, &plan, &error);
    arena_clear(&memory);
    return fought ? EXIT_SUCCESS : command_failed(given, &error);
}

const command RUN_COMMAND = {
    .name = "run",
    .summary = "Fight a scenario with no server, once or with many seeds.",
    .operands = "SCENARIO",
    .min_operands = 1,
    .max_operands = 1,
    .options = OPTIONS,
    .option_count = COUNT_OF(OPTIONS),
    .notes =
        "SCENARIO is a JSON file, or - for standard input. Threads and vector instructions never change a result.\n"
        "A PATH is such as templates.marine.attack.damage or spawns.0.count. VALUES are FIRST:LAST:STEP, or A,B,C.",
    .run = run,
};
