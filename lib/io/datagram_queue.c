/* SPDX-License-Identifier: GPL-3.0-or-later */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for MADV_HUGEPAGE. */
#include "io/datagram_queue.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/forks.h"
#include "base/lock.h"
#include "io/file.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <time.h>

#define CACHE_LINE_BYTES ((size_t)64)
#define HUGE_PAGE_BYTES ((size_t)2 << 20)
#define PAGE_BYTES (HUGE_PAGE_BYTES - CACHE_LINE_BYTES)
#define MOST_PAGES 128
#define WAIT_MS 50

/** What stands before the bytes of one receive call. */
typedef struct {
    gpufft_datagram joined;
    size_t segment_bytes;
} record;

/** Records, one after another. The reader may follow the thread within a page. */
typedef struct page {
    _Alignas(CACHE_LINE_BYTES) uint8_t bytes[PAGE_BYTES];
    _Atomic size_t filled;
    struct page *_Atomic next; /**< Set when `filled` is final. */
} page;

typedef struct {
    page *in;
    size_t record_at, segment_at;
    uint64_t passed; /**< Datagrams. */
} cursor;

struct gpufft_datagram_queue {
    gpufft_udp_socket *udp;
    pthread_t thread;
    bool has_thread;
    unsigned forks;
    page *last; /**< The thread's. */
    _Atomic bool ends;
    _Atomic uint64_t stalls;
    _Atomic int fault;

    pthread_mutex_t mutex;
    pthread_cond_t has_news, has_room;
    /* The page that was read last is written next, so memory grows only with the backlog. */
    page *spare;
    size_t pages_in_use;

    cursor head, scout;
};

static size_t record_bytes(size_t datagram_bytes)
{
    _Static_assert(sizeof(record) <= CACHE_LINE_BYTES, "a record has one line");
    return CACHE_LINE_BYTES * (1 + divide_up(datagram_bytes, CACHE_LINE_BYTES));
}

/* In the system's small pages, the thread would pay for a fault or a lookup every 4 KiB. */
static page *make_page(void)
{
    _Static_assert(sizeof(page) == HUGE_PAGE_BYTES, "a page fills a huge page");
    page *made = aligned_alloc(sizeof(page), sizeof(page));
    if (made)
        (void)madvise(made, sizeof *made, MADV_HUGEPAGE);
    return made;
}

/** Waits while all are in use. NULL if memory has run out. */
static page *take_page(gpufft_datagram_queue *queue)
{
    pthread_mutex_lock(&queue->mutex);
    while (queue->pages_in_use == MOST_PAGES && !queue->ends) {
        queue->stalls++;
        pthread_cond_wait(&queue->has_room, &queue->mutex);
    }
    page *taken = queue->spare;
    queue->spare = taken ? taken->next : NULL;
    queue->pages_in_use++;
    pthread_mutex_unlock(&queue->mutex);
    taken = taken ? taken : make_page();
    if (taken) {
        atomic_init(&taken->filled, 0);
        atomic_init(&taken->next, NULL);
    }
    return taken;
}

static void give_page(gpufft_datagram_queue *queue, page *given)
{
    pthread_mutex_lock(&queue->mutex);
    given->next = queue->spare;
    queue->spare = given;
    queue->pages_in_use--;
    pthread_cond_signal(&queue->has_room);
    pthread_mutex_unlock(&queue->mutex);
}

/** Returns 0 or an errno. */
static int receive(gpufft_datagram_queue *queue)
{
    if (queue->last->filled + record_bytes(GPUFFT_MAX_DATAGRAM_BYTES) > PAGE_BYTES) {
        page *next = take_page(queue);
        if (!next)
            return ENOMEM;
        queue->last->next = next;
        queue->last = next;
    }
    const size_t filled = queue->last->filled;
    uint8_t *at = queue->last->bytes + filled;
    record got;
    const int fault = gpufft_udp_socket_receive(queue->udp, at + record_bytes(0), &got.joined,
                                                &got.segment_bytes);
    if (fault)
        return fault;
    memcpy(at, &got, sizeof got);
    queue->last->filled = filled + record_bytes(got.joined.bytes);
    HOLDING(&queue->mutex, pthread_cond_signal(&queue->has_news));
    return 0;
}

static void *run(void *context)
{
    gpufft_datagram_queue *queue = context;
    while (!queue->ends && !queue->fault) {
        const int fault = receive(queue);
        if (fault == EAGAIN)
            (void)poll(&(struct pollfd){queue->udp->descriptor, POLLIN, 0}, 1, WAIT_MS);
        else if (fault && fault != EINTR)
            queue->fault = fault;
    }
    return NULL;
}

