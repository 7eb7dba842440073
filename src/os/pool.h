/* pool.h: threads that run errands, and the mailbox through which finished errands come back. */
#pragma once

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

typedef struct mailbox mailbox;

/* Embed one in whatever the work needs; it is yours again when the mailbox gives it back. */
typedef struct errand {
    void (*run)(struct errand *self);
    mailbox *reply_to; /* NULL if nobody waits for it. */
    struct errand *next;
} errand;

struct mailbox {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    errand *first, *last;
};

void mailbox_init(mailbox *box);
void mailbox_destroy(mailbox *box);
void mailbox_post(mailbox *box, errand *done);

/* The oldest errand, or NULL if none came in time. */
errand *mailbox_take(mailbox *box, int64_t timeout_us);

/* Threads start as they are needed. Errands start in the order given. */
typedef struct pool pool;

pool *pool_make(size_t threads_max);
void pool_submit(pool *threads, errand *work);
void pool_free(pool *threads); /* Waits for all errands. */

size_t cpu_count(void);
