/* One binding. bindings.c has its life, and binding_sync.c its transforms. */
#ifndef SIM_VIEW_BINDING_H
#define SIM_VIEW_BINDING_H

#include "sim/view/bindings.h"

struct mu_binding {
    binding_set *set;
    mu_binding_def def; /* its texts are its own, and never NULL; its component is never NULL */
    uint32_t agent;
    bool wants_spawn;  /* as soon as there is a world to look in */
    bool searching;    /* for an agent with its key */
    bool asked;        /* it has submitted the input that will give it one */
    bool spawned_here; /* that agent stands where the host does, so the host need not be moved to it */
    bool announced;
    bool ended;

    bool has_offset;
    mu_transform offset; /* of the component from the actor */
    mu_interpolator interpolator;
    mu_transform sent;
    uint32_t sent_tick;
    bool has_sent;
};

/* Moves the host toward its agent, and submits the other way if that is due. */
bool binding_sync(mu_binding *self, float seconds, mu_error *error);

/* Submits an update of one agent. */
bool binding_update(const mu_binding *self, uint32_t agent, Pb__Update *update, mu_error *error);

#endif
