#include "api/access/checks.h"
#include "tests/unit/api/fake_server.h"

static const api_rights *find(const api_tokens *tokens, const char *token)
{
    return api_tokens_find(tokens, token, strlen(token));
}

TEST(a_token_file_gives_each_token_its_rights)
{
    static const char TEXT[] = "\xEF\xBB\xBF# who may call\r\n  " FULL_TOKEN "\r\n\r\n" READER_TOKEN
                               "\tREAD-ONLY # a viewer\r\n" PLAYER_TOKEN " player arena 0";
    api_tokens *tokens = api_tokens_parse(TEXT, sizeof TEXT - 1, NULL);

    REQUIRE(tokens != NULL);
    CHECK_EQUAL(find(tokens, FULL_TOKEN)->role, API_FULL);
    CHECK_EQUAL(find(tokens, READER_TOKEN)->role, API_READ_ONLY);
    CHECK_EQUAL(find(tokens, PLAYER_TOKEN)->role, API_PLAYER);
    CHECK_TEXT(find(tokens, PLAYER_TOKEN)->world, "arena");
    CHECK(find(tokens, "") == NULL && find(tokens, FULL_TOKEN "0") == NULL);
    CHECK(api_tokens_find(tokens, FULL_TOKEN, strlen(FULL_TOKEN) - 1) == NULL);
    CHECK(api_tokens_find(tokens, FULL_TOKEN, sizeof FULL_TOKEN) == NULL);
    api_tokens_destroy(tokens);
}

TEST(a_wrong_token_file_is_refused_by_line_without_quoting_a_token)
{
    static const char *const CASES[][2] = {
        {"# nobody\n", "holds no token"},
        {"\nshort-0123", "line 2: a token is 16 to 256"},
        {FULL_TOKEN "\n" FULL_TOKEN " read-only", "line 2: repeats"},
        {FULL_TOKEN " readonly", "line 1: after the token"},
        {FULL_TOKEN " " READER_TOKEN, "line 1: after the token"},
        {FULL_TOKEN " player arena", "line 1: after the token"},
        {FULL_TOKEN " player \"arena\" 2", "line 1: after the token"},
        {FULL_TOKEN " player arena 256", "line 1: after the token"},
    };
    mu_error error;

    for (size_t index = 0; index < sizeof CASES / sizeof *CASES; index++) {
        CHECK(api_tokens_parse(CASES[index][0], strlen(CASES[index][0]), &error) == NULL);
        CHECK_CONTAINS(error.message, CASES[index][1]);
        CHECK(strstr(error.message, "0123") == NULL);
    }
}

static bool origin_allowed(const api_policy *policy, const char *origin, const char *host, uint16_t dashboard_port)
{
    return api_check_browser(policy, &(api_address){.host = "0.0.0.0"}, host, origin, dashboard_port, NULL);
}

static bool host_allowed(const api_policy *policy, const char *host)
{
    return api_check_browser(policy, &(api_address){.host = "127.0.0.1"}, host, NULL, 0, NULL);
}

TEST(only_the_dashboard_and_listed_origins_are_allowed)
{
    const api_policy policy = {.origins = (const char *[]){"https://tools.example/"}, .origin_count = 1};

    CHECK(origin_allowed(&policy, "http://localhost:8080", "localhost:8080", 0));
    CHECK(origin_allowed(&policy, "https://tools.example", "localhost:8080", 0));
    CHECK(!origin_allowed(&policy, "https://tools.exampl", "localhost:8080", 0));
    CHECK(!origin_allowed(&policy, "http://localhost:3000", "localhost:8080", 0));
    CHECK(!origin_allowed(&policy, "null", "localhost:8080", 0));
    CHECK(origin_allowed(&policy, "http://localhost:8080", "127.0.0.1:5556", 8080));
    CHECK(origin_allowed(&policy, "https://battle.example", "battle.example:5556", 443));
    CHECK(!origin_allowed(&policy, "http://elsewhere.example:8080", "127.0.0.1:5556", 8080));
    CHECK(!origin_allowed(&policy, "http://localhost:3000", "127.0.0.1:5556", 8080));
}

TEST(a_host_must_name_this_machine)
{
    const api_policy policy = {.advertised_host = "muster.test"};

    CHECK(host_allowed(&policy, "LOCALHOST") && host_allowed(&policy, "127.0.0.1:80"));
    CHECK(host_allowed(&policy, "[::1]") && host_allowed(&policy, "muster.test:8080"));
    CHECK(!host_allowed(&policy, "127.0.0.1.example") && !host_allowed(&policy, "localhost.example:80"));
}

TEST(with_named_hosts_a_rebound_page_is_not_the_dashboard)
{
    const api_policy policy = {.hosts = (const char *[]){"muster"}, .host_count = 1};

    CHECK(host_allowed(&policy, "Muster:8080") && host_allowed(&policy, "localhost:8080"));
    CHECK(!host_allowed(&policy, "muster.example:8080"));
    CHECK(origin_allowed(&policy, "http://muster:8080", "muster:5556", 8080));
    CHECK(!origin_allowed(&policy, "http://rebound.example:8080", "rebound.example:5556", 8080));
    CHECK(!origin_allowed(&policy, "http://rebound.example:8080", "muster:5556", 8080));
}

TEST(an_address_is_a_host_and_a_port)
{
    api_address address;

    CHECK(api_address_parse("[::1]:80", &address, NULL) && strcmp(address.host, "::1") == 0 && address.port == 80);
    CHECK(api_address_parse("tcp://:5555", &address, NULL) && api_host_is_wildcard(address.host));
    CHECK(!api_address_parse("8080", &address, NULL) && !api_address_parse("a:65536", &address, NULL));
    CHECK(!api_address_parse("::1:80", &address, NULL) && !api_address_parse("a:", &address, NULL));
}
