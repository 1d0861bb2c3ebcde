/* Three blended animation slots. */
#include <string.h>

#include "muster/presentation.h"
#include "sim/core/maths.h"

static const float WALKING_SPEED = 0.1f;
static const float FLIP_PAUSE_SECONDS = 0.15f;

static float ground_dot(mu_vector a, mu_vector b)
{
    return a.x * b.x + a.y * b.y;
}

static bool is_walking(mu_vector velocity)
{
    return ground_dot(velocity, velocity) > WALKING_SPEED * WALKING_SPEED;
}

mu_activity mu_activity_of(uint32_t status, mu_vector velocity)
{
    if ((status & MU_STATUS_AIRBORNE) != 0)
        return MU_ACTIVITY_FALL;
    if ((status & MU_STATUS_SLEEPING) != 0)
        return MU_ACTIVITY_SLEEP;
    if ((status & MU_STATUS_WINDING_UP) != 0)
        return MU_ACTIVITY_ATTACK;
    return is_walking(velocity) ? MU_ACTIVITY_MOVE : MU_ACTIVITY_IDLE;
}

static bool same_activity(mu_activity a, mu_activity b)
{
    return a == b || (a <= MU_ACTIVITY_IDLE && b <= MU_ACTIVITY_IDLE);
}

static const mu_clip *find_clip(const mu_clip *clips, size_t count, mu_activity activity)
{
    for (size_t i = 0; i < count; i++) {
        if (same_activity(clips[i].activity, activity))
            return &clips[i];
    }
    return NULL;
}

/* A clip that is still fading out carries on from where it is. Any other takes the place of the oldest. */
static void play(mu_animator *self, const mu_clip *clip)
{
    mu_animation_slot front = {.frame = clip->first_frame};
    uint32_t at = 0;
    while (at < self->slot_count && !same_activity(self->slots[at].clip.activity, clip->activity))
        at++;
    if (at < self->slot_count)
        front = self->slots[at];
    else if (at < MU_ANIMATION_SLOTS)
        self->slot_count++;
    else
        at--;
    memmove(self->slots + 1, self->slots, at * sizeof front);
    front.clip = *clip;
    self->slots[0] = front;
}

static void blend(mu_animator *self, float seconds)
{
    mu_animation_slot *front = &self->slots[0];
    float others = 0;
    for (uint32_t at = 1; at < self->slot_count; at++)
        others += self->slots[at].weight;
    bool gradual = others > 0 && front->clip.blend_time > 0;
    front->weight = gradual ? min_float(front->weight + seconds / front->clip.blend_time, 1) : 1;
    if (front->weight == 1)
        self->slot_count = 1;
    for (uint32_t at = 1; at < self->slot_count; at++)
        self->slots[at].weight *= (1 - front->weight) / others;
}

/* Someone who dithers would otherwise run on the spot. */
static float seconds_to_play(mu_animator *self, mu_vector velocity, float seconds)
{
    if (is_walking(velocity)) {
        if (ground_dot(velocity, self->heading) < 0)
            self->pause = FLIP_PAUSE_SECONDS;
        self->heading = velocity;
    }
    float paused = min_float(self->pause, seconds);
    self->pause -= paused;
    return seconds - paused;
}

static void advance(mu_animation_slot *slot, float seconds)
{
    const mu_clip *clip = &slot->clip;
    float length = clip->last_frame - clip->first_frame;
    float into = max_float(slot->frame - clip->first_frame, 0) + seconds * clip->sample_rate * clip->play_rate;
    slot->frame = clip->first_frame + (length > 0 ? fmodf(into, length) : 0);
}

void mu_animate(mu_animator *animator, const mu_clip *clips, size_t clip_count, mu_activity activity,
                mu_vector velocity, float seconds)
{
    const mu_clip *clip = find_clip(clips, clip_count, activity);
    if (clip == NULL)
        clip = find_clip(clips, clip_count, MU_ACTIVITY_IDLE);
    if (clip != NULL)
        play(animator, clip);
    if (animator->slot_count == 0)
        return;
    blend(animator, seconds);
    float playing = seconds_to_play(animator, velocity, seconds);
    for (uint32_t at = 0; at < animator->slot_count; at++)
        advance(&animator->slots[at], playing);
}
