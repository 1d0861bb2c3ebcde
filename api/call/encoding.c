#include "api/call/encoding.h"

#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "api/gzip.h"
#include "api/json/json.h"
#include "api/json/numbers.h"
#include "proto/support/field.h"

typedef struct payload_item {
    const ProtobufCMessage *message;
    uint64_t event_id;
    size_t end[API_FORMAT_COUNT]; /* in each encoding */
} payload_item;

struct api_payload {
    atomic_uint references;
    arena memory;
    api_buffer items;
    void (*release)(void *context);
    void *context;
    uint32_t timeline; /* 0 if it has none */
    bool is_key;
    atomic_uint_fast64_t *account;
    size_t counted_bytes;
    pthread_mutex_t lock;
    bool encoded[API_FORMAT_COUNT];
    api_buffer encodings[API_FORMAT_COUNT];
};

static void encode_event(api_buffer *out, const ProtobufCMessage *message, uint64_t event_id)
{
    char digits[API_NUMBER_SIZE];

    if (event_id != 0) {
        api_buffer_add_text(out, "id: ");
        api_buffer_add(out, digits, (size_t)(api_format_unsigned(digits, event_id) - digits));
        api_buffer_add_text(out, "\n");
    }
    api_buffer_add_text(out, "data: ");
    api_json_write(out, message);
    api_buffer_add_text(out, "\n\n");
}

/* It starts as a comment, as a heartbeat does, and has no data. So it is no event, and only sets the id
 * to resume by. */
static void encode_resumption(api_buffer *out, uint64_t event_id, uint32_t timeline)
{
    char digits[API_NUMBER_SIZE];

    api_buffer_add_text(out, ":\nid: ");
    for (uint32_t count = 0; count < timeline; count++)
        api_buffer_add_text(out, "0");
    api_buffer_add(out, digits, (size_t)(api_format_unsigned(digits, event_id) - digits));
    api_buffer_add_text(out, "\n\n");
}

void api_encode(api_buffer *out, api_format format, const ProtobufCMessage *message, uint64_t event_id)
{
    if (format == API_PROTOBUF) {
        char *end = api_buffer_reserve(out, protobuf_c_message_get_packed_size(message));

        if (end != NULL)
            out->size += protobuf_c_message_pack(message, (uint8_t *)end);
    } else if (format == API_EVENTS || format == API_RESUMABLE_EVENTS) {
        encode_event(out, message, event_id);
    } else {
        api_json_write(out, message);
    }
}

ProtobufCBinaryData *api_raw_data(const ProtobufCMessage *chunk)
{
    return field_member(chunk, protobuf_c_message_descriptor_get_field_by_name(chunk->descriptor, "data"));
}

api_payload *api_payload_create(void)
{
    api_payload *payload = calloc(1, sizeof *payload);

    if (payload != NULL) {
        atomic_init(&payload->references, 1);
        pthread_mutex_init(&payload->lock, NULL);
    }
    return payload;
}

arena *api_payload_arena(api_payload *payload)
{
    return &payload->memory;
}

bool api_payload_add(api_payload *payload, const ProtobufCMessage *message, uint64_t event_id)
{
    for (size_t format = 0; format < API_FORMAT_COUNT; format++)
        assert(!payload->encoded[format]); /* A payload does not change once it has been sent. */
    if (message == NULL || payload->memory.failed)
        return false;
    api_buffer_add(&payload->items, &(payload_item){.message = message, .event_id = event_id}, sizeof(payload_item));
    return !payload->items.failed;
}

void api_payload_set_timeline(api_payload *payload, uint32_t timeline)
{
    assert(timeline >= 1 && timeline <= API_TIMELINES);
    payload->timeline = timeline;
}

void api_payload_mark_key(api_payload *payload)
{
    payload->is_key = true;
}

bool api_payload_is_key(const api_payload *payload)
{
    return payload->is_key;
}

static void count_bytes(api_payload *payload, size_t size)
{
    if (payload->account == NULL)
        return;
    payload->counted_bytes += size;
    atomic_fetch_add(payload->account, size);
}

