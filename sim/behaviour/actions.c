#include "sim/behaviour/actions.h"

#include "muster/v1/squads.pb-c.h"
#include "sim/behaviour/casting.h"
#include "sim/behaviour/engage.h"
#include "sim/behaviour/going.h"
#include "sim/perception/threats.h"

/* ---- Going, and fighting on the way ---- */

static Pb__Event__Outcome hold(const actor *self)
{
    Pb__Event__Outcome outcome = going_hold(self);

    if (self->attention != NULL)
        engage_in_reach(self);
    return outcome == SUCCEEDED ? STILL_GOING : outcome;
}

static vec2 destination_of(const actor *self)
{
    mu_view target = agents_view(self->agents, self->task->target);

    return self->task->has_place || target.block == NULL ? self->task->place : agents_position(self->agents, target);
}

static Pb__Event__Outcome attack_move(const actor *self)
{
    if (self->attention != NULL && (self->kind->traits & TRAIT_PERCEPTION) &&
        engage_on_the_way(self, destination_of(self)))
        return STILL_GOING;
    return going_move(self);
}

static Pb__Event__Outcome stop(const actor *self)
{
    (void)self;
    return SUCCEEDED;
}

/* ---- Attacking and healing as told ---- */

/* A plan that flips between two targets faster than the agent can turn must not keep it from ever striking. */
static bool finishes_aiming(const actor *self)
{
    const attention *attention = self->attention;

    return self->task->source == TASK_ASSIGNED && attention->stage == ATTENTION_AIMING &&
           engage_foe(self, attention->subject, APPROACH_PURSUE) == ENGAGEMENT_IN_REACH;
}

static Pb__Event__Outcome attack(const actor *self)
{
    attention *attention = self->attention;
    uint32_t target = self->task->target;

    if (self->weapon->victim != 0 && engage_follow_through(self, APPROACH_PURSUE))
        return STILL_GOING;
    if (attention->subject != target || attention->stage < ATTENTION_AIMING) {
        if (finishes_aiming(self))
            return STILL_GOING;
        *attention = attention_cleared(attention);
        attention->subject = target;
        attention->stage = ATTENTION_AIMING;
    }
    switch (engage_foe(self, target, APPROACH_PURSUE)) {
    case ENGAGEMENT_NONE:
        return attention->stage == ATTENTION_STRIKING && !mu_alive(self->agents->family, target) ? SUCCEEDED
                                                                                                 : TARGET_LOST;
    case ENGAGEMENT_UNREACHABLE:
        engage_grow_wary(self);
        return UNREACHABLE;
    default:
        return STILL_GOING;
    }
}

static Pb__Event__Outcome heal(const actor *self)
{
    uint32_t target = self->task->target;

    self->attention->subject = target;
    switch (engage_patient(self, target, APPROACH_PURSUE)) {
    case ENGAGEMENT_NONE: {
        target_facts facts = agents_facts(self->agents, self->id, self->team, agents_view(self->agents, target));
        return facts.attitude == PB__ATTITUDE__FRIENDLY ? SUCCEEDED : TARGET_LOST;
    }
    case ENGAGEMENT_UNREACHABLE:
        return UNREACHABLE;
    default:
        return STILL_GOING;
    }
}

/* ---- The table ---- */

static bool accepts_any(target_facts target)
{
    (void)target;
    return true;
}

static bool accepts_agent(target_facts target)
{
    return target.other_agent;
}

static bool accepts_foe(target_facts target)
{
    return target.other_agent && target.has_health && target.attitude == PB__ATTITUDE__HOSTILE;
}

static bool accepts_patient(target_facts target)
{
    return target.other_agent && target.wounded && target.attitude == PB__ATTITUDE__FRIENDLY;
}

#define ACTION(name) [PB__COMMAND__ACTION__##name]

