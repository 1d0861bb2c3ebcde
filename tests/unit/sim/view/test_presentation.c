/* Runs tests/support/presentation.json, which the dashboard's modules pass too. */
#include <jansson.h>
#include <math.h>
#include <string.h>

#include "muster/presentation.h"
#include "sim/core/list.h"
#include "sim/view/transforms.h"
#include "tests/support/test.h"

enum {
    MOST_ROWS = 8
};

/* One case under way, with the state of each kind of case. */
typedef struct trial {
    const json_t *vectors, *given, *step;
    size_t step_index;
    mu_interpolator interpolator;
    mu_stage *stage;
    mu_status_look look;
    mu_animator animator;
    mu_effect_place place;
} trial;

static float number(const json_t *object, const char *key)
{
    return (float)json_number_value(json_object_get(object, key));
}

static float item(const json_t *object, const char *key, size_t index)
{
    return (float)json_number_value(json_array_get(json_object_get(object, key), index));
}

static bool flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

static mu_vector vector(const json_t *object, const char *key)
{
    return (mu_vector){item(object, key, 0), item(object, key, 1), item(object, key, 2)};
}

static mu_transform transform(const json_t *object, const char *key)
{
    float half_yaw = item(object, key, 3) * (float)M_PI / 360;
    float scale = item(object, key, 4);
    return (mu_transform){vector(object, key), {0, 0, sinf(half_yaw), cosf(half_yaw)}, {scale, scale, scale}};
}

/* Compares with the step's `expect`, or with one member of it if the step states that. */
static void expect(const trial *self, const char *member, const float *actual, size_t count)
{
    const char *name = json_string_value(json_object_get(self->given, "name"));
    const json_t *wanted = json_object_get(self->step, "expect");
    if (member != NULL && (wanted = json_object_get(wanted, member)) == NULL)
        return;
    CHECK_THAT(json_array_size(wanted) == count, "%s, step %zu: %zu values", name, self->step_index, count);
    for (size_t i = 0; i < count; i++) {
        CHECK_THAT(fabs(actual[i] - json_number_value(json_array_get(wanted, i))) < 0.005,
                   "%s, step %zu: %s[%zu] is %g", name, self->step_index, member != NULL ? member : "", i, actual[i]);
    }
}

static void expect_transform(const trial *self, mu_transform drawn)
{
    float yaw = remainderf(atan2f(drawn.rotation.z, drawn.rotation.w) * 360 / (float)M_PI, 360);
    expect(self, NULL, (float[]){drawn.location.x, drawn.location.y, drawn.location.z, yaw, drawn.scale.x}, 5);
}

static void run_cases(const char *kind, void (*take_step)(trial *))
{
    json_t *vectors = json_load_file("tests/support/presentation.json", 0, NULL);
    const json_t *cases = json_object_get(vectors, kind);
    CHECK(json_array_size(cases) > 0);
    for (size_t i = 0; i < json_array_size(cases); i++) {
        trial self = {.vectors = vectors, .given = json_array_get(cases, i), .stage = mu_stage_create()};
        for (; (self.step = json_array_get(json_object_get(self.given, "steps"), self.step_index)); self.step_index++)
            take_step(&self);
        mu_stage_destroy(self.stage);
    }
    json_decref(vectors);
}

static void step_interpolation(trial *self)
{
    const mu_interpolation settings = {!flag(self->given, "disabled"), number(self->given, "speed"),
                                       number(self->given, "predictTime"), number(self->given, "snapDistance")};
    const mu_transform truth = transform(self->step, "truth");
    expect_transform(self, mu_interpolate(&self->interpolator, &settings, &truth, vector(self->step, "velocity"),
                                          number(self->step, "seconds")));
}

TEST(interpolation_passes_the_shared_vectors)
{
    run_cases("interpolation", step_interpolation);
}

static mu_viewer viewer_of(const json_t *given)
{
    mu_viewer viewer = {.has_region = json_object_get(given, "region") != NULL,
                        .region_min = {item(given, "region", 0), item(given, "region", 1), 0},
                        .region_max = {item(given, "region", 2), item(given, "region", 3), 0}};
    for (size_t level = 0; level < MU_DETAIL_OFF; level++)
        viewer.bands[level] = (mu_detail_band){item(given, "bands", level), (uint32_t)item(given, "caps", level)};
    return viewer;
}

static void step_stage(trial *self)
{
    const mu_viewer viewer = viewer_of(self->given);
    const json_t *seen = json_object_get(self->step, "seen");
    mu_sighting sightings[MOST_ROWS] = {0};
    mu_placement placed[MOST_ROWS];
    struct {
        float levels[MOST_ROWS], slots[MOST_ROWS], identities[MOST_ROWS], fresh[MOST_ROWS];
    } got = {0};
    uint32_t count = min_u32((uint32_t)json_array_size(seen), MOST_ROWS);
    for (uint32_t row = 0; row < count; row++) {
        const json_t *each = json_array_get(seen, row);
        sightings[row] = (mu_sighting){(uint32_t)number(each, "id"), (uint32_t)number(each, "status"),
                                       vector(each, "at"), number(each, "cullDistance"), flag(each, "hidden")};
    }
    REQUIRE(mu_stage_update(self->stage, &viewer, sightings, count, placed, NULL));
    for (uint32_t row = 0; row < count; row++) {
        got.levels[row] = (float)placed[row].detail;
        got.slots[row] = placed[row].slot == MU_NO_SLOT ? -1 : (float)placed[row].slot;
        got.identities[row] = (float)placed[row].identity;
        got.fresh[row] = placed[row].fresh ? 1 : 0;
    }
    expect(self, "levels", got.levels, count);
    expect(self, "slots", got.slots, count);
    expect(self, "identities", got.identities, count);
    expect(self, "fresh", got.fresh, count);
}

