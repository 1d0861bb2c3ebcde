/* What the fuzz targets share. A target is fuzz_NAME.c, and its starting inputs are in corpus/NAME. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "sim/world/world.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* With little memory, so that an input that asks for a huge world is refused quickly. */
extern const world_options FUZZ_WORLD_OPTIONS;

/* Aborts, saying what, unless it held. */
void fuzz_insist(bool held, const char *what);

enum {
    FUZZ_MOST_AGENTS_TO_STEP = 500,
    FUZZ_TICKS = 12
};

/* A small battle with something of every kind in it, one tick old. */
world *fuzz_create_arena(uint32_t rules_version, arena *memory);

/* Steps a world for some ticks, looks at it and destroys it. Takes NULL too. */
void fuzz_step_and_destroy(world *battle, int ticks);

/* A request's input is a method's name on a line, then the request. Skips that line; NULL if there is no such method.
 */
const schema_method *fuzz_take_method(const uint8_t **data, size_t *size);

/* Checks that the request survives JSON, then gives it to a world as its handler would, and steps that world.
 * The world called "old" has rules 1, and the one called "played" takes the request from a player. */
void fuzz_apply_request(const schema_method *method, const ProtobufCMessage *request, arena *memory);

/* Submits each change in the request as a player of team 1 who has every right. */
void fuzz_apply_as_player(world *battle, const ProtobufCMessage *request, arena *memory);

#endif