const action_kind ACTIONS[ACTION_COUNT] = {
    ACTION(ACTION_UNSPECIFIED) = {.perform = stop, .fights = true, .chooses_fights = true},
    ACTION(ATTACK) = {"attack", "Intent.Attack", .trait = TRAIT_ATTACK, .needs_agent = true, .accepts = accepts_foe,
                      .perform = attack, .fights = true},
    ACTION(HEAL) = {"heal", "Intent.Heal", .trait = TRAIT_HEAL, .needs_agent = true, .accepts = accepts_patient,
                    .perform = heal},
    ACTION(FOLLOW) = {"follow", "Intent.Follow", .trait = TRAIT_MOVEMENT, .needs_agent = true, .accepts = accepts_agent,
                      .perform = going_follow},
    ACTION(MOVE) = {"move", "Intent.Move", .trait = TRAIT_MOVEMENT, .accepts = accepts_any, .perform = going_move,
                    .goal = GOAL_GO},
    ACTION(ATTACK_MOVE) = {"attackMove", "Intent.AttackMove", .trait = TRAIT_MOVEMENT, .accepts = accepts_any,
                           .perform = attack_move, .goal = GOAL_GO, .fights = true, .chooses_fights = true},
    ACTION(HOLD) = {"hold", "Intent.Hold", .trait = TRAIT_MOVEMENT, .accepts = accepts_any, .perform = hold,
                    .goal = GOAL_HOLD, .fights = true, .chooses_fights = true},
    ACTION(REGROUP) = {"regroup", "Intent.Regroup", .trait = TRAIT_MOVEMENT, .needs_squad = true, .targetless = true,
                       .accepts = accepts_any, .perform = going_regroup},
    ACTION(STOP) = {"stop", "Intent.Stop", .targetless = true, .accepts = accepts_any, .perform = stop},
    ACTION(CAST) = {.trait = TRAIT_ABILITIES,
                    .target_is_optional = true,
                    .accepts = accepts_any,
                    .perform = casting_perform},
};

/* ---- With no command ---- */

static bool looks_after_itself(const actor *self)
{
    if (!self->kind->engages) {
        if (self->weapon != NULL && self->weapon->victim != 0 && engage_follow_through(self, APPROACH_STAY))
            return false;
        actor_disengage(self);
        return false;
    }
    if (self->member != NULL && squad_has_destination(self->member))
        return engage_on_the_way(self, self->member->raw);
    return engage_from_post(self);
}

/* One that has withdrawn as far as it was told to starts no fight, but answers one. */
static bool may_strike(const actor *self)
{
    if (self->member->stance == PB__SQUAD__STANCE__KEEP_RANKS)
        return true;
    return self->member->slot == SLOT_STANDING && threats_known(self->agents->clock, self->attention) != 0;
}

/* For a member of a squad whose stance keeps it from going after anybody. Returns whether it is fighting. */
static bool fights_in_place(const actor *self)
{
    if (self->attention == NULL)
        return false;
    if (self->kind->engages && may_strike(self)) {
        engage_in_reach(self);
    } else {
        if (self->weapon != NULL && self->weapon->victim != 0)
            *self->weapon = (weapon){.multiplier = self->weapon->multiplier};
        actor_disengage(self);
    }
    self->attention->stage = ATTENTION_NONE;
    return self->attention->subject != 0;
}

static void keep_stance(const actor *self)
{
    const bool fighting = fights_in_place(self);

    if (self->goal == NULL)
        return;
    if (!squad_has_destination(self->member))
        goal_clear(self->goal);
    else if (fighting)
        going_fight_from_slot(self);
    else
        going_to_slot(self);
}

void actor_idle(const actor *self)
{
    if (self->member != NULL && self->member->stance > PB__SQUAD__STANCE__FREE) {
        keep_stance(self);
        return;
    }
    if ((self->attention != NULL && looks_after_itself(self)) || self->goal == NULL)
        return;
    if (self->member != NULL && squad_has_destination(self->member))
        going_to_slot(self);
    else if (self->idle != NULL)
        self->idle(self, self->idle_fragment);
    else if (self->goal->kind != GOAL_NONE)
        goal_clear(self->goal);
}
