#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>

#include "api/json/json.h"
#include "muster/v1/methods.h"
#include "proto/support/field.h"
#include "sim/view/frames.h"
#include "sim/world/plan.h"
#include "sim/world/players/players.h"

const world_options FUZZ_WORLD_OPTIONS = {.memory_limit = 16 << 20};

/* The members of a scenario: those that any rules take, and those that need rules 2. Every definition is called "a". */
static const char ARENA[] =
    "\"plans\":[{\"id\":\"a\",\"batches\":[{\"intent\":\"Intent.Attack\"}]}],\"squads\":[{\"id\":\"a\"}],"
    "\"spawns\":[{\"template\":\"a\",\"team\":1,\"count\":4,\"at\":{\"x\":10,\"y\":10},\"squad\":\"a\"},"
    "{\"template\":\"soldier\",\"team\":2,\"count\":4,\"at\":{\"x\":13,\"y\":10}}],"
    "\"sessions\":[{\"id\":\"a\",\"team\":1,\"planId\":\"a\",\"assigneeSources\":[{\"team\":{}}],"
    "\"targetSources\":[{\"team\":{\"team\":2}}]}],\"terrain\":{\"width\":32,\"height\":32,"
    "\"obstacles\":[{\"id\":\"a\",\"circle\":{\"center\":{\"x\":12,\"y\":14},\"radius\":2}}]";
static const char ARENA_OF_RULES_1[] = "},\"templates\":[{\"id\":\"a\",\"extends\":\"soldier\"}]";
static const char ARENA_OF_RULES_2[] =
    ",\"hills\":[{\"center\":{\"x\":18,\"y\":10},\"radius\":5,\"height\":2}]},"
    "\"teams\":[{\"team\":1,\"attributes\":[{\"id\":\"b\",\"initial\":20}]}],"
    "\"buffs\":[{\"id\":\"a\",\"duration\":0.2,\"modifiers\":[{\"stat\":\"SPEED\",\"multiply\":2}]}],"
    "\"commands\":[{\"id\":\"a\",\"action\":\"CAST\",\"ability\":{\"range\":9,\"cost\":{\"a\":1},"
    "\"area\":{\"radius\":2},\"impact\":{\"damage\":30,\"addBuffs\":[\"a\"]}}}],"
    "\"templates\":[{\"id\":\"a\",\"extends\":\"soldier\",\"abilities\":[\"a\"],\"cost\":{\"b\":1},"
    "\"attributes\":[{\"id\":\"a\",\"initial\":2}]}],"
    "\"objectives\":[{\"id\":\"a\",\"team\":2,\"when\":[{\"strength\":{},\"max\":0.5}]}]";

static const player_scope WHOLE_TEAM = {.team = 1, .player = "", .allow = UINT32_MAX};

void fuzz_insist(bool held, const char *what)
{
    if (!held) {
        fprintf(stderr, "%s\n", what);
        abort();
    }
}

static void print_and_forget(const void *message)
{
    free(api_json_print(message));
}

void fuzz_step_and_destroy(world *battle, int ticks)
{
    arena memory = {0};

    if (battle == NULL)
        return;
    for (int tick = 0;
         tick < ticks && world_agent_count(battle) <= FUZZ_MOST_AGENTS_TO_STEP && !world_is_broken(battle); tick++)
        world_tick(battle, NULL);
    if (world_agent_count(battle) <= FUZZ_MOST_AGENTS_TO_STEP && !world_is_broken(battle)) {
        mu_error error = {0};

        fuzz_insist(world_validate(battle, &error), error.message);
        world_hash(battle);
        print_and_forget(frames_take(battle, NULL, &memory));
    }
    arena_clear(&memory);
    world_destroy(battle);
}

const schema_method *fuzz_take_method(const uint8_t **data, size_t *size)
{
    for (const schema_method *method = schema_methods; method < schema_methods + schema_method_count; method++) {
        const size_t length = strlen(method->name);

        if (*size > length && memcmp(*data, method->name, length) == 0 && (*data)[length] == '\n') {
            *data += length + 1;
            *size -= length + 1;
            return method;
        }
    }
    return NULL;
}

static void check_json_round_trip(const ProtobufCMessage *request, arena *memory)
{
    mu_error error = {0};
    char *text = api_json_print(request);
    const ProtobufCMessage *read = api_json_read(request->descriptor, text, strlen(text), memory, &error);
    char *again = read != NULL ? api_json_print(read) : NULL;

    /* Output fields are never checked, so they may hold what JSON input refuses; and a list is a level in JSON alone.
     */
    fuzz_insist(read == NULL ? error.field[0] != '\0' || strstr(error.message, "limit") != NULL
                             : strcmp(text, again) == 0,
                "the request does not read back from its JSON");
    free(text);
    free(again);
}