void api_payload_count_on(api_payload *payload, atomic_uint_fast64_t *bytes)
{
    assert(payload->account == NULL);
    payload->account = bytes;
    count_bytes(payload, payload->memory.used);
}

void api_payload_on_release(api_payload *payload, void (*release)(void *context), void *context)
{
    assert(payload->release == NULL);
    payload->release = release;
    payload->context = context;
}

api_payload *api_payload_retain(api_payload *payload)
{
    const unsigned before = atomic_fetch_add(&payload->references, 1);

    assert(before > 0);
    return payload;
}

void api_payload_release(api_payload *payload)
{
    if (payload == NULL || atomic_fetch_sub(&payload->references, 1) != 1)
        return;
    if (payload->release != NULL)
        payload->release(payload->context);
    if (payload->account != NULL)
        atomic_fetch_sub(payload->account, payload->counted_bytes);
    for (size_t format = 0; format < API_FORMAT_COUNT; format++)
        api_buffer_free(&payload->encodings[format]);
    api_buffer_free(&payload->items);
    arena_clear(&payload->memory);
    pthread_mutex_destroy(&payload->lock);
    free(payload);
}

size_t api_payload_count(const api_payload *payload)
{
    return payload->items.size / sizeof(payload_item);
}

const ProtobufCMessage *api_payload_message(const api_payload *payload, size_t index)
{
    assert(index < api_payload_count(payload));
    return ((const payload_item *)(const void *)payload->items.data)[index].message;
}

static void gzip_in_place(api_buffer *encoding)
{
    api_buffer plain = *encoding;

    *encoding = (api_buffer){.failed = plain.failed};
    if (!plain.failed)
        api_gzip_make_piece(encoding, (api_bytes){plain.data, plain.size});
    api_buffer_free(&plain);
}

/* With the lock held. */
static void encode_all(api_payload *payload, api_format format)
{
    payload_item *items = (payload_item *)(void *)payload->items.data;
    api_buffer *encoding = &payload->encodings[format];
    const api_format plain = format == API_GZIP_EVENTS             ? API_EVENTS
                             : format == API_GZIP_RESUMABLE_EVENTS ? API_RESUMABLE_EVENTS
                                                                   : format;
    const size_t count = api_payload_count(payload);

    for (size_t index = 0; index < count; index++) {
        api_encode(encoding, plain, items[index].message, items[index].event_id);
        if (plain == API_RESUMABLE_EVENTS && payload->timeline != 0)
            encode_resumption(encoding, items[index].event_id, payload->timeline);
        items[index].end[format] = encoding->size;
    }
    if (plain != format) {
        gzip_in_place(encoding);
        items[count - 1].end[format] = encoding->size;
    }
    payload->encoded[format] = true;
    count_bytes(payload, encoding->size);
}

bool api_payload_encode(api_payload *payload, api_format format, size_t first, size_t count, api_bytes *bytes)
{
    payload_item *items = (payload_item *)(void *)payload->items.data;
    const api_buffer *encoding = &payload->encodings[format];

    /* Only a payload with a timeline differs between the two. */
    if (format == API_RESUMABLE_EVENTS && payload->timeline == 0)
        return api_payload_encode(payload, API_EVENTS, first, count, bytes);
    if (format == API_GZIP_RESUMABLE_EVENTS && payload->timeline == 0)
        return api_payload_encode(payload, API_GZIP_EVENTS, first, count, bytes);
    if (format == API_UNENCODED)
        return true;
    if (format == API_RAW) {
        const ProtobufCBinaryData *raw = api_raw_data(items[first].message);

        *bytes = (api_bytes){(const char *)raw->data, raw->len};
        return true;
    }
    pthread_mutex_lock(&payload->lock);
    if (!payload->encoded[format])
        encode_all(payload, format);
    pthread_mutex_unlock(&payload->lock);
    if (encoding->failed)
        return false;

    const size_t start = first > 0 ? items[first - 1].end[format] : 0;
    *bytes = (api_bytes){encoding->data + start, items[first + count - 1].end[format] - start};
    return true;
}
