/*
 * Imports snapshots whose checksum is right and whose contents are not, and steps whatever is accepted. Random bytes
 * would seldom get far, so an input is a list of edits to the snapshot of a scene, one a line:
 *
 *     scene INDEX RULES                  picks the scene, and the rules that it moves to: 0 keeps its own
 *     NAME INDEX NUMBER                  sets a value of the field NAME; a negative INDEX sets them all
 *     NAME INDEX empty|shrink|grow       changes a list, or with `empty` takes away a text or message
 *     NAME INDEX drop                    leaves out a resource, or an element of one group
 *     bytes INDEX NUMBER                 sets a byte of the unpacked snapshot
 *
 * With no `scene`, the edits are made to every scene in turn. That is the form for the corpus, since the scenes change
 * with the battles that they come from. A search always names one.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <zstd.h>

#include "sim/ecs/state/rows.h"
#include "sim/world/parts.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/scenes.h"

enum {
    TICKS = 3,
    MOST_SCENES = 64,
    MOST_SITES = 2048,
    MOST_EDITS = 8
};

/* One field of some rows of a scene. */
typedef struct site {
    const char *name;
    const mu_field *field;
    state_rows rows;
} site;

typedef struct stage {
    world *scene;
    site sites[MOST_SITES];
    size_t site_count;
} stage;

typedef struct edit {
    char name[128];
    long index;
    char action[32];
} edit;

typedef struct undo {
    void *place;
    void *bytes;
    size_t size;
    struct undo *next;
} undo;

static arena lasting;
static stage stages[MOST_SCENES];
static size_t stage_count;

static void find_sites(stage *self, const char *owner, const mu_layout *layout, state_rows rows)
{
    EACH_FIELD (field, layout) {
        if (field->use == MU_USE_SCRATCH || rows.count == 0)
            continue;
        fuzz_insist(self->site_count < MOST_SITES, "a scene has too many fields");

        const char *name = arena_print(&lasting, "%s.%s", owner, field->name);
        self->sites[self->site_count++] = (site){name, field, rows};
        if (field->kind == MU_KIND_STRUCT)
            find_sites(self, name, field->layout, rows_of_items(&lasting, &rows, field));
    }
}

static void find_element_sites(stage *self, const mu_family *family, uint32_t index)
{
    const mu_element *element = family->ecs->elements[index].def;

    if (element->storage == MU_SPARSE)
        find_sites(self, element->name, &element->layout, rows_of_sparse(&lasting, family, index));
    for (uint32_t at = 0; at < family->archetypes.count; at++) {
        const ecs_archetype *archetype = family->archetypes.items[at];

        for (uint32_t group = 0; mask_has(&archetype->mask, index) && group < archetype->groups.count; group++)
            find_sites(self, element->name, &element->layout,
                       rows_of_group(&lasting, archetype->groups.items[group], index));
    }
}

static void set_stage(stage *self, world *scene)
{
    const mu_ecs *ecs = scene->ecs;

    self->scene = scene;
    for (const ecs_resource *each = ecs->resources.items; each < ecs->resources.items + ecs->resources.count; each++)
        find_sites(self, each->def->name, &each->def->layout, rows_of_value(&lasting, each->data, &each->def->layout));
    for (uint32_t family = 0; family < ecs->family_count; family++) {
        for (uint32_t index = 1; index < ecs->element_count; index++) {
            if (state_saves_values(&ecs->elements[index]))
                find_element_sites(self, ecs->families[family], index);
        }
    }
}

static void clear_stages(void)
{
    for (size_t index = 0; index < stage_count; index++)
        world_destroy(stages[index].scene);
    arena_clear(&lasting);
}

int LLVMFuzzerInitialize(int *argc, char ***argv);

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    world *scenes[MOST_SCENES];

    (void)argc, (void)argv;
    for (uint32_t version = 1; version <= RULES_NEWEST; version++)
        stage_count += scenes_create(version, scenes + stage_count, MOST_SCENES - stage_count);
    for (size_t index = 0; index < stage_count; index++)
        set_stage(&stages[index], scenes[index]);
    return atexit(clear_stages);
}

static void *remember(arena *memory, undo **log, void *place, size_t size)
{
    *log = arena_copy(memory, &(undo){place, arena_copy(memory, place, size), size, *log}, sizeof **log);
    return place;
}

static void edit_list(arena *memory, mu_list *list, size_t size, const char *action)
{
    if (strcmp(action, "grow") == 0 && list->count) {
        char *items = memcpy(arena_take(memory, list->count + 1, size), list->items, list->count * size);

        memcpy(items + list->count * size, items + (list->count - 1) * size, size);
        *list = (mu_list){items, list->count + 1, list->count + 1};
    }
    list->count = strcmp(action, "empty") == 0 ? 0 : list->count - (list->count && strcmp(action, "shrink") == 0);
}

