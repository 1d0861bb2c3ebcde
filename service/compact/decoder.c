#include "service/compact/decoder.h"

#include <assert.h>
#include <string.h>
#include <zlib.h>

#include "sim/view/capture.h"

static const float LEAST_STEP = 1e-6f;
static const float GREATEST_STEP = 1e6f;

typedef struct frame_parser {
    const compact_state *base; /* NULL for a key frame */
    compact_state *now;
    arena scratch;
    const uint8_t *at;
    const uint8_t *end;
    mu_error *error;

    /* For the table being read, each with room for all its rows. */
    size_t table;
    compact_pairing pairing;
    uint32_t *codes;
    uint32_t *expected;
} frame_parser;

static bool refuse(mu_error *error, const char *fault)
{
    return mu_fail(error, MU_DATA_LOSS, "a compact frame is damaged: %s", fault);
}

static bool refuse_size(mu_error *error, size_t limit)
{
    return mu_fail(error, MU_RESOURCE_EXHAUSTED, "a compact frame needs more memory than there is, or than %zu bytes",
                   limit);
}

/* ---- Bytes ---- */

/* NULL if there are not so many. */
static const uint8_t *take_bytes(frame_parser *self, size_t size)
{
    const uint8_t *bytes = self->at;

    if (size > (size_t)(self->end - self->at)) {
        refuse(self->error, "its data ends too soon");
        return NULL;
    }
    self->at += size;
    return bytes;
}

/* Into `codes`. */
static bool read_planes(frame_parser *self, uint32_t count)
{
    if (count == 0)
        return true;
    const uint8_t *planes = take_bytes(self, 1);
    if (planes == NULL)
        return false;
    if (*planes > COMPACT_MAX_PLANES)
        return refuse(self->error, "a number has more than four bytes");
    memset(self->codes, 0, count * sizeof *self->codes);
    for (unsigned shift = 0; shift < 8U * *planes; shift += 8) {
        const uint8_t *plane = take_bytes(self, count);

        if (plane == NULL)
            return false;
        for (uint32_t i = 0; i < count; i++)
            self->codes[i] |= (uint32_t)plane[i] << shift;
    }
    return true;
}

/* ---- Rows ---- */

static bool read_kept(frame_parser *self, const compact_rows *rows, const compact_rows *before)
{
    compact_pairing *pairing = &self->pairing;
    const uint8_t *kept_bits = take_bytes(self, ((size_t)before->count + 7) / 8);

    if (kept_bits == NULL)
        return false;
    for (uint32_t row = 0; row < before->count; row++) {
        if ((kept_bits[row / 8] >> row % 8 & 1) == 0)
            continue;
        if (pairing->kept_count == rows->count)
            return refuse(self->error, "it keeps more rows than it has");
        pairing->kept_in_base[pairing->kept_count++] = row;
    }
    pairing->added_count = rows->count - pairing->kept_count;
    return true;
}

/* Merges the kept ids with the added ones. */
static bool read_ids(frame_parser *self, compact_rows *rows, const compact_rows *before)
{
    compact_pairing *pairing = &self->pairing;
    uint32_t kept = 0;
    uint32_t added = 0;

    if (!read_kept(self, rows, before) || !read_planes(self, pairing->added_count))
        return false;
    for (uint32_t i = 1; i < pairing->added_count; i++)
        self->codes[i] += self->codes[i - 1];
    for (uint32_t row = 0; row < rows->count; row++) {
        const uint64_t next_kept = kept < pairing->kept_count ? before->ids[pairing->kept_in_base[kept]] : UINT64_MAX;

        if (added < pairing->added_count && self->codes[added] < next_kept) {
            rows->ids[row] = self->codes[added];
            pairing->added[added++] = row;
        } else {
            rows->ids[row] = (uint32_t)next_kept;
            pairing->kept[kept++] = row;
        }
        if (row > 0 && rows->ids[row] <= rows->ids[row - 1])
            return refuse(self->error, "its ids are repeated or out of order");
    }
    return true;
}

