#include <iconv.h>
#include <stdlib.h>

#include "api/json/json.h"
#include "muster/v1/muster.pb-c.h"
#include "proto/support/message.h"
#include "tests/support/test.h"

static mu_error error;

static void *read_as(const ProtobufCMessageDescriptor *descriptor, const char *text)
{
    error = (mu_error){0};
    return api_json_read(descriptor, text, strlen(text), test_arena(), &error);
}

static Pb__Scenario *scenario(const char *text)
{
    Pb__Scenario *read = read_as(&pb__scenario__descriptor, text);

    CHECK_TEXT(error.message, "");
    REQUIRE(read != NULL);
    return read;
}

static void check_refusals(const char *const (*cases)[2], size_t count)
{
    for (size_t index = 0; index < count; index++) {
        CHECK_THAT(read_as(&pb__scenario__descriptor, cases[index][0]) == NULL, "accepted %s", cases[index][0]);
        CHECK_EQUAL(error.code, MU_INVALID_ARGUMENT);
        CHECK_CONTAINS(error.message, cases[index][1]);
    }
}

TEST(a_wrong_value_is_named_by_its_path_with_the_cure)
{
    static const char *const CASES[][2] = {
        {"{\"plans\":[{\"batches\":[{},{\"intnet\":\"x\"}]}]}",
         "plans[0].batches[1].intnet: unknown field; did you mean \"intent\"?"},
        {"{\"TickRate\":1}", "did you mean \"tickRate\"?"},
        {"{\"terrain\":{\"origin\":{\"latitude\":1}}}", "terrain.origin.latitude: unknown field; Vector has x, y, z"},
        {"{\"tick_rate\":1,\"tickRate\":2}", "tickRate: is a duplicate of \"tick_rate\""},
        {"{\"tick_rate\":-1}", "tickRate: must be a whole number from 0 to 4294967295"},
        {"{\"tickRate\":4294967296}", "tickRate: must be a whole number"},
        {"{\"tickRate\":1.5}", "tickRate: must be a whole number"},
        {"{\"tickRate\":true}", "tickRate: must be a number, not true"},
        {"{\"seed\":18446744073709551616}", "seed: must be a whole number from 0 to 18446744073709551615"},
        {"{\"seed\":1e19}", "seed: is too large to be exact"},
        {"{\"idleTimeout\":1e39}", "idleTimeout: is too large"},
        {"{\"idleTimeout\":\"NaN\"}", "idleTimeout: \"NaN\" is not a finite number"},
        {"{\"idleTimeout\":\"1,5\"}", "is not a finite number; write one like 1234.5"},
        {"{\"idleTimeout\":\"0x10\"}", "is not a finite number"},
        {"{\"id\":7}", "id: must be a string in quotes, not a number"},
        {"{\"id\":\"a\\u0000b\"}", "id: must not hold"},
        {"{\"running\":1}", "running: must be true or false, not a number"},
        {"{\"spawns\":{}}", "spawns: must be a list"},
        {"{\"spawns\":[null]}", "spawns[0]: must be an object in { }, not null"},
        {"{\"labels\":{\"run\":3}}", "labels.run: must be a string"},
        {"{\"attitudes\":[{\"attitude\":\"hostil\"}]}", "unknown value \"hostil\"; did you mean \"HOSTILE\"?"},
        {"{\"attitudes\":[{\"attitude\":9}]}", "use one of FRIENDLY, NEUTRAL, HOSTILE"},
        {"{\"inputs\":[{\"spawn\":{},\"order\":{}}]}", "inputs[0].order: cannot go with \"spawn\""},
        {"[]", "the JSON must be an object in { }, not a list"},
    };

    check_refusals(CASES, sizeof CASES / sizeof *CASES);
}

