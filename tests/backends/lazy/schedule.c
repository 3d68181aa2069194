/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "schedule.h"

#include <stdlib.h>

enum { MOST_QUEUES = 4096 };

/* Queues are never freed and their counts only grow, so an old mark stays true. */
struct lazy_queue {
    bool open, faulted;
    lazy_work *first, *last;
    uint64_t pushed, done;
};

static lazy_queue queues[MOST_QUEUES];
static size_t queues_used;
static unsigned random_state;

void lazy_seed(unsigned seed)
{
    random_state = seed;
}

lazy_queue *lazy_queue_create(void)
{
    size_t index = 0;
    while (index < queues_used && queues[index].open)
        index++;
    if (index == MOST_QUEUES)
        abort();
    queues_used += index == queues_used;
    queues[index].open = true;
    queues[index].faulted = false;
    return &queues[index];
}

void lazy_queue_destroy(lazy_queue *queue)
{
    lazy_discard(queue);
    queue->open = false;
}

void lazy_push(lazy_queue *queue, lazy_work work)
{
    lazy_work *copy = malloc(sizeof *copy);
    if (!copy)
        abort();
    *copy = work;
    *(queue->first ? &queue->last->next : &queue->first) = copy;
    queue->last = copy;
    queue->pushed++;
}

lazy_mark lazy_mark_now(lazy_queue *queue)
{
    return (lazy_mark){queue, queue->pushed};
}

static void pop(lazy_queue *queue, bool run)
{
    lazy_work *work = queue->first;
    queue->first = work->next;
    queue->faulted |= work->after.queue && work->after.queue->faulted;
    if (run && work->run)
        work->run(work);
    free(work);
    queue->done++;
}

static bool is_ready(const lazy_queue *queue)
{
    const lazy_mark *after = queue->first ? &queue->first->after : NULL;
    return after && (!after->queue || after->queue->done >= after->position);
}

bool lazy_reach(lazy_mark point)
{
    while (point.queue->done < point.position) {
        lazy_queue *chosen = NULL;
        int candidates = 0;
        for (size_t i = 0; i < queues_used; i++)
            if (is_ready(&queues[i]) && rand_r(&random_state) % ++candidates == 0)
                chosen = &queues[i];
        if (!chosen)
            abort();
        /* In runs, so that one queue can get far ahead of another. */
        for (int count = 1 + rand_r(&random_state) % 12; count > 0 && is_ready(chosen); count--)
            pop(chosen, true);
    }
    return !point.queue->faulted;
}

void lazy_discard(lazy_queue *queue)
{
    queue->faulted |= queue->first != NULL;
    while (queue->first)
        pop(queue, false);
}
