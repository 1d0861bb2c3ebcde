/* A small game on SDL2: a hero inside a battle, drawn from typed frames.
 *
 *     cc viewer.c $(pkg-config --cflags --libs muster sdl2) -lm -o viewer
 *     ./viewer                                   a battle of its own
 *     ./viewer --follow 127.0.0.1:50051 WORLD    a server's, with the token in MUSTER_TOKEN if it needs one
 *
 * W, A, S and D move the hero, who strikes whoever is in reach. Space whirls, Q and E zoom, and Escape ends.
 * With SDL_VIDEODRIVER=dummy it needs no screen: --frames N ends it after so many, --hold KEYS holds keys down, and
 * --picture FILE.bmp saves the last frame.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <SDL2/SDL.h>
#include <muster/muster.h>

enum {
    WIDTH = 1280,
    HEIGHT = 720,
    HERO_TEAM = 1,
    MAX_TICKS_A_FRAME = 300,
    MAX_NUMBERS = 32,
};

static const float HERO_SPEED = 6;
static const float RESPAWN_SECONDS = 3;
static const float WALL_HEIGHT = 1.2F;
static const float PI = 3.14159265F;

/* The camera looks north and down: these are the screen's shares of a metre north, and of a metre up. */
static const float NORTH = 0.62F;
static const float UP = 0.78F;

#define CLIPS                                                                                                          \
    "\"animations\": [{\"activity\": \"IDLE\", \"lastFrame\": 60},"                                                    \
    " {\"activity\": \"MOVE\", \"lastFrame\": 18, \"blendTime\": 0.1},"                                                \
    " {\"activity\": \"ATTACK\", \"lastFrame\": 18, \"strikeFrame\": 9, \"blendTime\": 0.05},"                         \
    " {\"activity\": \"HIT\", \"lastFrame\": 8, \"blendTime\": 0.03},"                                                 \
    " {\"activity\": \"APPEAR\", \"lastFrame\": 20}, {\"activity\": \"DIE\", \"lastFrame\": 15, \"blendTime\": 0.05}]"

static const char BATTLE[] =
    "{\"seed\": 7, \"terrain\": {\"width\": 96, \"height\": 56,"
    "   \"hills\": [{\"center\": {\"x\": 66, \"y\": 38}, \"radius\": 14, \"height\": 3}],"
    "   \"obstacles\": [{\"circle\": {\"center\": {\"x\": 45, \"y\": 38}, \"radius\": 2.5}},"
    "                   {\"box\": {\"min\": {\"x\": 52, \"y\": 16}, \"max\": {\"x\": 54, \"y\": 21}}}]},"
    " \"templates\": ["
    "  {\"id\": \"swordsman\", \"extends\": \"soldier\", \"visual\": {\"mesh\": \"sword\", \"dissolveTime\": 6, " CLIPS
    "}},"
    "  {\"id\": \"bowman\", \"extends\": \"archer\", \"visual\": {\"mesh\": \"bow\", \"dissolveTime\": 6, " CLIPS "}}],"
    " \"spawns\": ["
    "  {\"template\": \"swordsman\", \"team\": 1, \"count\": 60, \"columns\": 4, \"jitter\": 0.3, \"at\": {\"x\": 30, "
    "\"y\": 28}},"
    "  {\"template\": \"bowman\", \"team\": 1, \"count\": 20, \"columns\": 2, \"jitter\": 0.3, \"at\": {\"x\": 22, "
    "\"y\": 28}},"
    "  {\"template\": \"swordsman\", \"team\": 2, \"count\": 80, \"columns\": 5, \"jitter\": 0.3, \"at\": {\"x\": 66, "
    "\"y\": 28},"
    "   \"yaw\": 180},"
    "  {\"template\": \"bowman\", \"team\": 2, \"count\": 24, \"columns\": 2, \"jitter\": 0.3, \"at\": {\"x\": 74, "
    "\"y\": 32},"
    "   \"yaw\": 180}],"
    " \"plans\": [{\"id\": \"fight\", \"batches\": [{\"intent\": \"Intent.Attack\", \"keepBonus\": 1}]}],"
    " \"sessions\": ["
    "  {\"team\": 1, \"planId\": \"fight\", \"assigneeSources\": [{\"team\": {}}], \"targetSources\": [{\"team\": "
    "{\"team\": 2}}]},"
    "  {\"team\": 2, \"planId\": \"fight\", \"assigneeSources\": [{\"team\": {}}], \"targetSources\": [{\"team\": "
    "{\"team\": 1}}]}]}";