/* A number that does not fit stands for the greatest that does. */
static void edit_number(const mu_field *field, char *item, double number)
{
    if (number_store(field->kind, item, number))
        return;
    memset(item, 0xFF, field->size);
    if (field->kind >= MU_KIND_I8)
        item[field->size - 1] = 0x7F;
}

/* `seen` counts the values or lists of this name so far. */
static void edit_site(arena *memory, undo **log, const site *site, const edit *edit, long *seen)
{
    const mu_field *field = site->field;
    char *end = NULL;
    double number = strtod(edit->action, &end);

    EACH_ROW (row, &site->rows) {
        value_span span = value_items(field, row);

        if (field->list && end == edit->action) {
            if ((*seen)++ == edit->index || edit->index < 0)
                edit_list(memory, remember(memory, log, row + field->offset, sizeof(mu_list)), field->size,
                          edit->action);
            continue;
        }
        for (uint32_t at = 0; field->kind != MU_KIND_STRUCT && at < span.count; at++) {
            if ((*seen)++ != edit->index && edit->index >= 0)
                continue;

            char *item = remember(memory, log, span.items + (size_t)at * field->size, field->size);
            if (value_is_number(field))
                edit_number(field, item, number);
            else
                memset(item, 0, field->size);
        }
    }
}

static void edit_field(const stage *self, arena *memory, undo **log, const edit *edit)
{
    long seen = 0;

    for (const site *each = self->sites; each < self->sites + self->site_count; each++) {
        if (strcmp(each->name, edit->name) == 0)
            edit_site(memory, log, each, edit, &seen);
    }
}

static void drop_table(Pb__SavedTable **tables, size_t *count, const edit *edit, long *seen)
{
    for (size_t index = 0; index < *count; index++) {
        if (strcmp(tables[index]->name, edit->name) == 0 && ((*seen)++ == edit->index || edit->index < 0))
            tables[index] = tables[--*count];
    }
}

static void drop(Pb__SavedState *state, const edit *edit)
{
    long seen = 0;

    drop_table(state->resources, &state->n_resources, edit, &seen);
    for (Pb__SavedFamily **family = state->families; family < state->families + state->n_families; family++) {
        for (size_t index = 0; index < (*family)->n_groups; index++)
            drop_table((*family)->groups[index]->elements, &(*family)->groups[index]->n_elements, edit, &seen);
        for (size_t index = 0; index < (*family)->n_sparse; index++) {
            Pb__SavedGroup **sparse = &(*family)->sparse[index];

            drop_table((*sparse)->elements, &(*sparse)->n_elements, edit, &seen);
            if ((*sparse)->n_elements == 0)
                *sparse = (*family)->sparse[--(*family)->n_sparse];
        }
    }
}

static bool is_of_bytes(const edit *edit)
{
    return strcmp(edit->name, "bytes") == 0;
}

static state_capture *capture_edited(const stage *self, arena *memory, const edit *edits, size_t count)
{
    undo *log = NULL;

    for (size_t index = 0; index < count; index++) {
        if (strcmp(edits[index].action, "drop") != 0 && !is_of_bytes(&edits[index]))
            edit_field(self, memory, &log, &edits[index]);
    }

    state_capture *capture = world_capture(self->scene, NULL);
    for (; log; log = log->next)
        memcpy(log->place, log->bytes, log->size);
    for (size_t index = 0; index < count; index++) {
        if (strcmp(edits[index].action, "drop") == 0)
            drop(capture->state, &edits[index]);
    }
    return capture;
}

static ProtobufCBinaryData seal_edited(arena *memory, const state_capture *capture, const edit *edits, size_t count)
{
    ProtobufCBinaryData unpacked = message_pack(memory, capture->state);
    size_t room = ZSTD_compressBound(unpacked.len);
    uint8_t *snapshot = arena_take(memory, 1, STATE_HEADER_BYTES + room);

    for (size_t index = 0; index < count; index++) {
        if (is_of_bytes(&edits[index]))
            unpacked.data[(size_t)edits[index].index % unpacked.len] = (uint8_t)strtol(edits[index].action, NULL, 10);
    }

    size_t size =
        STATE_HEADER_BYTES + ZSTD_compress(snapshot + STATE_HEADER_BYTES, room, unpacked.data, unpacked.len, 1);
    state_seal(snapshot, size, capture->rules_version, unpacked.len);
    return (ProtobufCBinaryData){size, snapshot};
}

static bool is_of_scene(const edit *edit)
{
    return strcmp(edit->name, "scene") == 0;
}

static size_t read_edits(const uint8_t *data, size_t size, edit edits[MOST_EDITS])
{
    char whole[MOST_EDITS * (sizeof(edit) + 24)];
    const char *text = whole;
    size_t count = 0;
    char index[24];

    (void)snprintf(whole, sizeof whole, "%.*s", (int)size, size ? (const char *)data : "");
    for (int used = 0; count < MOST_EDITS &&
                       sscanf(text, "%127s %23s %31s%n", edits[count].name, index, edits[count].action, &used) == 3;
         text += used)
        edits[count++].index = strtol(index, NULL, 10);
    return count;
}