gpufft_status gpufft_datagram_queue_create(gpufft_datagram_queue **queue, gpufft_udp_socket *udp)
{
    CALLOC(*queue, 1);
    gpufft_datagram_queue *made = *queue;
    made->udp = udp;
    made->forks = gpufft_forks();
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_mutex_init(&made->mutex, NULL);
    pthread_cond_init(&made->has_news, &steady);
    pthread_cond_init(&made->has_room, NULL);
    pthread_condattr_destroy(&steady);
    made->head.in = made->last = take_page(made);
    made->has_thread = made->last && pthread_create(&made->thread, NULL, run, made) == 0;
    return made->has_thread ? GPUFFT_OK
                            : FAIL(GPUFFT_ERROR_MEMORY, "the receiving thread cannot be started");
}

static void free_pages(page *first)
{
    while (first) {
        page *next = first->next;
        free(first);
        first = next;
    }
}

/* A forked child has no thread to end, and may have caught the lists half changed. */
void gpufft_datagram_queue_destroy(gpufft_datagram_queue *queue)
{
    if (queue && queue->forks == gpufft_forks()) {
        queue->ends = true;
        HOLDING(&queue->mutex, pthread_cond_signal(&queue->has_room));
        /* This ends a poll at once, though it reports that the socket has no peer. */
        (void)shutdown(queue->udp->descriptor, SHUT_RD);
        if (queue->has_thread)
            pthread_join(queue->thread, NULL);
        free_pages(queue->head.in);
        free_pages(queue->spare);
        pthread_cond_destroy(&queue->has_news);
        pthread_cond_destroy(&queue->has_room);
        pthread_mutex_destroy(&queue->mutex);
    }
    free(queue);
}

gpufft_status gpufft_datagram_queue_status(const gpufft_datagram_queue *queue)
{
    if (queue->forks != gpufft_forks())
        return FAIL(GPUFFT_ERROR_DEVICE, "the receiver was made before a fork: make a new one");
    return queue->fault ? gpufft_file_error("receive", "packets", queue->fault) : GPUFFT_OK;
}

static record record_at(const cursor *place)
{
    record found;
    memcpy(&found, place->in->bytes + place->record_at, sizeof found);
    return found;
}

static bool look(gpufft_datagram_queue *queue, cursor *place, gpufft_datagram *datagram)
{
    /* In this order, a page that has a successor shows all of its records. */
    for (page *next = place->in->next; place->record_at == place->in->filled; next = next->next) {
        if (!next)
            return false;
        if (place == &queue->head)
            give_page(queue, place->in);
        place->in = next;
        place->record_at = 0;
    }
    const record found = record_at(place);
    *datagram = found.joined;
    datagram->data += place->segment_at;
    datagram->bytes = min_size(found.segment_bytes, found.joined.bytes - place->segment_at);
    datagram->dropped = place->segment_at == 0 ? datagram->dropped : 0;
    return true;
}

static void pass(cursor *place)
{
    const record found = record_at(place);
    place->passed++;
    place->segment_at += found.segment_bytes;
    if (place->segment_at >= found.joined.bytes) {
        place->record_at += record_bytes(found.joined.bytes);
        place->segment_at = 0;
    }
}

bool gpufft_datagram_queue_peek(gpufft_datagram_queue *queue, gpufft_datagram *datagram)
{
    return look(queue, &queue->head, datagram);
}

void gpufft_datagram_queue_pop(gpufft_datagram_queue *queue)
{
    pass(&queue->head);
}

bool gpufft_datagram_queue_scout(gpufft_datagram_queue *queue, gpufft_datagram *datagram)
{
    if (queue->scout.passed <= queue->head.passed)
        queue->scout = queue->head;
    if (!look(queue, &queue->scout, datagram))
        return false;
    pass(&queue->scout);
    return true;
}

static bool is_empty(const gpufft_datagram_queue *queue)
{
    const page *next = queue->head.in->next;
    return queue->head.record_at == queue->head.in->filled && (!next || next->filled == 0);
}

void gpufft_datagram_queue_wait(gpufft_datagram_queue *queue)
{
    if (!is_empty(queue))
        return;
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += WAIT_MS * 1000000L;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    pthread_mutex_lock(&queue->mutex);
    if (is_empty(queue))
        (void)pthread_cond_timedwait(&queue->has_news, &queue->mutex, &until);
    pthread_mutex_unlock(&queue->mutex);
}

bool gpufft_datagram_queue_is_crowded(gpufft_datagram_queue *queue)
{
    size_t pages = 0;
    HOLDING(&queue->mutex, pages = queue->pages_in_use);
    return pages > MOST_PAGES / 2;
}

uint64_t gpufft_datagram_queue_stalls(const gpufft_datagram_queue *queue)
{
    return queue->stalls;
}