static const char *const HERO_DEFINITIONS[] = {
    "{\"putCommand\": {\"id\": \"whirl\", \"action\": \"CAST\", \"ability\": {\"cooldown\": 2, \"windup\": 0,"
    "  \"area\": {\"radius\": 3.5}, \"impact\": {\"damage\": 35, \"knockback\": 3}}}}",
    "{\"putTemplate\": {\"id\": \"hero\", \"extends\": \"soldier\", \"abilities\": [\"whirl\"],"
    "  \"health\": {\"max\": 3000, \"regeneration\": 40}, \"movement\": {\"speed\": 6},"
    "  \"attack\": {\"damage\": 45, \"range\": 1, \"windup\": 0.2, \"cooldown\": 0.3, \"critChance\": 0.2},"
    "  \"visual\": {\"mesh\": \"sword\", \"color\": \"#ffd24a\", \"scale\": {\"x\": 1.3, \"y\": 1.3, \"z\": "
    "1.3}, " CLIPS ","
    "    \"effects\": [{\"trigger\": \"SPAWN\", \"name\": \"halo\", \"attached\": true, \"lasting\": true,"
    "                   \"offset\": {\"z\": 2.7}}]}}}",
};

/* Points of damage that float up from where the hero dealt them. */
typedef struct number {
    mu_vector place;
    float age;
    int points;
} number;

typedef struct game {
    const char *server, *world_id, *held, *picture_path;
    long frames_left; /* negative for no end */

    SDL_Renderer *renderer;
    mu_world *world;
    mu_scene *scene;
    const mu_frame *frame;
    float unspent; /* seconds of a world of our own that are yet to be stepped */
    float zoom;    /* pixels to a metre */
    mu_vector camera;

    mu_binding *hero;
    mu_transform actor;
    mu_vector home;
    float yaw; /* radians */
    float seconds_dead;
    float whirl_wait;
    unsigned hits, kills;
    number numbers[MAX_NUMBERS];
} game;

/* ---- Drawing ---- */

static SDL_FPoint project(const game *self, mu_vector place)
{
    return (SDL_FPoint){WIDTH / 2.0F + (place.x - self->camera.x) * self->zoom,
                        HEIGHT / 2.0F -
                            ((place.y - self->camera.y) * NORTH + (place.z - self->camera.z) * UP) * self->zoom};
}

/* The same as `project`, into clip space, where nothing is too near or too far. */
static mu_frustum frustum_of(const game *self)
{
    const float across = 2 * self->zoom / WIDTH;
    const float upward = 2 * self->zoom / HEIGHT;
    float matrix[16] = {[0] = across, [5] = NORTH * upward, [9] = UP * upward, [15] = 1};

    matrix[12] = -self->camera.x * across;
    matrix[13] = -(self->camera.y * NORTH + self->camera.z * UP) * upward;
    return mu_frustum_of(matrix);
}

static SDL_Color colour_of(uint32_t rgb, float opacity)
{
    return (SDL_Color){(Uint8)(rgb >> 16), (Uint8)(rgb >> 8), (Uint8)rgb, (Uint8)(255 * fminf(fmaxf(opacity, 0), 1))};
}

static uint32_t mix(uint32_t from, uint32_t to, float share)
{
    uint32_t mixed = 0;

    for (int shift = 0; shift < 24; shift += 8)
        mixed |= (uint32_t)((float)(from >> shift & 255) * (1 - share) + (float)(to >> shift & 255) * share) << shift;
    return mixed;
}

static void fill_quad(const game *self, const SDL_FPoint corners[4], SDL_Color colour)
{
    static const int TRIANGLES[] = {0, 1, 2, 0, 2, 3};
    SDL_Vertex vertices[4];

    for (int i = 0; i < 4; i++)
        vertices[i] = (SDL_Vertex){corners[i], colour, {0, 0}};
    SDL_RenderGeometry(self->renderer, NULL, vertices, 4, TRIANGLES, 6);
}

static void fill_box(const game *self, SDL_FRect box, SDL_Color colour)
{
    SDL_SetRenderDrawColor(self->renderer, colour.r, colour.g, colour.b, colour.a);
    SDL_RenderFillRectF(self->renderer, &box);
}