/* ---- Columns ---- */

static bool read_component(frame_parser *self, size_t index, uint32_t component)
{
    const compact_rows *rows = &self->now->tables[self->table];
    const Pb__CompactColumn *column = rows->columns[index];
    const compact_pairing *pairing = &self->pairing;
    const bool flags = column->prediction == PB__COMPACT_COLUMN__PREDICTION__FLAGS;
    uint32_t *values = rows->values[index] + (size_t)component * rows->count;
    uint32_t previous = 0;

    if (!read_planes(self, pairing->kept_count))
        return false;
    compact_predict(self->now, self->base, self->table, index, component, pairing, self->expected);
    for (uint32_t i = 0; i < pairing->kept_count; i++) {
        values[pairing->kept[i]] =
            flags ? self->expected[i] ^ self->codes[i]
                  : compact_wrap(self->expected[i] + compact_unzigzag(self->codes[i]), column->turn_bits);
    }
    if (!read_planes(self, pairing->added_count))
        return false;
    for (uint32_t i = 0; i < pairing->added_count; i++) {
        previous = compact_wrap(previous + compact_unzigzag(self->codes[i]), column->turn_bits);
        values[pairing->added[i]] = previous;
    }
    return true;
}

static bool is_sound_column(Pb__CompactColumn *const *columns, size_t index)
{
    const Pb__CompactColumn *column = columns[index];

    if (column->field <= 1 || column->width < 1 || column->width > COMPACT_MAX_WIDTH ||
        column->turn_bits > COMPACT_MAX_TURN_BITS)
        return false;
    if (column->step != 0 && !(column->step >= LEAST_STEP && column->step <= GREATEST_STEP))
        return false;
    if (column->prediction != PB__COMPACT_COLUMN__PREDICTION__MOVING)
        return (unsigned)column->prediction <= PB__COMPACT_COLUMN__PREDICTION__FLAGS;
    return column->width == 1 && column->step != 0 && column->velocity < index;
}

static bool check_columns(const Pb__CompactTable *described, mu_error *error)
{
    if (described->n_columns > COMPACT_MAX_COLUMNS)
        return refuse(error, "a table has too many columns");
    for (size_t i = 0; i < described->n_columns; i++) {
        if (!is_sound_column(described->columns, i))
            return refuse(error, "a column is not described properly");
    }
    return true;
}

static bool read_table(frame_parser *self, const Pb__CompactTable *described)
{
    static const compact_rows NO_ROWS = {0};
    const bool fresh = described->fresh || self->base == NULL;
    const compact_rows *before = fresh ? &NO_ROWS : &self->base->tables[self->table];
    compact_rows *rows = &self->now->tables[self->table];

    if (!check_columns(described, self->error))
        return false;
    self->codes = arena_take(&self->scratch, described->rows, sizeof *self->codes);
    self->expected = arena_take(&self->scratch, described->rows, sizeof *self->expected);
    if (!compact_pairing_create(&self->pairing, described->rows, &self->scratch) ||
        !compact_rows_create(rows, described->rows, fresh ? described->columns : before->columns,
                             fresh ? described->n_columns : before->column_count, &self->now->memory))
        return refuse_size(self->error, self->scratch.budget);
    if (rows->count == 0)
        return true;
    if (!read_ids(self, rows, before))
        return false;
    for (size_t index = 0; index < rows->column_count; index++) {
        for (uint32_t component = 0; component < rows->columns[index]->width; component++) {
            if (!read_component(self, index, component))
                return false;
        }
    }
    return true;
}

/* ---- The plain frame ---- */