TEST(a_syntax_error_is_named_by_its_line_with_the_cure)
{
    static const char *const CASES[][2] = {
        {"{\"id\": \"a\",\n \"seed\": 1,\n}", "line 3, column 1: a trailing comma"},
        {"{\"spawns\": [{},\r\n]}", "line 2, column 1: a trailing comma"},
        {"{\r// why\r}", "line 2, column 1: JSON has no comments"},
        {"{\"id\": \"a\",\n\"id\": \"b\"}", "line 2, column 4: duplicate object key"},
        {"```json\n{}\n```", "Markdown fence"},
        {"examples/ford.json", "line 1, column 1: this is a file's name"},
        {"{id: 1}", "straight double quotes"},
        {"{'id': 1}", "straight double quotes"},
        {"{\xE2\x80\x9Cid\xE2\x80\x9D: 1}", "straight double quotes"},
        {"{\"id\":\xC2\xA0\"a\"}", "no-break space"},
        {"{\"running\": True}", "write true in small letters"},
        {"{\"idleTimeout\": .5}", "a digit before its point"},
        {"{\"idleTimeout\": 5.}", "a digit on each side"},
        {"{\"idleTimeout\": 1,5}", "a decimal point and no commas"},
        {"{\"idleTimeout\": NaN}", "must be finite"},
        {"{\"seed\": 007}", "without leading zeros"},
        {"{\"seed\": +7}", "without its plus sign"},
        {"{\"seed\": 1\n\"id\": \"a\"}", "is a comma or a bracket missing?"},
        {"{\"id\": \"a,\n\"labels\": {\"x\": \"y\"},\n}", "line 1"},
        {"{\"seed\": 1", "stops short"},
        {"{} {}", "nothing after it"},
        {"{\n\"id\": \"caf\xE9\"}", "line 2: is not UTF-8"},
        {"\x1F\x8B\x08", "gzip"},
    };

    check_refusals(CASES, sizeof CASES / sizeof *CASES);
}

TEST(a_number_reads_the_same_in_every_spelling)
{
    static const char *const SPELLINGS[] = {"150", "150.0", "1.5e2", "15E+1", "\"150\"", "\" +150 \"", "\"1.5e2\""};

    for (size_t index = 0; index < sizeof SPELLINGS / sizeof *SPELLINGS; index++) {
        const char *number = SPELLINGS[index];
        const Pb__Scenario *read = scenario(
            arena_print(test_arena(), "{\"seed\":%s,\"tick_rate\":%s,\"idleTimeout\":%s}", number, number, number));

        CHECK(read->seed == 150 && read->tick_rate == 150 && read->idle_timeout == 150);
    }
}

TEST(the_greatest_seed_is_exact_with_or_without_quotes)
{
    CHECK(scenario("{\"seed\": 18446744073709551615, \"id\": \"12345678901234567890\"}")->seed == UINT64_MAX);
    CHECK(scenario("{\"seed\": \"18446744073709551615\"}")->seed == UINT64_MAX);
    CHECK(scenario("{\"seed\": 9007199254740993}")->seed == 9007199254740993U);
}

TEST(null_is_silence_and_zero_is_not)
{
    const Pb__Scenario *silent = scenario("{\"tickRate\": null, \"terrain\": null, \"spawns\": null}");

    CHECK(!PB_HAS(silent, tick_rate) && silent->tick_rate == 30 && silent->terrain == NULL);
    CHECK(PB_HAS(scenario("{\"tickRate\": 0}"), tick_rate));
    CHECK(scenario(" \n")->n_spawns == 0);
}

TEST(an_enum_reads_in_any_letter_case_or_by_number)
{
    const Pb__ListEventsRequest *read =
        read_as(&pb__list_events_request__descriptor, "{\"type\": [\"agent_died\", \"agentDied\", \"AGENT-DIED\", 3]}");

    REQUIRE(read != NULL && read->n_type == 4);
    for (size_t index = 0; index < read->n_type; index++)
        CHECK_EQUAL(read->type[index], PB__EVENT__TYPE__AGENT_DIED);
}

static void check_saved_as(const char *encoding, const char *text)
{
    char saved[512];
    char *from = (char *)text;
    char *to = saved;
    size_t left = strlen(text);
    size_t room = sizeof saved;
    iconv_t converter = iconv_open(encoding, "UTF-8");

    CHECK(iconv(converter, &from, &left, &to, &room) == 0);
    iconv_close(converter);
    const Pb__Scenario *read =
        (void *)api_json_read(&pb__scenario__descriptor, saved, (size_t)(to - saved), test_arena(), &error);
    REQUIRE(read != NULL);
    CHECK_TEXT(read->labels[0]->value, "\xC3\xA9\xF0\x9F\x8F\xB9");
    CHECK(api_json_read(&pb__scenario__descriptor, saved, (size_t)(to - saved) - 9, test_arena(), &error) == NULL);
}