static void draw_line(const game *self, mu_vector from, mu_vector to, float metres_wide, SDL_Color colour)
{
    const SDL_FPoint a = project(self, from);
    const SDL_FPoint b = project(self, to);
    const float half = fmaxf(metres_wide * self->zoom, 1.5F) / 2 / fmaxf(hypotf(b.x - a.x, b.y - a.y), 0.01F);
    const SDL_FPoint side = {(a.y - b.y) * half, (b.x - a.x) * half};

    fill_quad(self,
              (SDL_FPoint[]){{a.x + side.x, a.y + side.y},
                             {b.x + side.x, b.y + side.y},
                             {b.x - side.x, b.y - side.y},
                             {a.x - side.x, a.y - side.y}},
              colour);
}

/* `squash` is NORTH for a disc on the ground, and 1 for a ball. */
static void draw_disc(const game *self, mu_vector centre, float radius, float squash, SDL_Color colour)
{
    const SDL_FPoint middle = project(self, centre);
    const float wide = radius * self->zoom;
    const int rows = (int)(wide * squash);

    for (int row = -rows; row <= rows; row++) {
        const float half = wide * sqrtf(1 - (float)(row * row) / ((float)(rows * rows + rows) + 0.25F));
        fill_box(self, (SDL_FRect){middle.x - half, floorf(middle.y) + (float)row, 2 * half, 1}, colour);
    }
}

static void draw_ring(const game *self, mu_vector centre, float radius, SDL_Color colour)
{
    mu_vector last = {centre.x + radius, centre.y, centre.z};

    for (int step = 1; step <= 24; step++) {
        const float angle = (float)step * PI / 12;
        const mu_vector next = {centre.x + radius * cosf(angle), centre.y + radius * sinf(angle), centre.z};
        draw_line(self, last, next, 0.08F, colour);
        last = next;
    }
}

/* A closed cell is a block, with its south face showing. */
static void draw_tile(const game *self, const mu_engine *engine, float x, float y)
{
    const bool blocked = mu_engine_blocked(engine, x + 0.5F, y + 0.5F);
    const float rise = blocked ? WALL_HEIGHT : 0;
    const float slope = mu_engine_ground(engine, x + 1, y) - mu_engine_ground(engine, x, y + 1);
    const float speckle = (float)(((uint32_t)(int)x * 73856093U ^ (uint32_t)(int)y * 19349663U) % 7) / 90;
    const float light = fminf(fmaxf(0.35F + 0.6F * slope + speckle, 0), 1);
    SDL_FPoint top[4];

    for (int i = 0; i < 4; i++) {
        const mu_vector corner = {i == 1 || i == 2 ? x + 1 : x, i >= 2 ? y + 1 : y, 0};
        top[i] = project(self, (mu_vector){corner.x, corner.y, mu_engine_ground(engine, corner.x, corner.y) + rise});
    }
    fill_quad(self, top, colour_of(blocked ? mix(0x565b66, 0xb4bac6, light) : mix(0x22381f, 0x86a85c, light), 1));
    if (!blocked)
        return;
    const float drop = rise * UP * self->zoom;
    fill_quad(self, (SDL_FPoint[]){top[0], top[1], {top[1].x, top[1].y + drop}, {top[0].x, top[0].y + drop}},
              colour_of(0x3b3f47, 1));
}

static void draw_ground(const game *self, const mu_engine *engine)
{
    const int across = (int)(WIDTH / 2.0F / self->zoom) + 2;
    const int along = (int)(HEIGHT / 2.0F / self->zoom / NORTH) + 8;

    for (int row = along; row >= -along; row--)
        for (int column = -across; column <= across; column++)
            draw_tile(self, engine, floorf(self->camera.x) + (float)column, floorf(self->camera.y) + (float)row);
}

/* A game would sample baked frames here. This one makes a pose up from how far each clip has played. */
typedef struct pose {
    float stride, swing, lean, height;
} pose;

