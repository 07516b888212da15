#include "agent/events/heap.h"

#include "agent/events/allocations.h"
#include "common/basics.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    MOST_OBJECTS = 8192,           /* in each pool */
    OLD_SWEEP_INTERVAL = 50000000, /* nanoseconds */
    LOG_INTERVAL = 50000000,
    SMALL_CHANGE = 32,           /* one part in so many of what is alive */
    PATIENCE_FOR_A_SAMPLE = 500, /* milliseconds */
    PATIENCE_FOR_A_SWEEP = 2000,
};

struct followed {
    void *handle;
    struct heap_site *site;
    uint64_t bytes;
    uint64_t collections; /* that had begun before it was allocated */
};

struct pool {
    struct followed objects[MOST_OBJECTS];
    size_t count;
    uint64_t least_bytes; /* what is lighter has to draw lots */
    bool is_counted;
};

struct heap {
    struct pool young, old; /* before and after their first collection */
    struct heap_sites sites;
    uint64_t old_swept_at, logged_at;
    uint64_t live_bytes, unlogged_bytes;
    uint64_t random;
};

/* It is taken before the agent's own. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct heap *heap;
static const struct heap_handles *_Atomic handles;
static _Atomic uint64_t collections;
static atomic_bool has_lost_code;

static bool take_lock(unsigned milliseconds)
{
    int result = pthread_mutex_trylock(&lock);
    for (; result != 0 && milliseconds > 0; milliseconds--) {
        const struct heap_handles *own = handles;
        if (own && own->reach_safepoint)
            own->reach_safepoint();
        uint64_t limit = clock_now(CLOCK_REALTIME) + NANOSECONDS_PER_MILLISECOND;
        const struct timespec deadline = {(time_t)(limit / NANOSECONDS_PER_SECOND),
                                          (long)(limit % NANOSECONDS_PER_SECOND)};
        result = pthread_mutex_timedlock(&lock, &deadline);
    }
    return result == 0;
}

static void count(const struct pool *pool, const struct followed *object, int sign)
{
    if (!pool->is_counted)
        return;
    heap_sites_count(&heap->sites, object->site, sign * (int64_t)object->bytes, sign);
    heap->live_bytes += (uint64_t)(sign * (int64_t)object->bytes);
    heap->unlogged_bytes += object->bytes;
}

static void release(const struct followed *object)
{
    handles->destroy(object->handle);
    heap_sites_release(&heap->sites, object->site);
}

static struct followed take_out(struct pool *pool, size_t index)
{
    struct followed object = pool->objects[index];
    pool->objects[index] = pool->objects[--pool->count];
    count(pool, &object, -1);
    return object;
}

static void admit(struct pool *pool, struct followed object)
{
    if (object.bytes < pool->least_bytes &&
        draw_below(&heap->random, pool->least_bytes) >= object.bytes) {
        release(&object);
        return;
    }
    object.bytes = LARGER(object.bytes, pool->least_bytes);
    pool->objects[pool->count++] = object;
    count(pool, &object, 1);
}

static void add(struct pool *pool, struct followed object)
{
    while (pool->count == MOST_OBJECTS) {
        pool->least_bytes = 2 * LARGER(pool->least_bytes, NARROWEST_ALLOCATION_GAP);
        for (size_t i = pool->count; i-- > 0;) {
            if (pool->objects[i].bytes < pool->least_bytes)
                admit(pool, take_out(pool, i));
        }
    }
    admit(pool, object);
}

static void follow(struct heap_site *site, void *object, uint64_t bytes)
{
    bytes = heap_history_weigh(heap_site_history(site), bytes, &heap->random);
    void *handle = bytes ? handles->create(object) : NULL;
    if (handle)
        add(&heap->young, (struct followed){handle, site, bytes, collections});
    else
        heap_sites_release(&heap->sites, site);
}

bool heap_follow(const struct heap_origin *origin, void *object, uint64_t bytes)
{
    if (!take_lock(PATIENCE_FOR_A_SAMPLE))
        return true;
    if (heap && has_lost_code && atomic_exchange(&has_lost_code, false))
        heap_sites_forget_stacks(&heap->sites);
    struct heap_site *site = heap ? heap_sites_hold(&heap->sites, origin) : NULL;
    if (site)
        follow(site, object, bytes);
    bool is_done = site || !heap;
    pthread_mutex_unlock(&lock);
    return is_done;
}

void heap_collection_begins(void)
{
    collections++;
}

void heap_code_is_gone(void)
{
    has_lost_code = true;
}

static void drop(struct pool *pool, bool (*is_chosen)(void *handle, void *context), void *context)
{
    for (size_t i = pool->count; i-- > 0;) {
        if (is_chosen && !is_chosen(pool->objects[i].handle, context))
            continue;
        struct followed object = take_out(pool, i);
        release(&object);
    }
}

static bool is_dead(void *handle, void *unused)
{
    (void)unused;
    return !handles->is_alive(handle);
}

static void sweep(struct pool *pool)
{
    if (pool->count < MOST_OBJECTS / 4)
        pool->least_bytes /= 2;
    drop(pool, is_dead, NULL);
}

static void promote_survivors(uint64_t collections_begun)
{
    for (size_t i = heap->young.count; i-- > 0;) {
        if (heap->young.objects[i].collections >= collections_begun)
            continue;
        struct followed object = take_out(&heap->young, i);
        heap_site_note_survivor(object.site, object.bytes);
        add(&heap->old, object);
    }
}

/* A write costs more than a sweep, so minor collections in quick succession share one. */
static void log_changes_if_due(uint64_t now, bool was_full)
{
    if (!was_full && now - heap->logged_at < LOG_INTERVAL &&
        heap->unlogged_bytes < heap->live_bytes / SMALL_CHANGE)
        return;
    heap->logged_at = now;
    heap->unlogged_bytes = 0;
    heap_sites_log_changes(&heap->sites);
}

