#include <stdlib.h>

#include "api/call/transport.h"
#include "tests/unit/api/fake_server.h"

static void destroy(api_call *call)
{
    free(call);
}

TEST(a_call_that_closes_before_its_request_arrives_is_released_once_and_never_dispatched)
{
    static const api_call_operations OPERATIONS = {.transport = API_GRPC, .destroy = destroy};
    enum {
        CALLS = 200
    };
    fake_server *fake = fake_start((api_server_options){0});

    for (int count = 0; count < CALLS; count++) {
        api_call *call = calloc(1, sizeof *call);

        REQUIRE(call != NULL);
        api_call_init(call, fake->server, &OPERATIONS);
        call->method = &schema_methods[METHOD_GET_SERVER];
        api_call_close(call);
        api_call_start(call);
        api_call_release(call);
    }
    AWAIT(fake->reports == CALLS);
    CHECK_EQUAL(fake->last_code, MU_CANCELLED);
    CHECK_EQUAL(fake->dispatched, 0);
}