static pose pose_of(const mu_animator *animator)
{
    pose all = {.height = animator->slot_count == 0 ? 1 : 0};

    for (const mu_animation_slot *slot = animator->slots; slot < animator->slots + animator->slot_count; slot++) {
        const float phase =
            (slot->frame - slot->clip.first_frame) / fmaxf(slot->clip.last_frame - slot->clip.first_frame, 1);
        pose one = {.height = 1 + 0.015F * sinf(2 * PI * phase)};

        if (slot->clip.activity == MU_ACTIVITY_MOVE)
            one = (pose){.stride = 0.35F * sinf(2 * PI * phase), .lean = 0.12F, .height = 1};
        else if (slot->clip.activity == MU_ACTIVITY_ATTACK)
            one = (pose){0.2F, phase < 0.35F ? phase / 0.35F : cosf((phase - 0.35F) * 8), 0.25F * sinf(PI * phase), 1};
        else if (slot->clip.activity == MU_ACTIVITY_HIT)
            one.lean = -0.4F * sinf(PI * phase);
        else if (slot->clip.activity == MU_ACTIVITY_APPEAR)
            one.height = phase;
        else if (slot->clip.activity == MU_ACTIVITY_DIE)
            one.lean = -PI / 2 * phase * phase;
        all = (pose){all.stride + one.stride * slot->weight, all.swing + one.swing * slot->weight,
                     all.lean + one.lean * slot->weight, all.height + one.height * slot->weight};
    }
    return all;
}

/* A point of a figure that is x ahead of its foot, y to its left and z up. */
static mu_vector joint(const mu_figure *figure, const pose *posed, float x, float y, float z)
{
    const float cosine = cosf(posed->lean);
    const float sine = sinf(posed->lean);

    return mu_offset_by(&figure->drawing,
                        (mu_vector){x * cosine + z * sine, y, (z * cosine - x * sine) * posed->height})
        .location;
}

static uint32_t team_colour(uint32_t team)
{
    static const uint32_t COLOURS[] = {0xb9bec7, 0x4d9bff, 0xff5d4d, 0xc77dff};

    return COLOURS[team % 4];
}

static void draw_person(const game *self, const mu_figure *figure)
{
    const pose posed = pose_of(figure->animator);
    const float solid = 1 - figure->dissolved;
    const float size = figure->drawing.scale.z;
    const uint32_t own = figure->visual->has_color ? figure->visual->color : team_colour(figure->team);
    const uint32_t cloth =
        figure->kind == MU_FIGURE_BODY ? mix(own, 0x202020, 0.5F) : mix(own, 0xffffff, figure->look.hit * 0.7F);
    const mu_vector hip = joint(figure, &posed, 0, 0, 0.75F);
    const mu_vector hand = joint(figure, &posed, 0.3F, -0.3F, 1.05F);
    const float raised = 0.6F + posed.swing;

    draw_disc(self, figure->foot.location, figure->radius, NORTH, colour_of(0, 0.3F * solid));
    if (figure->placement.representation == MU_SHOW_INSTANCE) {
        draw_line(self, figure->foot.location, joint(figure, &posed, 0, 0, 1.6F), 0.5F, colour_of(cloth, solid));
        return;
    }
    draw_line(self, hip, joint(figure, &posed, posed.stride, 0.14F, 0), 0.16F * size, colour_of(0x23262c, solid));
    draw_line(self, hip, joint(figure, &posed, -posed.stride, -0.14F, 0), 0.16F * size, colour_of(0x23262c, solid));
    draw_line(self, hip, joint(figure, &posed, 0, 0, 1.4F), 0.46F * size, colour_of(cloth, solid));
    draw_disc(self, joint(figure, &posed, 0, 0, 1.62F), 0.19F * size, 1, colour_of(mix(0xe8c39e, cloth, 0.2F), solid));
    if (strcmp(figure->visual->mesh, "bow") == 0)
        draw_line(self, joint(figure, &posed, 0.45F, 0, 0.6F), joint(figure, &posed, 0.45F, 0, 1.8F), 0.07F,
                  colour_of(0xb98a4e, solid));
    else
        draw_line(self, hand, joint(figure, &posed, 0.3F + 0.9F * cosf(raised), -0.3F, 1.05F + 0.9F * sinf(raised)),
                  0.08F, colour_of(0xe6ebf2, solid));
}

static void draw_bar(const game *self, SDL_FRect box, const mu_status_look *look)
{
    fill_box(self, box, colour_of(0, 0.6F));
    fill_box(self, (SDL_FRect){box.x, box.y, box.w * look->trail, box.h}, colour_of(0xffffff, 0.9F));
    fill_box(self, (SDL_FRect){box.x, box.y, box.w * look->health, box.h},
             colour_of(mix(0xe0402c, 0x58d858, look->health), 1));
}