static void set_column(ProtobufCMessage *table, const ProtobufCFieldDescriptor *field, const compact_rows *rows,
                       size_t index, arena *memory)
{
    const Pb__CompactColumn *column = rows->columns[index];
    const size_t width = column->width;
    uint32_t *plain = arena_take(memory, rows->count * width, sizeof *plain);
    const bool scaled = field->type == PROTOBUF_C_TYPE_FLOAT && column->step != 0;

    if (plain == NULL)
        return;
    for (size_t component = 0; component < width; component++) {
        const uint32_t *values = rows->values[index] + component * rows->count;

        for (uint32_t row = 0; row < rows->count; row++) {
            const float number = (float)((int32_t)values[row] * (double)column->step);

            memcpy(&plain[row * width + component], scaled ? (const void *)&number : &values[row], sizeof *plain);
        }
    }
    *(void **)field_member(table, field) = plain;
    *field_length(table, field) = rows->count * width;
}

static void add_named_column(ProtobufCMessage *table, const ProtobufCFieldDescriptor *field, const compact_rows *rows,
                             size_t index, arena *memory)
{
    ProtobufCMessage ***list = field_member(table, field);
    ProtobufCMessage *named = message_new(memory, field->descriptor);

    if (*list == NULL)
        *list = ARENA_NEW(memory, ProtobufCMessage *, rows->column_count);
    if (memory->failed)
        return;
    *(char **)field_member(named, compact_name_field(field)) = arena_text(memory, rows->columns[index]->name);
    set_column(named, compact_values_field(field), rows, index, memory);
    (*list)[(*field_length(table, field))++] = named;
}

static ProtobufCMessage *plain_table(const ProtobufCMessageDescriptor *descriptor, const compact_rows *rows,
                                     arena *memory)
{
    ProtobufCMessage *table = message_new(memory, descriptor);

    if (table == NULL || rows->count == 0)
        return table;
    *(void **)field_member(table, &descriptor->fields[0]) =
        arena_copy(memory, rows->ids, rows->count * sizeof(uint32_t));
    *field_length(table, &descriptor->fields[0]) = rows->count;
    for (size_t index = 0; index < rows->column_count && !memory->failed; index++) {
        const ProtobufCFieldDescriptor *field =
            protobuf_c_message_descriptor_get_field(descriptor, rows->columns[index]->field);

        /* Users step through a column by its known width, so one of another width is left out, as is a column that
         * only a later release knows. */
        if (field == NULL || rows->columns[index]->width != column_width(descriptor, field))
            continue;
        if (field->type == PROTOBUF_C_TYPE_MESSAGE)
            add_named_column(table, field, rows, index, memory);
        else
            set_column(table, field, rows, index, memory);
    }
    return table;
}

static Pb__Frame *plain_frame(const compact_state *state, arena *memory)
{
    Pb__Frame *frame = PB_CLONE(memory, Frame, state->header);

    for (size_t table = 0; table < COMPACT_TABLES && !memory->failed; table++) {
        const ProtobufCFieldDescriptor *field = compact_table_field(table);

        *(void **)field_member(&frame->base, field) = plain_table(field->descriptor, &state->tables[table], memory);
    }
    return memory->failed ? NULL : frame;
}

/* ---- Frames ---- */

static const Pb__Frame *copy_header(const Pb__Frame *message, const compact_state *base, arena *memory)
{
    Pb__Frame header = *message;

    for (size_t table = 0; table < COMPACT_TABLES; table++)
        *(void **)field_member(&header.base, compact_table_field(table)) = NULL;
    if (base != NULL && message->compact->same_lists)
        compact_borrow_lists(&header, base->header);
    header.compact = NULL;
    header.part = 0;
    header.part_count = 1;
    return PB_CLONE(memory, Frame, &header);
}

static bool read_frame(frame_parser *self, const Pb__Frame *message, ProtobufCBinaryData data)
{
    const Pb__Compact *compact = message->compact;
    uint8_t *inflated = arena_take(&self->scratch, (size_t)compact->size + 1, 1);
    uLongf size = (uLongf)compact->size + 1;

    if (compact->n_tables != COMPACT_TABLES || message->tick_rate == 0)
        return refuse(self->error, "it lacks its four tables or its tick rate");
    self->now->header = copy_header(message, self->base, &self->now->memory);
    if (inflated == NULL || self->now->memory.failed)
        return refuse_size(self->error, self->scratch.budget);
    if (uncompress(inflated, &size, data.data, data.len) != Z_OK || size != compact->size)
        return refuse(self->error, "its data does not inflate to its size");
    self->at = inflated;
    self->end = inflated + size;
    for (; self->table < COMPACT_TABLES; self->table++) {
        if (!read_table(self, compact->tables[self->table]))
            return false;
    }
    return self->at == self->end || refuse(self->error, "its data goes on after its last column");
}