static void try_edits(const stage *self, uint32_t new_rules, const edit *edits, size_t count)
{
    arena memory = {0};
    mu_error error = {0};
    state_capture *capture = capture_edited(self, &memory, edits, count);
    const ProtobufCBinaryData snapshot = seal_edited(&memory, capture, edits, count);
    const bool moves = new_rules > capture->rules_version && new_rules <= RULES_NEWEST;
    world *imported = moves ? world_migrate(snapshot.data, snapshot.len, new_rules, &FUZZ_WORLD_OPTIONS, &error)
                            : world_restore(snapshot.data, snapshot.len, &FUZZ_WORLD_OPTIONS, &error);

    fuzz_insist(imported || count, error.message);
    fuzz_insist(count || moves || world_hash(imported) == world_hash(self->scene), "an import changed the world");
    fuzz_step_and_destroy(imported, TICKS);
    world_capture_free(capture);
    arena_clear(&memory);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    edit edits[MOST_EDITS];
    const size_t count = read_edits(data, size, edits);

    if (count > 0 && is_of_scene(&edits[0])) {
        try_edits(&stages[(size_t)edits[0].index % stage_count], (uint32_t)strtoul(edits[0].action, NULL, 10),
                  edits + 1, count - 1);
        return 0;
    }
    for (const stage *each = stages; each < stages + stage_count; each++) {
        try_edits(each, 0, edits, count);
        if (each->scene->rules->version < RULES_NEWEST)
            try_edits(each, RULES_NEWEST, edits, count);
    }
    return 0;
}

static size_t below(unsigned *seed, size_t bound)
{
    return (size_t)rand_r(seed) % bound;
}

/* At or just past the edge of what the field declares, or else a number that is often troublesome. */
static double pick_number(unsigned *seed, const mu_field *field)
{
    const double small = (double)below(seed, 8);
    const double middling = (double)below(seed, 400);
    const double choices[] = {0,     1,    -1,    small, small, middling,   middling,   middling / 7,   -middling,
                              1e-30, 1e10, -3e38, 3e38,  NAN,   field->min, field->max, field->max - 1, field->max + 1};

    return choices[below(seed, COUNT_OF(choices))];
}

static edit pick_edit(unsigned *seed, const stage *self)
{
    static const char *const LIST_ACTIONS[] = {"empty", "shrink", "grow"};
    const site *site = &self->sites[below(seed, self->site_count)];
    const size_t kind = below(seed, 16);
    edit picked = {.index = below(seed, 2) ? -1 : (long)below(seed, site->rows.count + 2)};

    (void)snprintf(picked.name, sizeof picked.name, "%s", kind == 0 ? "bytes" : site->name);
    if (kind == 0) {
        picked.index = (long)below(seed, 1 << 20);
        (void)snprintf(picked.action, sizeof picked.action, "%zu", below(seed, 256));
    } else if (kind == 1) {
        picked.name[strcspn(picked.name, ".")] = '\0';
        (void)snprintf(picked.action, sizeof picked.action, "drop");
    } else if (!value_is_number(site->field) || (site->field->list && kind < 8)) {
        (void)snprintf(picked.action, sizeof picked.action, "%s", LIST_ACTIONS[below(seed, COUNT_OF(LIST_ACTIONS))]);
    } else {
        (void)snprintf(picked.action, sizeof picked.action, "%.10g", pick_number(seed, site->field));
    }
    return picked;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

/* Changes the scene, or keeps some of the edits and adds one. Mutated text would seldom name a field. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    edit edits[MOST_EDITS];
    size_t count = read_edits(data, size, edits);

    if (count == 0 || !is_of_scene(&edits[0]) || below(&seed, 8) == 0) {
        edits[0] = (edit){.name = "scene", .index = (long)below(&seed, stage_count)};
        (void)snprintf(edits[0].action, sizeof edits[0].action, "%d", below(&seed, 4) ? 0 : RULES_NEWEST);
        count += count == 0;
    }
    while (count > 1 && (count == MOST_EDITS || below(&seed, 2))) {
        const size_t removed = 1 + below(&seed, count - 1);

        edits[removed] = edits[--count];
    }
    edits[count++] = pick_edit(&seed, &stages[(size_t)edits[0].index % stage_count]);
    size = 0;
    for (const edit *each = edits; each < edits + count; each++) {
        const int length =
            snprintf((char *)data + size, room - size, "%s %ld %s\n", each->name, each->index, each->action);

        if ((size_t)length >= room - size)
            break;
        size += (size_t)length;
    }
    return size;
}