static void draw_figure(const game *self, const mu_figure *figure)
{
    const SDL_FPoint top = project(self, mu_offset_by(&figure->drawing, (mu_vector){0, 0, 2.1F}).location);

    if (figure->kind == MU_FIGURE_PROJECTILE)
        draw_line(self, figure->foot.location, mu_offset_by(&figure->foot, (mu_vector){-0.9F, 0, 0}).location, 0.06F,
                  colour_of(0xfff3d6, 1));
    else if (figure->kind == MU_FIGURE_LOOT)
        draw_disc(self, figure->foot.location, 0.2F, 1, colour_of(0xf0e442, 1));
    else
        draw_person(self, figure);
    if (figure->kind != MU_FIGURE_AGENT)
        return;
    if (figure->id == mu_binding_agent(self->hero))
        draw_bar(self, (SDL_FRect){20, HEIGHT - 36, 320, 16}, &figure->look);
    else if (figure->look.trail < 1)
        draw_bar(self, (SDL_FRect){top.x - 0.4F * self->zoom, top.y, 0.8F * self->zoom, 3}, &figure->look);
}

static void draw_effect(const game *self, const mu_shown_effect *effect)
{
    const mu_vector at = effect->drawing.location;
    const float fading = 1 - effect->progress;

    if (effect->name[0] != '\0') {
        draw_ring(self, at, 0.35F + 0.04F * sinf(effect->age * 5), colour_of(0xffe98a, fading));
    } else if (effect->kind == MU_EFFECT_HIT || effect->kind == MU_EFFECT_CRITICAL_HIT) {
        for (int spark = 0; spark < 5; spark++) {
            const float angle = (float)(effect->id + (uint32_t)spark) * 1.257F;
            const float reach = 0.2F + effect->progress * (effect->kind == MU_EFFECT_HIT ? 0.6F : 1.2F);
            draw_disc(self, (mu_vector){at.x + reach * cosf(angle), at.y, at.z + 1.1F + reach * sinf(angle)}, 0.06F, 1,
                      colour_of(0xffe9b0, fading));
        }
    } else {
        draw_ring(self, at, fmaxf(effect->size, 0.3F) * (0.4F + 0.6F * effect->progress),
                  colour_of(effect->kind == MU_EFFECT_HEAL ? 0x7dffc9 : 0xffb066, fading));
    }
}

/* In digits of three by five blocks. */
static void draw_number(const game *self, unsigned value, SDL_FPoint at, float block, SDL_Color colour)
{
    static const uint16_t DIGITS[] = {075557, 026227, 071747, 071717, 055711, 074717, 074757, 071111, 075757, 075717};
    char text[16];

    snprintf(text, sizeof text, "%u", value);
    for (int place = 0; text[place] != '\0'; place++)
        for (int row = 0; row < 5; row++)
            for (int column = 0; column < 3; column++)
                if (DIGITS[text[place] - '0'] >> (14 - row * 3 - column) & 1)
                    fill_box(self,
                             (SDL_FRect){at.x + (float)(place * 4 + column) * block, at.y + (float)row * block, block,
                                         block},
                             colour);
}

/* The dead lie under the living, and the far behind the near. */
static int by_depth(const void *one, const void *other)
{
    const mu_figure *a = one;
    const mu_figure *b = other;

    if ((a->kind == MU_FIGURE_BODY) != (b->kind == MU_FIGURE_BODY))
        return a->kind == MU_FIGURE_BODY ? -1 : 1;
    return (a->foot.location.y < b->foot.location.y) - (a->foot.location.y > b->foot.location.y);
}

static void draw(const game *self, const mu_picture *picture)
{
    mu_figure *figures = calloc(picture->figure_count + 1, sizeof *figures);

    if (figures == NULL)
        return;
    for (uint32_t i = 0; i < picture->figure_count; i++)
        figures[i] = picture->figures[i];
    qsort(figures, picture->figure_count, sizeof *figures, by_depth);
    draw_ground(self, mu_world_engine(self->world));
    for (uint32_t i = 0; i < picture->figure_count; i++)
        draw_figure(self, &figures[i]);
    for (uint32_t i = 0; i < picture->effect_count; i++)
        draw_effect(self, &picture->effects[i]);
    for (const number *each = self->numbers; each < self->numbers + MAX_NUMBERS; each++) {
        if (each->points > 0 && each->age < 1)
            draw_number(
                self, (unsigned)each->points,
                project(self, (mu_vector){each->place.x, each->place.y, each->place.z + 2.6F + 1.5F * each->age}), 3,
                colour_of(0xffe98a, 2 - 2 * each->age));
    }
    draw_number(self, self->kills, (SDL_FPoint){356, HEIGHT - 38}, 4, colour_of(0xffffff, 1));
    free(figures);
}

