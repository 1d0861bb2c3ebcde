#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/json/json.h"
#include "api/json/numbers.h"
#include "muster/v1/muster.pb-c.h"
#include "proto/support/message.h"
#include "tests/support/test.h"

static const char *printed(const void *message)
{
    return test_defer(free, api_json_print(message));
}

static const char *reprinted(const ProtobufCMessageDescriptor *descriptor, const char *text)
{
    const ProtobufCMessage *message = api_json_read(descriptor, text, strlen(text), test_arena(), NULL);

    REQUIRE(message != NULL);
    return printed(message);
}

TEST(plain_fields_print_at_their_defaults_and_unset_ones_do_not)
{
    CHECK_TEXT(reprinted(&pb__selector__descriptor, "{}"), "{\"ids\":[],\"all\":false}");
    CHECK_TEXT(reprinted(&pb__selector__descriptor, "{\"team\":0,\"squad\":\"\",\"region\":{}}"),
               "{\"ids\":[],\"all\":false,\"team\":0,\"squad\":\"\",\"region\":{}}");
}

TEST(maps_enums_and_wide_integers_follow_the_proto3_mapping)
{
    const char *text = reprinted(&pb__world__descriptor, "{\"labels\":{\"a\":\"b\"},\"state\":\"paused\",\"seed\":7}");

    CHECK_CONTAINS(text, "\"labels\":{\"a\":\"b\"},\"state\":\"PAUSED\"");
    CHECK_CONTAINS(text, "\"seed\":\"7\",\"tickRate\":0");
    CHECK_CONTAINS(reprinted(&pb__server__descriptor, "{\"limits\":{\"a\":1,\"b\":2}}"), "{\"a\":\"1\",\"b\":\"2\"}");
}

TEST(bytes_read_in_either_alphabet_and_print_padded)
{
    CHECK_TEXT(reprinted(&pb__chunk__descriptor, "{\"data\":\"-_8\"}"), "{\"data\":\"+/8=\"}");
    CHECK_TEXT(reprinted(&pb__chunk__descriptor, "{\"data\":\"TXVzdGVyIQ==\"}"), "{\"data\":\"TXVzdGVyIQ==\"}");
    CHECK(api_json_read(&pb__chunk__descriptor, "{\"data\":\"a b\"}", 14, test_arena(), NULL) == NULL);
}

TEST(any_bytes_make_a_sound_string)
{
    Pb__GetWorldRequest request = PB__GET_WORLD_REQUEST__INIT;

    request.world = "\"\\\n\x01\xC3\xA9";
    CHECK_TEXT(printed(&request), "{\"world\":\"\\\"\\\\\\n\\u0001\xC3\xA9\"}");
    request.world = "a\xC3";
    CHECK_TEXT(printed(&request), "{\"world\":\"a\\ufffd\"}");
}

TEST(every_message_reads_back_what_it_prints)
{
    for (size_t index = 0; index < schema_message_count; index++) {
        const char *text = printed(schema_of(schema_messages[index])->defaults);

        CHECK_TEXT(reprinted(schema_messages[index], text), text);
    }
}

static const char *as_float(float value)
{
    static char text[API_NUMBER_SIZE + 1];

    *api_format_float(text, value) = '\0';
    return text;
}

TEST(floats_print_in_their_shortest_form)
{
    static const struct {
        float value;
        const char *text;
    } CASES[] = {{0.1F, "0.1"},        {-0.0F, "0"},
                 {-2.5F, "-2.5"},      {100, "100"},
                 {1e-5F, "0.00001"},   {1e-7F, "1e-7"},
                 {1e9F, "1000000000"}, {1.0F / 3, "0.33333334"},
                 {1e-45F, "1e-45"},    {3.4028235e38F, "3.4028235e38"},
                 {NAN, "\"NaN\""},     {-INFINITY, "\"-Infinity\""}};
    char text[API_NUMBER_SIZE + 1];

    for (size_t index = 0; index < sizeof CASES / sizeof *CASES; index++)
        CHECK_TEXT(as_float(CASES[index].value), CASES[index].text);
    *api_format_double(text, 0.1 + 0.2) = '\0';
    CHECK_TEXT(text, "0.30000000000000004");
    *api_format_signed(text, INT64_MIN) = '\0';
    CHECK_TEXT(text, "-9223372036854775808");
}

static int significant_digits(const char *text)
{
    int count = 0;
    int zeros = 0;

    for (text += strspn(text, "0."); *text != '\0' && *text != 'e'; text++) {
        if (*text == '0') {
            zeros++;
        } else if (*text != '.') {
            count += zeros + 1;
            zeros = 0;
        }
    }
    return count;
}

TEST(a_float_reads_back_exactly_and_would_not_with_a_digit_less)
{
    for (uint32_t bits = 1; bits < 0x7F800000; bits += 104729) {
        char shorter[API_NUMBER_SIZE];
        float value = 0;

        memcpy(&value, &bits, sizeof value);
        const char *text = as_float(value);
        const int digits = significant_digits(text);
        snprintf(shorter, sizeof shorter, "%.*e", digits > 1 ? (digits - 2) % 10 : 0, (double)value);
        REQUIRE((float)strtod(text, NULL) == value);
        REQUIRE(digits == 1 || (float)strtod(shorter, NULL) != value);
    }
}
