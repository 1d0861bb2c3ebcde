/* What a peer says on the WebSocket port: a handshake, and then frames. */
#include <stdlib.h>
#include <string.h>

#include "api/nng/handshake.h"
#include "tests/fuzz/fuzz.h"

static void answer_handshake(uint8_t *bytes, size_t size)
{
    handshake request;
    mu_error error;
    const bool sound = handshake_read(bytes, size, &request, &error) && handshake_check(&request, &error);
    parcel *answer = sound ? handshake_acceptance(&request) : handshake_refusal(&error);

    fuzz_insist(answer != NULL && handshake_size(answer->bytes, answer->size) > 0, "the answer is not HTTP");
    parcel_release(answer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *bytes = memcpy(malloc(size + !size), data, size);
    size_t start = handshake_size(bytes, size);

    if (start > 0)
        answer_handshake(bytes, start);
    for (size_t used = 0;; start += used) {
        parcel *answer = NULL;
        const wire_remark remark = wire_read_remark(bytes + start, size - start, &used, &answer);

        parcel_release(answer);
        if (remark == WIRE_UNFINISHED || remark == WIRE_FAREWELL)
            break;
        fuzz_insist(used <= size - start, "a frame was read past its end");
    }
    free(bytes);
    return 0;
}
