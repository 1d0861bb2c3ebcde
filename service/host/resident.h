/* The inside of the host, shared by its files. A resident is one hosted world with all that surrounds it.
 *
 * Other threads reach a resident only by posting a letter. Its owner is whichever worker is running its turn: that
 * delivers the letters, runs the ticks that are due, and settles. Unless a comment says otherwise, each member and
 * function here is for the owner alone. */
#ifndef SERVICE_HOST_RESIDENT_H
#define SERVICE_HOST_RESIDENT_H

#include <pthread.h>

#include "proto/support/text.h"
#include "service/host/archive.h"
#include "service/host/follow.h"
#include "service/host/keys.h"
#include "service/host/timing.h"
#include "service/store/committer.h"
#include "sim/world/follower.h"

/* How long a turn goes on taking up new work before it gives way to other worlds. */
#define TURN_NS MILLISECOND_NS

typedef struct resident resident;
typedef struct errand errand;

/* ---- Letters ---- */

typedef struct letter {
    struct letter *next;
    void (*deliver)(resident *resident, struct letter *letter);
} letter;

typedef struct letter_queue {
    letter *first;
    letter *last;
    uint32_t count;
} letter_queue;

/* Moves all of `more` to the end of `queue`. */
static inline void letters_join(letter_queue *queue, letter_queue *more)
{
    if (more->first == NULL)
        return;
    *(queue->first != NULL ? &queue->last->next : &queue->first) = more->first;
    queue->last = more->last;
    queue->count += more->count;
    *more = (letter_queue){0};
}

static inline void letters_push(letter_queue *queue, letter *letter)
{
    letter->next = NULL;
    letters_join(queue, &(letter_queue){letter, letter, 1});
}

static inline letter *letters_pop(letter_queue *queue)
{
    letter *letter = queue->first;

    if (letter != NULL) {
        queue->first = letter->next;
        queue->count--;
    }
    return letter;
}

/* ---- Errands: calls on their way ---- */

typedef struct errand_kind {
    void (*run)(resident *resident, errand *errand);       /* ends in errand_conclude or errand_finish, now or later */
    bool (*must_wait)(resident *resident, errand *errand); /* optional; asked again after resident_reconsider */
    bool changes;
    bool ends_step;
    bool takes_failed; /* it may run on a FAILED world */
    bool revives;      /* the same, but only on one that is not stored */
    bool founds;       /* it makes the world if there is none; `run` is for when there is one */
} errand_kind;

/* In its call's arena. */
struct errand {
    letter letter;
    host *host;
    host_call *call;
    const errand_kind *kind;
    const char *target; /* the id of the world that it goes to */
    const void *request;
    request_mark mark;
    bool changed; /* the world, so it cannot simply be tried again */

    /* Changes and steps. */
    Pb__Input *const *inputs;
    size_t input_count;
    const Pb__Input *bare_input;
    const char *bare_field;
    Pb__Input actions;
    uint32_t due_tick;
    int64_t hold_until_ns;
    float speed;

    /* Creations. A fork goes first to its source, and then, as a founding, to `fork_id`. */
    const char *fork_id;
    request_mark fork_mark;
    const Pb__StoredOrigin *origin;
    world *forked;
};

static inline errand *errands_pop(letter_queue *queue)
{
    return (errand *)letters_pop(queue);
}

/* Any thread. NULL if there was no memory, and then the call is done. */
errand *errand_create(host *host, host_call *call, const errand_kind *kind, const void *request);

/* Any thread. Takes the errand to its world, or founds that, or fails the call. */
void errand_dispatch(errand *errand);

/* Any thread. Forgets the outcome and dispatches it again. */
void errand_retry(errand *errand);

/* Any thread. The call is done, with the outcome that it has. */
void errand_complete(errand *errand);

void errand_deliver(resident *resident, letter *letter);

/* Fails the parked changes, but not a deletion. */
void errands_refuse_changes(resident *resident, const mu_error *cause);

/* Runs the call's `answer`, unless it already has an error. */
void errand_answer(resident *resident, errand *errand);

/* Keeps the call's outcome for its key, if it has one. */
void errand_remember(resident *resident, errand *errand, const mu_error *failure);

/* For work that was done: answers, remembers and finishes. */
void errand_conclude(resident *resident, errand *errand);

/* Completes the call once what it shows is durable. */
void errand_finish(resident *resident, errand *errand);
void errand_fail(resident *resident, errand *errand, const mu_error *cause);

/* ---- Jobs: heavy work away from the owner ---- */

typedef struct job {
    bool (*work)(struct job *job); /* on any worker; it is called again, after others have had a turn, until true */
    void (*finish)(resident *resident, struct job *job); /* on the owner, whatever its phase by then */
    mu_error error;
    resident *resident; /* `work` may use only what never changes: `host` and `record` */
    uint32_t epoch;     /* at the start */
    pool_task task;
    letter letter;
} job;

/* job_start is job_prepare, on the owner, and then job_launch, on any thread. */
void job_prepare(resident *resident, job *job);
void job_launch(job *job);
void job_start(resident *resident, job *job);