/* ---- The hero ---- */

static bool is_held(const game *self, char key)
{
    return strchr(self->held, key) != NULL || SDL_GetKeyboardState(NULL)[SDL_GetScancodeFromKey(key)] != 0;
}

static float axis(const game *self, char positive, char negative)
{
    return (float)(is_held(self, positive) - is_held(self, negative));
}

static void on_combat(void *context, mu_binding *binding, const mu_combat_event *event)
{
    game *self = context;
    mu_agent victim;

    (void)binding;
    self->kills += event->type == MU_KILL_MADE;
    if (event->type != MU_HIT_DEALT)
        return;
    const bool lives = mu_engine_agent(mu_world_engine(self->world), event->other, &victim);
    self->numbers[self->hits++ % MAX_NUMBERS] =
        (number){lives ? victim.transform.location : self->actor.location, 0, (int)lroundf(event->amount)};
}

/* A player's token defines nothing, so its server must have the template already. */
static bool define_hero(const game *self, mu_error *error)
{
    if (mu_world_read(self->world, "GetTemplate", "{\"id\": \"hero\"}", NULL) != NULL)
        return true;
    for (size_t i = 0; i < sizeof HERO_DEFINITIONS / sizeof *HERO_DEFINITIONS; i++) {
        if (mu_world_submit(self->world, HERO_DEFINITIONS[i], error) == NULL)
            return false;
    }
    return true;
}

/* The hero starts by the first of its team, or else wherever anybody is. */
static bool bind_hero(game *self, mu_error *error)
{
    mu_engine *engine = mu_world_engine(self->world);
    mu_neighbour first = {.x = 10, .y = 10};

    if (mu_engine_search(engine, &(mu_search){.team = HERO_TEAM, .radius = 1e5F, .attitudes = MU_FRIENDLY}, &first,
                         1) == 0)
        mu_engine_search(engine, &(mu_search){.radius = 1e5F}, &first, 1);
    self->home = self->server != NULL ? (mu_vector){first.x, first.y - 2, 0} : (mu_vector){36, 28, 0};
    self->home.z = mu_engine_ground(engine, self->home.x, self->home.y);
    self->actor.location = self->camera = self->home;

    if (!define_hero(self, error))
        return false;
    self->hero = mu_binding_create(self->world,
                                   &(mu_binding_def){.key = "viewer-hero",
                                                     .template_id = "hero",
                                                     .team = HERO_TEAM,
                                                     .actor = &self->actor,
                                                     .location = MU_COMPONENT_TO_ENTITY,
                                                     .rotation = MU_COMPONENT_TO_ENTITY,
                                                     .combat = on_combat,
                                                     .context = self},
                                   error);
    return self->hero != NULL;
}

/* The game moves its own actor, so it must keep that out of walls and foes itself. */
static void step_hero(game *self, mu_engine *engine, float x, float y)
{
    const mu_vector from = self->actor.location;
    const mu_vector to = {from.x + x, from.y + y, mu_engine_ground(engine, from.x + x, from.y + y)};
    const mu_search ahead = {.x = to.x, .y = to.y, .team = HERO_TEAM, .radius = 0.8F, .attitudes = MU_HOSTILE};
    mu_neighbour foe;

    if (mu_engine_blocked(engine, to.x + copysignf(0.4F, x) * (float)(x != 0),
                          to.y + copysignf(0.4F, y) * (float)(y != 0)))
        return;
    if (mu_engine_search(engine, &ahead, &foe, 1) == 0 || foe.distance > hypotf(foe.x - from.x, foe.y - from.y))
        self->actor.location = to;
}

static void drive_hero(game *self, float seconds)
{
    mu_engine *engine = mu_world_engine(self->world);
    const uint32_t agent = mu_binding_agent(self->hero);
    const mu_vector way = {axis(self, 'd', 'a'), axis(self, 'w', 's'), 0};
    const float stride = HERO_SPEED * seconds / fmaxf(hypotf(way.x, way.y), 1);
    float wanted = way.x != 0 || way.y != 0 ? atan2f(way.y, way.x) : self->yaw;
    mu_neighbour foe;
    char order[128];

    step_hero(self, engine, way.x * stride, 0);
    step_hero(self, engine, 0, way.y * stride);
    if (mu_engine_search(engine, &(mu_search){.agent = agent, .radius = 2.2F, .attitudes = MU_HOSTILE}, &foe, 1) == 1)
        wanted = atan2f(foe.y - self->actor.location.y, foe.x - self->actor.location.x);
    self->yaw += remainderf(wanted - self->yaw, 2 * PI) * fminf(seconds * 16, 1);
    self->actor.rotation = (mu_rotation){0, 0, sinf(self->yaw / 2), cosf(self->yaw / 2)};
    self->whirl_wait -= seconds;
    if (is_held(self, ' ') && self->whirl_wait <= 0) {
        snprintf(order, sizeof order, "{\"order\": {\"agents\": {\"ids\": [%u]}, \"command\": \"whirl\"}}",
                 (unsigned)agent);
        mu_world_submit(self->world, order, NULL);
        self->whirl_wait = 2.2F;
    }
}