static size_t limit_of(const compact_decoder *self)
{
    return self->max_bytes != 0 ? self->max_bytes : COMPACT_DEFAULT_MAX_BYTES;
}

static bool has_base_of(const compact_decoder *self, const Pb__Frame *message)
{
    const compact_state *base = &self->base;

    return base->header != NULL && base->number == message->compact->base &&
           base->header->tick == message->compact->base_tick && compact_same_timeline(base->header, message);
}

static compact_outcome decode_whole(compact_decoder *self, const Pb__Frame *message, ProtobufCBinaryData data,
                                    arena *memory, Pb__Frame **frame, mu_error *error)
{
    const bool is_key = message->compact->base == 0;
    compact_state now = {.memory.budget = limit_of(self), .number = message->compact->number};
    frame_parser parser = {is_key ? NULL : &self->base, &now, {.budget = limit_of(self)}, .error = error};

    if (!is_key && !has_base_of(self, message))
        return COMPACT_MISSING_BASE;
    const bool sound = read_frame(&parser, message, data);
    arena_clear(&parser.scratch);
    *frame = sound ? plain_frame(&now, memory) : NULL;
    if (sound && *frame == NULL)
        error_out_of_memory(error);
    if (*frame != NULL && message->compact->becomes_base) {
        arena_clear(&self->base.memory);
        self->base = now;
    } else {
        arena_clear(&now.memory);
    }
    return *frame != NULL ? COMPACT_DECODED : COMPACT_FAILED;
}

static void forget_parts(compact_decoder *self)
{
    arena_clear(&self->memory);
    api_buffer_free(&self->data);
    self->first_part = NULL;
    self->next_part = 0;
}

static compact_outcome add_part(compact_decoder *self, const Pb__Frame *part, arena *memory, Pb__Frame **frame,
                                mu_error *error)
{
    const ProtobufCBinaryData data = part->compact->data;

    if (part->part == 0)
        self->first_part = PB_CLONE(&self->memory, Frame, part);
    else if (part->part != self->next_part || part->compact->number != self->first_part->compact->number)
        return COMPACT_MISSING_BASE;
    const bool fits = data.len <= limit_of(self) - self->data.size;
    if (fits)
        api_buffer_add(&self->data, data.data, data.len);
    if (!fits || self->data.failed || self->memory.failed) {
        refuse_size(error, limit_of(self));
        return COMPACT_FAILED;
    }
    if (++self->next_part < self->first_part->part_count)
        return COMPACT_INCOMPLETE;
    return decode_whole(self, self->first_part, (ProtobufCBinaryData){self->data.size, (uint8_t *)self->data.data},
                        memory, frame, error);
}

compact_outcome compact_decode(compact_decoder *self, const Pb__Frame *message, arena *memory, Pb__Frame **frame,
                               mu_error *error)
{
    assert(message->compact != NULL);
    *frame = NULL;
    if (message->part == 0)
        forget_parts(self);
    if (message->part == 0 && message->part_count <= 1)
        return decode_whole(self, message, message->compact->data, memory, frame, error);
    const compact_outcome outcome = add_part(self, message, memory, frame, error);
    if (outcome != COMPACT_INCOMPLETE)
        forget_parts(self);
    return outcome;
}

void compact_decoder_clear(compact_decoder *self)
{
    forget_parts(self);
    arena_clear(&self->base.memory);
    *self = (compact_decoder){.max_bytes = self->max_bytes};
}