/* Whether the world is still on the timeline that the job started from. */
bool job_is_current(const job *job);

/* A job that makes a snapshot of the world as it is when the job starts. */
typedef struct encoding {
    job job;
    state_capture *capture;
    ProtobufCBinaryData snapshot; /* from malloc */
    int64_t cost_ns;
} encoding;

bool encoding_capture(resident *resident, encoding *encoding);
bool encoding_work(job *job);

/* Part of a job's work: runs the follower for a while. True once it has caught up, failed or been called off. */
bool job_replay(job *job, follower *follower, const atomic_bool *cancelled);

/* ---- The journal: what is written to the store ---- */

typedef struct checkpoint {
    uint64_t position;
    uint32_t tick;
    size_t size;
} checkpoint;

/* The checkpoints in the store, oldest first. */
typedef LIST(checkpoint) checkpoint_list;

typedef void outcome_handler(resident *resident, const mu_error *outcome);

/* A commit whose outcome the owner acts on. A resident has one at a time. */
typedef struct attended_commit {
    commit commit;
    letter letter;
    outcome_handler *then;
} attended_commit;

typedef struct journal {
    store_batch batch; /* not submitted yet */
    store_batch probe; /* what a held world must get stored before it goes on */
    commit_lane lane;
    attended_commit attended;
    Pb__StoredHead head; /* as last written */
    uint64_t next_position;
    int64_t progress_due_ns;
    int64_t unhashed_work_ns;
    int64_t hash_cost_ns;

    checkpoint_list checkpoints;
    int64_t replay_work_ns; /* since the latest checkpoint */
    int64_t checkpoint_cost_ns;
    uint64_t captured_position;
    uint32_t passing_checkpoints; /* since the latest that is kept for good */
    bool checkpointing;
} journal;

/* Adds a packed HistoryPart to the history, and tells the followers. */
void journal_add_input(resident *resident, ProtobufCBinaryData part);

/* The entry for the present hash, as a packed HistoryPart; NULL data on failure. */
ProtobufCBinaryData journal_pack_hash(resident *resident, bool with_fields, arena *arena);
void journal_add_hash(resident *resident, bool with_fields);
bool journal_field_hashes_are_due(const resident *resident);

/* Counts time that a replay would have to spend again. */
void journal_add_work(resident *resident, int64_t work_ns);
void journal_add_head(resident *resident);

/* Completes the finished errands, or submits what they wait for. */
void journal_settle(resident *resident, int64_t now_ns);

/* Submits the batch, with the head if that has moved, and with the finished errands to be completed after it. */
void journal_flush(resident *resident);

/* Starts the job once all that the world has done is in the store, or has failed to get there. */
void journal_flush_then_start(resident *resident, job *job);

/* Submits the batch as it is, and calls `then` on the owner. */
void journal_commit_then(resident *resident, outcome_handler *then);

bool checkpoint_is_due(const resident *resident);
void checkpoint_in_background(resident *resident);
void checkpoint_now(resident *resident);

/* Replaces all history with a checkpoint of the present. */
void checkpoint_afresh(resident *resident);

/* ---- The resident ---- */

typedef enum phase {
    PHASE_LOADING, /* being made, or read from the store; errands wait */
    PHASE_HELD,    /* as stored, and still, until the store takes its new epoch; it can be read */
    PHASE_LIVE,
    PHASE_FAILED,
    PHASE_DELETING, /* errands wait */
    PHASE_GONE,     /* errands are dispatched again */
} phase;

typedef enum schedule {
    SCHEDULE_IDLE,
    SCHEDULE_TIMED,
    SCHEDULE_ACTIVE
} schedule;

struct resident {
    /* For any thread, under the lock. */
    pthread_mutex_t lock;
    schedule schedule;
    pool_weight weight;
    bool woken;
    letter_queue mailbox;
    atomic_uint references;
    atomic_uint waiting_calls;
    pool_task task;

    host *host;
    host_view view;
    phase phase;
    bool stored;
    bool reconsider;
    bool changed;  /* the observer has yet to hear of it */
    bool observed; /* `opened` has been called */
    uint32_t tick; /* the world's, which can be read even when the world is broken */
    float speed;
    int64_t period_ns;
    int64_t tick_due_ns;
    int64_t retry_due_ns; /* of a load or a write that failed */
    int64_t hold_due_ns;  /* when the first held spawn must be let go */
    int64_t idle_due_ns;
    int64_t last_used_ns;
    uint64_t counted_bytes;

    letter_queue inbox;    /* taken from the mailbox */
    letter_queue parked;   /* errands that must wait */
    letter_queue delayed;  /* errands whose inputs wait out the input delay, in order */
    letter_queue finished; /* errands to be completed */
    errand *step;
    errand *deletion;
    bool pause_waits;
    bool step_is_marked; /* the store knows that the step with a key has begun */
    bool probing;        /* a held world is trying the store */
    uint32_t copies;     /* exports and forks under way */