static bool play_hero(game *self, float seconds, mu_error *error)
{
    for (number *each = self->numbers; each < self->numbers + MAX_NUMBERS; each++)
        each->age += seconds;
    self->seconds_dead = mu_binding_agent(self->hero) == 0 ? self->seconds_dead + seconds : 0;
    if (mu_binding_agent(self->hero) != 0)
        drive_hero(self, seconds);
    if (self->seconds_dead < RESPAWN_SECONDS)
        return true;
    self->seconds_dead = 0;
    self->actor.location = self->home;
    return mu_binding_spawn(self->hero, error);
}

/* ---- The loop ---- */

static bool step_own_world(game *self, float seconds, mu_error *error)
{
    const float tick_seconds = 1 / (float)mu_engine_tick_rate(mu_world_engine(self->world));
    const uint32_t ticks = (uint32_t)((self->unspent + seconds) / tick_seconds + 1e-3F);

    self->unspent += seconds - (float)ticks * tick_seconds;
    return (self->hero != NULL || bind_hero(self, error)) && mu_world_step(self->world, ticks, error);
}

static bool follow_server(game *self, mu_error *error)
{
    const mu_news news = mu_world_poll(self->world, self->hero == NULL ? 50 : 0, MAX_TICKS_A_FRAME, error);

    if (news == MU_DIVERGED || news == MU_DISCONNECTED || news == MU_REFUSED)
        fprintf(stderr, "%s\n", error->message);
    if (news == MU_CAUGHT_UP && self->hero == NULL)
        return bind_hero(self, error);
    return news != MU_ENDED;
}

static bool run_frame(game *self, float seconds, mu_error *error)
{
    if (!(self->server != NULL ? follow_server(self, error) : step_own_world(self, seconds, error)))
        return false;
    if (self->hero == NULL || mu_world_engine(self->world) == NULL)
        return true;
    if (!play_hero(self, seconds, error) || !mu_world_sync(self->world, seconds, error))
        return false;

    const float ease = fminf(seconds * 6, 1);
    self->zoom = fminf(fmaxf(self->zoom * (1 + axis(self, 'e', 'q') * seconds * 1.5F), 8), 80);
    self->camera.x += (self->actor.location.x - self->camera.x) * ease;
    self->camera.y += (self->actor.location.y - self->camera.y) * ease;
    self->camera.z += (self->actor.location.z - self->camera.z) * ease;

    const mu_frustum frustum = frustum_of(self);
    const mu_viewer viewer = {
        .camera = self->camera,
        .bands = {{40, 1000, MU_SHOW_ACTOR}, {60, 0, MU_SHOW_INSTANCE}, {1000, 0, MU_SHOW_INSTANCE}},
        .frustum = &frustum};
    self->frame = mu_world_frame(self->world, MU_SCENE_VIEW, error);
    const mu_picture *picture =
        self->frame != NULL ? mu_scene_advance(self->scene, self->frame, &viewer, seconds, error) : NULL;
    if (picture == NULL)
        return false;
    /* With no screen, only the frame that is saved is worth drawing. */
    if (self->frames_left < 0 || self->frames_left == 1)
        draw(self, picture);
    if (self->frames_left == 1)
        printf("tick %u: drew %u figures of %u agents, and %u effects\n", (unsigned)self->frame->tick,
               (unsigned)picture->figure_count, (unsigned)self->frame->agents.count, (unsigned)picture->effect_count);
    self->frames_left -= self->frames_left > 0;
    return true;
}

