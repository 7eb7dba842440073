/* pool.c: a queue under one lock. Errands are whole chunks or batches, so it is never hot. */
#include "os/pool.h"

#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <time.h>

#include "base/arena.h"
#include "os/clock.h"

struct pool {
    mailbox queue; /* Its lock guards the other fields too. */
    size_t threads_max, thread_count, unfinished_count;
    bool closing;
    pthread_t threads[];
};

void mailbox_init(mailbox *box)
{
    *box = (mailbox){0};
    pthread_mutex_init(&box->lock, NULL);
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&box->changed, &steady);
    pthread_condattr_destroy(&steady);
}

void mailbox_destroy(mailbox *box)
{
    pthread_cond_destroy(&box->changed);
    pthread_mutex_destroy(&box->lock);
}

static void push_locked(mailbox *box, errand *work)
{
    work->next = NULL;
    *(box->first ? &box->last->next : &box->first) = work;
    box->last = work;
    pthread_cond_signal(&box->changed);
}

static errand *pop_locked(mailbox *box)
{
    errand *work = box->first;
    if (work)
        box->first = work->next;
    return work;
}

void mailbox_post(mailbox *box, errand *done)
{
    pthread_mutex_lock(&box->lock);
    push_locked(box, done);
    pthread_mutex_unlock(&box->lock);
}

errand *mailbox_take(mailbox *box, int64_t timeout_us)
{
    int64_t until_us = clock_steady_us() + timeout_us;
    struct timespec until = {until_us / SECOND_US, until_us % SECOND_US * 1000};
    pthread_mutex_lock(&box->lock);
    bool waiting = timeout_us > 0;
    while (!box->first && waiting)
        waiting = pthread_cond_timedwait(&box->changed, &box->lock, &until) == 0;
    errand *done = pop_locked(box);
    pthread_mutex_unlock(&box->lock);
    return done;
}

static void *serve(void *argument)
{
    pool *threads = argument;
    mailbox *queue = &threads->queue;
    pthread_mutex_lock(&queue->lock);
    while (queue->first || !threads->closing) {
        errand *work = pop_locked(queue);
        if (!work) {
            pthread_cond_wait(&queue->changed, &queue->lock);
            continue;
        }
        pthread_mutex_unlock(&queue->lock);
        mailbox *reply_to = work->reply_to; /* An errand that nobody waits for may free itself. */
        work->run(work);
        pthread_mutex_lock(&queue->lock);
        threads->unfinished_count--;
        if (reply_to)
            mailbox_post(reply_to, work);
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

pool *pool_make(size_t threads_max)
{
    pool *threads = heap_zeroed(sizeof *threads + threads_max * sizeof(pthread_t));
    mailbox_init(&threads->queue);
    threads->threads_max = threads_max;
    return threads;
}

void pool_submit(pool *threads, errand *work)
{
    pthread_mutex_lock(&threads->queue.lock);
    push_locked(&threads->queue, work);
    size_t count = threads->thread_count;
    if (++threads->unfinished_count > count && count < threads->threads_max) {
        if (pthread_create(&threads->threads[count], NULL, serve, threads) == 0)
            threads->thread_count++;
        else if (count == 0)
            abort(); /* With no thread at all, the errand's owner would wait for ever. */
    }
    pthread_mutex_unlock(&threads->queue.lock);
}

void pool_free(pool *threads)
{
    pthread_mutex_lock(&threads->queue.lock);
    threads->closing = true;
    pthread_cond_broadcast(&threads->queue.changed);
    pthread_mutex_unlock(&threads->queue.lock);
    for (size_t i = 0; i < threads->thread_count; i++)
        pthread_join(threads->threads[i], NULL);
    mailbox_destroy(&threads->queue);
    free(threads);
}

size_t cpu_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
}
