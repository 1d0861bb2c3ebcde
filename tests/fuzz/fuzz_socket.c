/* What a player says on an open socket. The first byte is how many bytes arrive at a time. */
#include <stdlib.h>

#include "api/websocket.h"
#include "muster/v1/connect.pb-c.h"
#include "service/compact/decoder.h"
#include "service/compact/encoder.h"
#include "service/streams/pacing.h"
#include "sim/view/frames.h"
#include "tests/fuzz/fuzz.h"

enum {
    MAX_MESSAGE_BYTES = 2000,
    MOST_REQUESTS = 16
};

typedef struct fuzzed_player {
    world *battle;
    const Pb__View *view;
    compact_encoder encoder;
    compact_decoder decoder;
    frame_pacing pacing;
    int64_t requests;
    arena memory;
} fuzzed_player;

static ssize_t send_slowly(void *context, const uint8_t *bytes, size_t size, bool more_follows)
{
    (void)context;
    (void)bytes;
    (void)more_follows;
    return size < 7 ? (ssize_t)size : 7;
}

static void show_frame(fuzzed_player *self)
{
    const Pb__Frame *plain = frames_take(self->battle, self->view, &self->memory);
    Pb__Frame *decoded = NULL;
    mu_error error = {0};

    if (plain == NULL)
        abort();
    const Pb__Frame *sent =
        compact_encode(&self->encoder, plain, self->view->precision, COMPACT_CHAINED, &self->memory);
    fuzz_insist(sent != NULL && sent->compact->number == self->pacing.sent, "a frame has the wrong number");
    fuzz_insist(compact_decode(&self->decoder, sent, &self->memory, &decoded, &error) == COMPACT_DECODED,
                error.message);
    fuzz_insist(decoded->agents->n_id == plain->agents->n_id, "a frame has lost rows");
}

/* False if the server would close the socket. */
static bool take_message(fuzzed_player *self, const api_websocket_message *message, mu_error *error)
{
    fuzz_insist(!message->is_text && message->size <= MAX_MESSAGE_BYTES, "a forbidden message got through");
    const Pb__ConnectRequest *request =
        message_unpack(&self->memory, &pb__connect_request__descriptor, message->data, message->size, error);

    if (request == NULL || !frames_check_view(request->view, NULL, error))
        return false;
    if (++self->requests > MOST_REQUESTS || !pacing_acknowledge(&self->pacing, request->acknowledge, self->requests))
        return mu_fail(error, MU_INVALID_ARGUMENT, "enough");
    if (request->view != NULL)
        self->view = request->view;
    if (request->call != NULL)
        fuzz_apply_as_player(self->battle, &request->call->base, &self->memory);
    if (world_tick(self->battle, error) && pacing_try_send(&self->pacing, self->requests))
        show_frame(self);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    api_websocket *socket =
        api_websocket_create(&(api_websocket_options){.max_message_bytes = MAX_MESSAGE_BYTES, .send = send_slowly});
    fuzzed_player player = {.view = PB_DEFAULT(View)};
    api_websocket_message message;
    mu_error outcome = {MU_OK};
    bool going = true;

    player.battle = fuzz_create_arena(RULES_NEWEST, &player.memory);
    for (size_t at = 1; going && at < size; at += data[0] + 1U) {
        api_websocket_feed(socket, data + at, size - at < data[0] + 1U ? size - at : data[0] + 1U);
        while (going && api_websocket_take(socket, &message))
            going = take_message(&player, &message, &outcome);
        api_websocket_flush(socket);
    }
    api_websocket_close(socket, api_websocket_fault(socket) != NULL ? api_websocket_fault(socket) : &outcome);
    for (size_t tries = 0; !api_websocket_has_sent_close(socket); tries++)
        fuzz_insist(api_websocket_flush(socket) && tries <= size + 100, "no close frame was sent");
    api_websocket_destroy(socket);
    compact_encoder_clear(&player.encoder);
    compact_decoder_clear(&player.decoder);
    fuzz_step_and_destroy(player.battle, 1);
    arena_clear(&player.memory);
    return 0;
}
