/* state.h: the inside of the hub, for the files in this folder that make it up.
 *
 * One thread, the dispatcher, changes the queue and decides what runs. One stores deliveries, and
 * one ticks the duties. Each job has a thread while an attempt at it is under way.
 */
#pragma once

#include "hub/fair.h"
#include "hub/hub.h"
#include "hub/queue.h"
#include "os/pool.h"

enum {
    WORKERS_DEFAULT = 16,
    JOBS_AT_ONCE_MAX = 64
};

struct edition {
    atomic_size_t holders;
    arena mem;
    workspace_services *services;
    served *recipes;
    size_t count;
    dict by_name;
    const group **groups;
    size_t group_count;
    value *problems;
    size_t problem_count;
};

/* A job that has open events, or that the hub has been asked to retry. */
typedef struct runner {
    errand errand;
    hub *hub;
    struct runner *next;
    line *line;
    _Atomic job_id job;
    bool is_active; /* Its thread has the fields from `mem` on. */
    cancel stop;
    int64_t deadline_us;
    atomic_bool timed_out;

    /* Between attempts. */
    job_status status;
    int64_t attempts;
    int64_t resume_us, backoff_us;
    int64_t wake_us; /* If not 0, it has paused at a `wait`, and holds no other job back. */
    bool held_by_hand;
    char message[ERROR_MESSAGE_BYTES];

    arena mem;
    edition *edition;
    const served *served; /* NULL if the recipe is gone. */
    queued *events;       /* Copies. On return, those with no line are closed. */
    size_t event_count;
    bool runs; /* Else it only looks how the job stands. */
    retry_options retry;
    claimant claimant;
    job_status ended_as;
    int64_t ended_attempts, ended_wake_us;
    const char *ended_message;
} runner;

/* Where deliveries wait to be stored, and then for their results. */
typedef struct door {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    delivery *first, *last;
    bool is_closed;
    pthread_mutex_t waiting_lock;
    delivery *waiting;
} door;

struct hub {
    arena mem;
    workspace_services *own_services; /* Keeps the store open through edits. */
    store *store;
    const char *folder, *environment;
    int lock_fd;
    cancel stopping;
    void **duty_states;
    size_t duties_started;
    bool has_threads;
    pthread_t threads[3];
    size_t thread_count;
    pool *job_threads;
    mailbox mail;
    errand wake;
    atomic_bool is_waking;
    door door;

    pthread_mutex_t edition_lock;
    edition *edition;

    pthread_mutex_t fair_lock;
    pthread_cond_t fair_changed;
    fair fair;

    pthread_mutex_t lock; /* Guards the rest. */
    dict lines;
    queue queue;
    int64_t last_sequence;
    runner *runners;
    size_t active_count, next_group;
    arena switches_mem;
    value recipes_off, groups_off;
    uint64_t files_stamp;
    char config_problem[ERROR_MESSAGE_BYTES];
};

/* edition.c. Both are called under the lock. */
status edition_refresh(hub *h, error *err); /* Loads a new one if a file has changed. */
line *hub_line(hub *h, const char *recipe);

/* door.c */
void *door_serve(void *argument);
void door_close(hub *h);
/* Takes the deliveries that wait for the result of one of these events, or else those that have
 * waited since before `since_us`. */
delivery *door_take_waiting(hub *h, const queued *events, size_t count, int64_t since_us);

/* dispatcher.c */
void *dispatcher_serve(void *argument);
void dispatcher_wake(hub *h);
void dispatcher_close(hub *h);
status dispatcher_look(hub *h, error *err); /* Brings the queue and the switches up to date. */

/* runner.c */
void runner_run(errand *work);