static bool save_picture(const game *self, mu_error *error)
{
    SDL_Surface *surface = SDL_CreateRGBSurfaceWithFormat(0, WIDTH, HEIGHT, 24, SDL_PIXELFORMAT_BGR24);
    const bool saved =
        surface != NULL &&
        SDL_RenderReadPixels(self->renderer, NULL, SDL_PIXELFORMAT_BGR24, surface->pixels, surface->pitch) == 0 &&
        SDL_SaveBMP(surface, self->picture_path) == 0;

    SDL_FreeSurface(surface);
    return saved || mu_fail(error, MU_UNAVAILABLE, "cannot save %s: %s", self->picture_path, SDL_GetError());
}

static bool wants_to_end(void)
{
    SDL_Event event;
    bool ends = false;

    while (SDL_PollEvent(&event))
        ends |= event.type == SDL_QUIT || (event.type == SDL_KEYDOWN && event.key.keysym.sym == SDLK_ESCAPE);
    return ends;
}

/* A set number of frames of a world of our own take a sixtieth of a second each, so that they always end alike. */
static bool play(game *self, mu_error *error)
{
    const bool keeps_time = self->server != NULL || self->frames_left < 0;
    Uint64 last = SDL_GetTicks64();

    while (!wants_to_end()) {
        const Uint64 now = SDL_GetTicks64();
        const float seconds = keeps_time ? fminf((float)(now - last) / 1000, 0.1F) : 1.0F / 60;

        last = now;
        if (!run_frame(self, seconds, error))
            return false;
        if (self->frames_left == 0)
            return self->picture_path == NULL || save_picture(self, error);
        if (self->frames_left < 0)
            SDL_RenderPresent(self->renderer);
        if (keeps_time && SDL_GetTicks64() - now < 16)
            SDL_Delay((Uint32)(16 - (SDL_GetTicks64() - now) % 16));
    }
    return true;
}

static bool read_arguments(game *self, int argc, char **argv)
{
    for (int i = 1; i < argc; i += 2) {
        if (i + 2 < argc && strcmp(argv[i], "--follow") == 0) {
            self->server = argv[++i];
            self->world_id = argv[i + 1];
        } else if (i + 1 < argc && strcmp(argv[i], "--frames") == 0) {
            self->frames_left = strtol(argv[i + 1], NULL, 10);
        } else if (i + 1 < argc && strcmp(argv[i], "--hold") == 0) {
            self->held = argv[i + 1];
        } else if (i + 1 < argc && strcmp(argv[i], "--picture") == 0) {
            self->picture_path = argv[i + 1];
        } else {
            return false;
        }
    }
    return self->frames_left != 0;
}

static bool open_game(game *self, mu_error *error)
{
    SDL_Window *window = NULL;

    if (SDL_Init(SDL_INIT_VIDEO) != 0 || SDL_CreateWindowAndRenderer(WIDTH, HEIGHT, 0, &window, &self->renderer) != 0)
        return mu_fail(error, MU_UNAVAILABLE, "cannot open a window: %s", SDL_GetError());
    SDL_SetWindowTitle(window, "Muster: W A S D to move, Space to whirl, Q and E to zoom");
    SDL_SetRenderDrawBlendMode(self->renderer, SDL_BLENDMODE_BLEND);
    self->scene = mu_scene_create();
    if (self->scene == NULL)
        return mu_fail(error, MU_RESOURCE_EXHAUSTED, "out of memory");
    if (self->server != NULL)
        self->world = mu_world_follow(
            &(mu_follow_def){.address = self->server, .world = self->world_id, .token = getenv("MUSTER_TOKEN")}, NULL,
            error);
    else
        self->world = mu_world_create(BATTLE, NULL, error);
    return self->world != NULL;
}

int main(int argc, char **argv)
{
    game self = {.held = "", .frames_left = -1, .zoom = 30, .actor = MU_TRANSFORM_IDENTITY};
    mu_error error;

    if (!read_arguments(&self, argc, argv)) {
        fputs("usage: viewer [--follow HOST:PORT WORLD] [--frames N] [--hold KEYS] [--picture FILE.bmp]\n", stderr);
        return 2;
    }
    const bool played = open_game(&self, &error) && play(&self, &error);
    if (played)
        printf("the hero is at %.1f, %.1f, with %u hits and %u kills\n", self.actor.location.x, self.actor.location.y,
               self.hits, self.kills);
    else
        fprintf(stderr, "%s\n", error.message);
    mu_scene_destroy(self.scene);
    mu_world_destroy(self.world); /* The hero stays on a server, and is found again by its key. */
    SDL_Quit();
    return played ? EXIT_SUCCESS : EXIT_FAILURE;
}