TEST(text_reads_the_same_in_every_unicode_encoding)
{
    static const char *const ENCODINGS[] = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"};
    static const char MARKED[] = "\xEF\xBB\xBF{\r\n\"labels\": {\"a\": \"\xC3\xA9\xF0\x9F\x8F\xB9\"}\r\n}\r\n";

    for (size_t index = 0; index < sizeof ENCODINGS / sizeof *ENCODINGS; index++) {
        check_saved_as(ENCODINGS[index], MARKED);
        check_saved_as(ENCODINGS[index], MARKED + 3);
    }
}

/* Each query within a query is two levels: a list and an object. */
static const char *nested_queries(int count, const char *innermost)
{
    const char *text = innermost;

    for (int level = 0; level < count; level++)
        text = arena_print(test_arena(), "{\"anyOf\":[%s]}", text);
    return text;
}

TEST(nesting_is_read_up_to_its_limit_and_no_further)
{
    CHECK(read_as(&pb__tag_query__descriptor, nested_queries(31, "{\"any\":[\"[[[[\"]}")) != NULL);
    CHECK(read_as(&pb__tag_query__descriptor, nested_queries(32, "{}")) == NULL);
    CHECK_CONTAINS(error.message, "limit of 64 levels");
}

TEST(decoding_stops_at_its_memory_budget)
{
    api_buffer text = {0};
    arena memory = {0};

    api_buffer_add_text(&text, "{\"spawns\":[{}");
    for (int count = 0; count < 20000; count++)
        api_buffer_add_text(&text, ",{}");
    api_buffer_add_text(&text, "]}");
    for (size_t mebibytes = 1; mebibytes <= 7; mebibytes += 6) { /* too little for the tree, then for the message */
        CHECK(!api_json_read_into(&PB_NEW(&memory, Scenario)->base, text.data, text.size, mebibytes << 20, &memory,
                                  &error));
        CHECK_EQUAL(error.code, MU_RESOURCE_EXHAUSTED);
        CHECK(memory.used <= mebibytes << 20);
        arena_clear(&memory);
    }
    CHECK(api_json_read_into(&PB_NEW(&memory, Scenario)->base, text.data, text.size, 16 << 20, &memory, &error));
    arena_clear(&memory);
    api_buffer_free(&text);
}

static bool set(void *message, const char *name, const char *value)
{
    return api_json_set_parameter(message, name, value, test_arena(), &error);
}

TEST(parameters_fill_nested_fields_lists_and_maps)
{
    Pb__Scenario *read = PB_NEW(test_arena(), Scenario);

    REQUIRE(set(read, "stream.camera.x", "1.5") && set(read, "stream.visible_to", "0") && set(read, "running", "") &&
            set(read, "labels.a.b", "c,d"));
    CHECK(read->stream->camera->x == 1.5F && PB_HAS(read->stream, visible_to) && read->running);
    CHECK_TEXT(read->labels[0]->key, "a.b");
    CHECK_TEXT(read->labels[0]->value, "c,d");

    Pb__Selector *selector = PB_NEW(test_arena(), Selector);
    REQUIRE(set(selector, "ids", "1,2") && set(selector, "ids", "3"));
    CHECK(selector->n_ids == 3 && selector->ids[1] == 2 && selector->ids[2] == 3);
}

TEST(a_wrong_parameter_is_named)
{
    Pb__View *view = PB_NEW(test_arena(), View);

    CHECK(!set(view, "camera", "1,2"));
    CHECK_CONTAINS(error.message, "as in camera.x=");
    CHECK(!set(view, "maxAgent", "1"));
    CHECK_CONTAINS(error.message, "did you mean \"maxAgents\"");
    CHECK(!set(view, "columns", "\xFF"));
    CHECK(set(view, "region.box.min.x", "1") && !set(view, "region.circle.radius", "1"));
    CHECK_CONTAINS(error.message, "region.circle: cannot go with \"box\"");
}
