/*
 * An evaluation that is too large for one tick. It reads the world in its first tick, runs its batches a part at a time
 * in those that follow, and takes effect in its last, which is fixed beforehand. A world has one under way at most.
 *
 * What it read is saved, and how far it has got is not: a copy of the world begins the batches again, and catches up.
 * So the pace never reaches a result.
 */
#ifndef SIM_TACTICS_SESSIONS_SPREAD_H
#define SIM_TACTICS_SESSIONS_SPREAD_H

#include "sim/tactics/evaluation/evaluation.h"

typedef enum spread_state {
    SPREAD_GOING,
    SPREAD_COMMITTED,
    SPREAD_ABANDONED, /* a definition that its batches read has changed */
} spread_state;

/* Makes the planner's `spread`, which stays NULL under rules that have none. */
void spread_create(tactics *planner);
void spread_destroy(tactics *planner);

/* The ticks that an evaluation of the session would be spread over, going by its `work`; or 0. */
uint32_t spread_ticks(const tactics *planner, const session *running);

/* Where two ticks share a step of movement, the second has far less to do, so that is where the work goes. */
bool spread_suits_tick(const tactics *planner);

/* The serial of the session whose evaluation is under way, or 0. */
uint32_t spread_session(const tactics *planner);

/* When the session's evaluation will take effect; 0 if it has none under way. */
uint32_t spread_commit_tick(const tactics *planner, const session *running);

/* Takes over an evaluation that has just begun, which the caller then ends. None may be under way. */
void spread_begin(tactics *planner, const session *running, evaluation *work, uint32_t ticks);

/* Does this tick's part for the session whose evaluation is under way. */
spread_state spread_advance(tactics *planner, session *running);

/* Forgets the session's evaluation, if it has one under way. */
void spread_cancel(tactics *planner, const session *running);

#endif
