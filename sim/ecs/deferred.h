/* Deferred changes as they wait: queue.c writes them, each worker to its own buffer, and flush.c applies them. */
#ifndef SIM_ECS_DEFERRED_H
#define SIM_ECS_DEFERRED_H

#include "sim/ecs/internal.h"

/* In the order of a flush. */
typedef enum ecs_stage {
    STAGE_CREATE,
    STAGE_ADD,
    STAGE_SET,
    STAGE_LINK,
    STAGE_CALL,
    STAGE_SIGNAL,
    STAGE_UNLINK,
    STAGE_REMOVE,
    STAGE_DESTROY,
    STAGE_COUNT,
} ecs_stage;

typedef struct ecs_change {
    uint64_t order;
    uint32_t sequence;
    uint32_t id;
    ecs_stage stage;
    uint32_t number; /* a link's target, or a signal's delay */
    mu_family *family;
    void *data; /* in the buffer's arena */
    union {
        struct {
            const mu_element *element;
            const mu_element *swapped;
        };
        struct {
            const mu_builder *builder;
            mu_chunk_function *fill;
        };
        struct {
            mu_deferred_function *function;
            void *context;
        };
        const mu_relation *relation;
    };
} ecs_change;

typedef LIST(ecs_change) ecs_change_list;

/* Copied values stay where they are put, in a chain of pages. */
typedef struct ecs_data_page {
    struct ecs_data_page *next;
    uint32_t used;
    uint32_t size;
    _Alignas(16) char bytes[];
} ecs_data_page;

typedef struct ecs_buffer {
    ecs_change_list changes;
    ecs_data_page *pages;
    char apart[104]; /* keeps workers off each other's cache lines */
} ecs_buffer;

/* Frees what the changes' values own. */
void changes_release(mu_ecs *ecs, const ecs_change_list *changes);

/* Empties the buffers, keeping a little memory for the next tick. */
void buffers_reset(mu_ecs *ecs);

#endif