TEST(the_stage_passes_the_shared_vectors)
{
    run_cases("stage", step_stage);
}

static void step_status(trial *self)
{
    const mu_status_look *look = &self->look;
    mu_smooth_status(&self->look, (uint32_t)number(self->step, "status"), number(self->step, "health"),
                     number(self->step, "seconds"));
    expect(self, NULL, (float[]){look->hit, look->ice, look->fire, look->poison, look->health, look->trail}, 6);
}

static void step_dissolve(trial *self)
{
    expect(self, NULL, (float[]){mu_dissolved(number(self->step, "seconds"), number(self->given, "dissolveTime"))}, 1);
}

TEST(status_and_dissolving_pass_the_shared_vectors)
{
    run_cases("status", step_status);
    run_cases("dissolve", step_dissolve);
}

static mu_clip clip_of(const json_t *given)
{
    static const char *const NAMES[] = {"", "IDLE", "MOVE", "ATTACK", "SLEEP", "FALL"};
    mu_clip clip = {MU_ACTIVITY_UNSPECIFIED,     number(given, "firstFrame"), number(given, "lastFrame"),
                    number(given, "sampleRate"), number(given, "playRate"),   number(given, "blendTime")};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (strcmp(NAMES[i], json_string_value(json_object_get(given, "activity"))) == 0)
            clip.activity = (mu_activity)i;
    }
    return clip;
}

static void step_animation(trial *self)
{
    const json_t *given = json_object_get(self->vectors, "clips");
    const mu_vector velocity = vector(self->step, "velocity");
    const mu_animation_slot *slots = self->animator.slots;
    mu_clip clips[MOST_ROWS];
    size_t count = 0;
    for (; count < json_array_size(given) && count < MOST_ROWS; count++)
        clips[count] = clip_of(json_array_get(given, count));
    mu_animate(&self->animator, clips, count, mu_activity_of((uint32_t)number(self->step, "status"), velocity),
               velocity, number(self->step, "seconds"));
    count = min_u32(self->animator.slot_count, MU_ANIMATION_SLOTS);
    expect(self, "frames", (float[]){slots[0].frame, slots[1].frame, slots[2].frame}, count);
    expect(self, "weights", (float[]){slots[0].weight, slots[1].weight, slots[2].weight}, count);
}

TEST(animation_passes_the_shared_vectors)
{
    run_cases("animation", step_animation);
}

static void step_effect(trial *self)
{
    const mu_effect_rule rule = {flag(self->given, "attached"), vector(self->given, "offset"),
                                 number(self->given, "scale")};
    const mu_transform anchor = transform(self->given, "anchor");
    const mu_transform parent = transform(self->step, "parent");
    const bool has_parent = json_object_get(self->step, "parent") != NULL;
    expect_transform(self, mu_place_effect(&self->place, &rule, &anchor, has_parent ? &parent : NULL));
}

TEST(effects_pass_the_shared_vectors)
{
    run_cases("effects", step_effect);
}

/* ---- What the dashboard's flat map has no use for ---- */

TEST(a_tilt_is_interpolated_and_predicted_about_its_own_axis)
{
    const mu_interpolation settings = {.enabled = true, .speed = 5, .predict_time = 0.033f};
    mu_transform truth = MU_TRANSFORM_IDENTITY;
    mu_interpolator state = {0};
    mu_interpolate(&state, &settings, &truth, (mu_vector){0}, 0.1f);
    /* Rolled by 30 degrees, and predicted to roll 30 more, so half way is 30. */
    truth.rotation = (mu_rotation){sinf((float)M_PI / 12), 0, 0, cosf((float)M_PI / 12)};
    mu_rotation drawn = mu_interpolate(&state, &settings, &truth, (mu_vector){0}, 0.1f).rotation;
    CHECK_NEAR(rotation_apply(drawn, (mu_vector){0, 1, 0}).z, 0.5, 1e-3);
    CHECK_NEAR(rotation_apply(drawn, (mu_vector){1, 0, 0}).x, 1, 1e-3);
}

TEST(an_uneven_scale_stretches_an_offset_before_it_is_turned)
{
    const mu_transform parent = {{0, 0, 0}, {0, 0, (float)M_SQRT1_2, (float)M_SQRT1_2}, {2, 5, 1}};
    mu_vector place = mu_offset_by(&parent, (mu_vector){1, 1, 0}).location;
    CHECK_NEAR(place.x, -5, 1e-4);
    CHECK_NEAR(place.y, 2, 1e-4);
}

TEST(each_level_has_its_representation_but_a_bound_agent_is_always_an_actor)
{
    const mu_viewer viewer = {
        .bands = {{10, 0, MU_SHOW_SIMPLE_ACTOR}, {20, 0, MU_SHOW_INSTANCE}, {30, 0, MU_SHOW_INSTANCE}}};
    const mu_sighting seen[] = {{1, 0, {5}}, {2, 0, {25}}, {3, 0, {99}}, {4, MU_STATUS_BOUND, {99}}};
    mu_placement placed[COUNT_OF(seen)] = {0};
    mu_stage *stage = mu_stage_create();
    CHECK(mu_stage_update(stage, &viewer, seen, COUNT_OF(seen), placed, NULL));
    CHECK_EQUAL(placed[0].representation, MU_SHOW_SIMPLE_ACTOR);
    CHECK_EQUAL(placed[1].representation, MU_SHOW_INSTANCE);
    CHECK_EQUAL(placed[2].representation, MU_SHOW_NOTHING);
    CHECK_EQUAL(placed[3].representation, MU_SHOW_ACTOR);
    mu_stage_destroy(stage);
}
