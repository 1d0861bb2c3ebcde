/* A plugin with an allocator, a processor with its fragment, and a command action. scenario.json uses them all.
 *
 *     cc -shared -fPIC -ffp-contract=off plugin.c $(pkg-config --cflags muster) -o plugin.so
 *     muster run --plugin plugin.so scenario.json --until-decided
 */
#include <stdlib.h>

#include <muster/extensions.h>

/* ---- An allocator: each agent in turn takes the target with the fewest claims, and of those the best ---- */

static bool is_better(const mu_candidate *one, const mu_candidate *other, const uint32_t *claims)
{
    if (other == NULL || claims[one->reservation] != claims[other->reservation])
        return other == NULL || claims[one->reservation] < claims[other->reservation];
    return one->adjusted_score > other->adjusted_score;
}

static uint32_t spread_out(const mu_tactics_context *context, const mu_allocation *allocation, uint32_t *chosen)
{
    uint32_t *claims = mu_allocate(mu_ecs_memory(context->ecs), allocation->reservation_count, sizeof *claims);
    const mu_candidate *best = NULL;
    uint32_t count = 0;

    for (uint32_t i = 0; claims != NULL && i < allocation->reservation_count; i++)
        claims[i] = allocation->reservations[i].claims;
    for (uint32_t i = 0; claims != NULL && i < allocation->candidate_count; i++) {
        const mu_candidate *candidate = &allocation->candidates[i];

        if (candidate->reservation != MU_NO_INDEX &&
            claims[candidate->reservation] < allocation->reservations[candidate->reservation].capacity &&
            is_better(candidate, best, claims))
            best = candidate;
        if (best != NULL && (i + 1 == allocation->candidate_count || candidate[1].agent != candidate->agent)) {
            chosen[count++] = (uint32_t)(best - allocation->candidates);
            claims[best->reservation]++;
            best = NULL;
        }
    }
    mu_free(mu_ecs_memory(context->ecs), claims);
    return count;
}

/* ---- A processor: an agent with rations eats one a second, and starves without ---- */

typedef struct rations {
    uint32_t left;
} rations;

static const mu_element RATIONS = {.name = "rations",
                                   .layout = MU_LAYOUT(rations, MU_FIELD(rations, left, MU_RANGE(0, 1000)))};

static void eat(mu_chunk *chunk)
{
    mu_engine *engine = chunk->context;
    rations *packs = mu_chunk_write(chunk, &RATIONS);

    if (mu_engine_tick(engine) % mu_engine_tick_rate(engine) != 0)
        return;
    for (uint32_t row = 0; row < chunk->count; row++) {
        if (packs[row].left > 0)
            packs[row].left--;
        else
            mu_engine_damage(engine, chunk->ids[row], 5, "hunger", 0);
    }
}

static void *install(void *data, mu_engine *engine)
{
    (void)data;
    mu_ecs_add_processor(mu_engine_ecs(engine),
                         &(mu_processor_def){.name = "eat",
                                             .phase = MU_PHASE_PREPARE,
                                             .context = engine,
                                             .query = {.family = mu_engine_agents(engine), .write = {&RATIONS}},
                                             .each = eat,
                                             .single_threaded = true});
    return NULL;
}

/* ---- An action: walk somewhere, and fill up there ---- */

static uint32_t amount_of(mu_parameters parameters)
{
    const char *text = mu_parameter_value(parameters, "amount");
    unsigned long amount = text != NULL ? strtoul(text, NULL, 10) : 0;

    return amount <= 1000 ? (uint32_t)amount : 0;
}

static bool check_amount(void *data, mu_parameters parameters, mu_error *error)
{
    (void)data;
    return amount_of(parameters) > 0 || mu_fail(error, MU_INVALID_ARGUMENT, "\"amount\" must be from 1 to 1000");
}

static mu_outcome resupply(const mu_action_context *context)
{
    if (context->built_in == MU_SUCCEEDED)
        mu_add(mu_engine_agents(context->engine), context->agent, &RATIONS, &(rations){amount_of(context->parameters)});
    return context->built_in;
}

static const mu_tactics_extension TACTICS[] = {{.name = "spreadOut", .allocate = spread_out}};
static const mu_system_extension SYSTEMS[] = {{.name = "supply", .fragments = {&RATIONS}, .install = install}};
static const mu_action_extension ACTIONS[] = {{.name = "resupply", .check = check_amount, .perform = resupply}};

const mu_plugin muster_plugin = {
    .abi_version = MU_ABI_VERSION,
    .name = "supply-lines",
    .extensions =
        {.tactics = {TACTICS, 1}, .systems = SYSTEMS, .system_count = 1, .actions = ACTIONS, .action_count = 1},
};