/* `player` is NULL for the host. */
static void submit(world *battle, const player_scope *player, const Pb__Input *input, arena *memory)
{
    if (world_is_broken(battle))
        return;
    const bool small = world_agent_count(battle) <= FUZZ_MOST_AGENTS_TO_STEP;
    const uint64_t before = small ? world_hash(battle) : 0;
    Pb__InputResult result = PB__INPUT_RESULT__INIT;
    mu_error error = {0};

    if (player != NULL)
        input = world_confine_input(battle, player, input, (input_source){0}, memory, &error);
    if (input != NULL && world_submit(battle, input, (input_source){0}, memory, &result, &error))
        return;
    if (small && !world_is_broken(battle))
        fuzz_insist(world_hash(battle) == before, "a refused input changed the world");
}

/* A message of a kind that an input can hold, such as a Spawn, is submitted as that input. */
static void submit_as_input(world *battle, const player_scope *player, ProtobufCMessage *change, arena *memory)
{
    for (size_t index = 0; index < pb__input__descriptor.n_fields; index++) {
        const ProtobufCFieldDescriptor *field = &pb__input__descriptor.fields[index];
        Pb__Input input = PB__INPUT__INIT;

        if (field->descriptor != change->descriptor)
            continue;
        *field_case(&input.base, field) = field->id;
        *(ProtobufCMessage **)field_member(&input.base, field) = change;
        submit(battle, player, &input, memory);
    }
}

static void apply_part(world *battle, const player_scope *player, ProtobufCMessage *part, arena *memory)
{
    if (part->descriptor == &pb__input__descriptor)
        submit(battle, player, (Pb__Input *)part, memory);
    else if (part->descriptor != &pb__view__descriptor)
        submit_as_input(battle, player, part, memory);
    else if (!world_is_broken(battle) && frames_check_view((Pb__View *)part, NULL, NULL))
        print_and_forget(frames_take(battle, (Pb__View *)part, memory));
}

static void apply_parts(world *battle, const player_scope *player, const ProtobufCMessage *request, arena *memory)
{
    for (size_t index = 0; index < request->descriptor->n_fields; index++) {
        const ProtobufCFieldDescriptor *field = &request->descriptor->fields[index];
        const field_values values = field_get(request, field);

        for (size_t item = 0; field->type == PROTOBUF_C_TYPE_MESSAGE && item < values.count; item++)
            apply_part(battle, player, *(ProtobufCMessage **)field_value(values, item), memory);
    }
}

void fuzz_apply_as_player(world *battle, const ProtobufCMessage *request, arena *memory)
{
    mu_error error;

    if (message_check(request, NULL, &error))
        apply_parts(battle, &WHOLE_TEAM, request, memory);
}

static bool names_world(const ProtobufCMessage *request, const char *name)
{
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(request->descriptor, "world");

    return field != NULL && field->type == PROTOBUF_C_TYPE_STRING &&
           strcmp(*(char *const *)field_member(request, field), name) == 0;
}

world *fuzz_create_arena(uint32_t rules_version, arena *memory)
{
    mu_error error = {0};
    const char *text = arena_print(memory, "{\"rulesVersion\":%u,%s%s}", rules_version, ARENA,
                                   rules_version == 1 ? ARENA_OF_RULES_1 : ARENA_OF_RULES_2);
    const void *scenario = api_json_read(&pb__scenario__descriptor, text, strlen(text), memory, &error);
    world *battle = scenario != NULL ? world_create(scenario, NULL, &FUZZ_WORLD_OPTIONS, &error) : NULL;

    fuzz_insist(battle != NULL && world_tick(battle, &error), error.message);
    return battle;
}

void fuzz_apply_request(const schema_method *method, const ProtobufCMessage *request, arena *memory)
{
    const int number = (int)(method - schema_methods);
    mu_error error;

    if (!message_check(request, NULL, &error))
        return;
    check_json_round_trip(request, memory);
    if (number == METHOD_CREATE_WORLD) {
        const Pb__Scenario *scenario = PB_OR_DEFAULT(((const Pb__CreateWorldRequest *)request)->scenario, Scenario);

        fuzz_step_and_destroy(world_create(scenario, NULL, &FUZZ_WORLD_OPTIONS, &error), FUZZ_TICKS);
        return;
    }
    if (number == METHOD_PLAN_ASSIGNMENTS) {
        if (plan_check_request((const void *)request, &error))
            print_and_forget(plan_assignments((const void *)request, &FUZZ_WORLD_OPTIONS, memory, &error));
        return;
    }
    world *battle = fuzz_create_arena(names_world(request, "old") ? 1 : RULES_NEWEST, memory);
    const player_scope *player = names_world(request, "played") ? &WHOLE_TEAM : NULL;

    if (!world_answers(number))
        apply_parts(battle, player, request, memory);
    else if (player != NULL)
        print_and_forget(world_read_for_player(battle, player, number, request, memory, &error));
    else
        print_and_forget(world_read(battle, number, request, memory, &error));
    fuzz_step_and_destroy(battle, FUZZ_TICKS);
}