    struct feed *feeds;
    uint32_t feed_count;
    bool snapshotting;
    int64_t snapshot_allowed_ns;
    int64_t snapshot_due_ns; /* the same, while a follower waits for it */

    bool hash_is_known;
    uint64_t hash;

    /* What a list shows, under the lock. It has no text or lists, and no state before the world is made. */
    Pb__World summary;
    Pb__StoredOrigin *origin; /* one block; set once, under the lock */
    mu_error failure;         /* written under the lock */

    store_world record; /* never changes */
    journal journal;
    keys keys;
    mu_memory memory;
    timing timing;
};

struct host {
    host_options options;
    committer *committer;

    pthread_mutex_t lock; /* taken before a resident's */
    pthread_cond_t quieter;
    mu_memory memory;
    LIST(resident *) residents; /* by id */
    uint32_t unfreed_residents;
    uint32_t unready_residents;
    keys deletions; /* the keys of deletions, which outlast their worlds */
    store_world deletions_record;
    atomic_bool stopping;

    _Atomic uint64_t memory_bytes;
    _Atomic uint64_t ticks;
    _Atomic uint64_t tick_ns;
    _Atomic uint64_t overruns;
    _Atomic uint64_t inputs;
    _Atomic uint64_t checkpoints;
    _Atomic uint64_t rollbacks;
};

/* resident.c. The first five are for any thread that holds a reference. */
resident *resident_create(host *host, const store_world *record);
void resident_retain(resident *resident);
void resident_release(resident *resident);
void resident_post(resident *resident, letter *letter);
void resident_wake(resident *resident);

void resident_enter(resident *resident, phase phase, const mu_error *failure);
bool resident_set_origin(resident *resident, const Pb__StoredOrigin *origin);
void resident_notify(resident *resident, host_news news);

/* Makes `world`, which may be NULL, the resident's in place of the one that it had. */
void resident_set_world(resident *resident, world *world);

/* Tells the observer and the followers that the timeline starts here. */
void resident_announce(resident *resident);

/* Has the parked errands looked at again. */
static inline void resident_reconsider(resident *resident)
{
    resident->reconsider = true;
}

/* Fails the step and the delayed changes. */
void resident_interrupt(resident *resident, const mu_error *cause);

/* Leaves the host, and the store as it is. */
void resident_vanish(resident *resident, const mu_error *reason);

/* describe.c */
uint64_t resident_hash(resident *resident);
void resident_publish(resident *resident);

/* registry.c, for any thread. A resident that is returned comes with a reference. */
resident *registry_find(host *host, const char *id);
resident *registry_adopt(host *host, const store_world *record, mu_error *error);
void registry_remove(resident *resident);
void registry_note_ready(host *host);
uint64_t registry_random_bits(void);

/* budget.c: limits that depend on the machine. */
world_options budget_world_options(const host *host);
void budget_count(resident *resident);
bool budget_admit_input(resident *resident, const Pb__Input *input, input_source source, mu_error *error);
bool budget_admit_copy(resident *resident, mu_error *error);
world *budget_make_world(resident *resident, const Pb__StoredOrigin *origin, const uint64_t *seed, mu_error *error);
bool budget_admit_world(resident *resident, mu_error *error);

/* changes.c */
bool changes_apply(resident *resident, errand *errand);
bool changes_must_wait(resident *resident, errand *errand);
void changes_on_due(void *resident, const Pb__InputResult *result, const mu_error *refusal);
void changes_conclude_due(resident *resident);
void changes_conclude_with_stamps(resident *resident);

/* ticking.c */
void ticking_set_clock(resident *resident, bool running, float speed);
void ticking_run(resident *resident, int64_t now_ns, int64_t until_ns);
void ticking_end_step(resident *resident, const mu_error *cause);

/* creation.c */
extern const errand_kind FOUNDING;
void creation_found(resident *resident, letter *letter);

/* Any thread. `wanted_id`, or one that is made up. */
const char *creation_name(const host_call *call, request_mark mark, const char *wanted_id);

/* copies.c. Under the host's lock, each time that a fork is dispatched. */
void copies_aim_fork(errand *errand, bool id_is_taken);

/* deletion.c */
#define DELETIONS_NAME "(deletions)" /* of the record in the store that holds their keys; no world can have this id */
void deletion_load_keys(host *host, store_view *view, const store_world *record);
void deletion_prepare_store(host *host);
bool deletion_repeat(errand *errand, bool world_exists); /* under the host's lock */
void deletion_check_idle(resident *resident, int64_t now_ns);

/* recovery.c */
void recovery_adopt(resident *resident);
void recovery_roll_back(resident *resident, const mu_error *cause);
void recovery_retry(resident *resident);

/* Rolls back if a write has failed or the world is broken. */
void recovery_check(resident *resident);

/* feeds.c: the followers. */
void feeds_add_input(resident *resident, ProtobufCBinaryData part);
void feeds_after_tick(resident *resident);
void feeds_serve(resident *resident, int64_t now_ns);
void feeds_restart(resident *resident);
void feeds_close(resident *resident, const mu_error *reason);
bool feeds_await_player(const resident *resident, const char *player);

#endif
