#include "agent/timer/sample_ring.h"

#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

static struct timer_ring *_Atomic own_ring;
static int own_segment;
static _Atomic pid_t segment_owner; /* 0 if there is nothing to remove */
static atomic_uint forks_begun;
static atomic_uint forks_ended;

/* A child that another thread forks between the first two calls has the mapping. */
static struct timer_ring *map_for_us_alone(int segment, size_t size)
{
    unsigned ended = atomic_load(&forks_ended);
    struct timer_ring *ring = shmat(segment, NULL, 0);
    if ((intptr_t)ring == -1)
        return NULL;
    if (madvise(ring, size, MADV_DONTFORK) != 0 || atomic_load(&forks_begun) != ended) {
        shmdt(ring);
        return NULL;
    }
    madvise(ring, size, MADV_DONTDUMP);
    return ring;
}

int sample_ring_make(const struct timer_settings *settings, pid_t pid)
{
    size_t size = timer_ring_size(settings->sample_slots);
    int segment = shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);
    if (segment < 0)
        return -1;
    struct timer_ring *ring = map_for_us_alone(segment, size);
    struct timer_ring *none = NULL;
    if (!ring || !atomic_compare_exchange_strong(&own_ring, &none, ring)) {
        shmctl(segment, IPC_RMID, NULL);
        if (ring)
            shmdt(ring);
        return -1;
    }
    /* Root in a container may not map another user's segment. This can fail in a user namespace,
     * whose owner needs no such help. */
    timer_segment_give_to(segment, settings->recorder_user);
    ring->settings = *settings;
    own_segment = segment;
    atomic_store(&segment_owner, pid);
    return segment;
}

struct timer_ring *sample_ring_mapped(void)
{
    return atomic_load(&own_ring);
}

void sample_ring_abandon(void)
{
    pid_t owner = atomic_load(&segment_owner);
    if (owner && owner == getpid() && atomic_exchange(&segment_owner, 0))
        shmctl(own_segment, IPC_RMID, NULL);
}

void sample_ring_unmap(void)
{
    sample_ring_abandon();
    struct timer_ring *ring = atomic_exchange(&own_ring, NULL);
    if (ring)
        shmdt(ring);
}

void sample_ring_before_fork(void)
{
    atomic_fetch_add(&forks_begun, 1);
}

void sample_ring_after_fork(void)
{
    atomic_fetch_add(&forks_ended, 1);
}

void sample_ring_forget(void)
{
    atomic_store(&own_ring, NULL);
    atomic_store(&segment_owner, 0);
    atomic_store(&forks_ended, atomic_load(&forks_begun));
}