void heap_collection_ended(bool was_full)
{
    uint64_t collections_begun = collections;
    if (!take_lock(PATIENCE_FOR_A_SWEEP))
        return;
    if (heap) {
        uint64_t now = clock_now(CLOCK_MONOTONIC);
        if (was_full || now - heap->old_swept_at > OLD_SWEEP_INTERVAL) {
            heap->old_swept_at = now;
            sweep(&heap->old);
        }
        sweep(&heap->young);
        promote_survivors(collections_begun);
        log_changes_if_due(now, was_full);
    }
    pthread_mutex_unlock(&lock);
}

void heap_let_go(bool (*is_chosen)(void *handle, void *context), void *context)
{
    if (!take_lock(PATIENCE_FOR_A_SWEEP))
        return;
    if (heap) {
        drop(&heap->young, is_chosen, context);
        drop(&heap->old, is_chosen, context);
        heap_sites_log_changes(&heap->sites);
    }
    pthread_mutex_unlock(&lock);
}

void heap_start(const struct heap_handles *of_runtime)
{
    if (!take_lock(PATIENCE_FOR_A_SWEEP))
        return;
    if (!heap && (heap = calloc(1, sizeof *heap)))
        heap->old.is_counted = true;
    if (!heap)
        jitagent_warn("there is no memory to follow objects with, so the heap view will be empty");
    handles = of_runtime;
    has_lost_code = true;
    pthread_mutex_unlock(&lock);
}

void heap_stop(void)
{
    if (!take_lock(PATIENCE_FOR_A_SWEEP))
        return;
    if (heap) {
        /* The last word in the log stays that of the last collection. */
        heap_sites_log_changes(&heap->sites);
        heap->sites.is_silent = true;
        drop(&heap->young, NULL, NULL);
        drop(&heap->old, NULL, NULL);
        heap_sites_forget_stacks(&heap->sites);
        heap_sites_log_changes(&heap->sites);
    }
    free(heap);
    heap = NULL;
    handles = NULL;
    pthread_mutex_unlock(&lock);
}
