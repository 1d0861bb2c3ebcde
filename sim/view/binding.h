/* One binding. bindings.c has its life, binding_spawn.c its spawn, binding_sync.c its transforms, and
 * binding_events.c what it hears. */
#ifndef SIM_VIEW_BINDING_H
#define SIM_VIEW_BINDING_H

#include "sim/view/bindings.h"

struct mu_binding {
    binding_set *set;
    uint32_t index;     /* in the set's `all` */
    mu_binding_def def; /* its texts are its own, and never NULL; its component is never NULL */
    mu_spawn_options spawn;
    mu_binding *older, *newer; /* a ring of the bindings of its player */
    uint32_t agent;
    bool wants_spawn;  /* as soon as there is a world to look in */
    bool searching;    /* for an agent with its key */
    bool asked;        /* it has submitted the input that will give it one */
    bool spawned_here; /* that agent stands where the host does, so the host need not be moved to it */
    bool announced;
    bool heard_end; /* of its agent */
    bool was_lost;  /* that had gone before this sync's events were read */
    bool ended;

    bool has_offset;
    mu_transform offset; /* of the component from the actor */
    mu_interpolator interpolator;
    mu_transform sent;     /* the host's share, as it was last submitted */
    mu_transform answered; /* the same parts of the agent's, just after that */
    uint32_t sent_tick;
    bool has_sent;
};

/* Returns the message. */
static inline Pb__Vector *fill_vector(Pb__Vector *message, mu_vector vector)
{
    *message = *PB_DEFAULT(Vector);
    message->x = vector.x;
    message->y = vector.y;
    message->z = vector.z;
    return message;
}

/* Moves the host toward its agent, and submits the other way if that is due. */
bool binding_sync(mu_binding *self, float seconds, mu_error *error);

/* Submits a spawn with the component's whole transform. */
bool binding_submit_spawn(const mu_binding *self, mu_error *error);

/* The binding, ended or not, that has this agent. */
mu_binding *binding_set_holder(const binding_set *set, uint32_t agent);

/* Has the world report combat for just as long as some binding asks for it. */
void binding_set_listen(binding_set *set);

/* Passes on all that has happened since the last call. */
void binding_set_pass_on_events(binding_set *set);

/* For one whose agent has gone: the event of a despawn names only the first of its agents. */
void binding_tell_of_end(mu_binding *self);

/* Submits an update of one agent. */
bool binding_update(const mu_binding *self, uint32_t agent, Pb__Update *update, mu_error *error);

#endif
