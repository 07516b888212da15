#include "tools/record/timer/segments.h"

#include "tools/base/memory.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

static struct timer_segment *map_segment(int id, uint32_t slot_count)
{
    void *ring = shmat(id, NULL, 0);
    if ((intptr_t)ring == -1)
        return NULL;
    struct timer_segment *segment = allocate(1, sizeof *segment);
    /* Our own children, which merge windows, would pass for writers. */
    madvise(ring, timer_ring_size(slot_count), MADV_DONTFORK);
    segment->ring = ring;
    segment->id = id;
    segment->slot_count = slot_count;
    return segment;
}

struct timer_segment *timer_segment_create(const struct timer_settings *settings, uid_t user)
{
    int id = shmget(IPC_PRIVATE, timer_ring_size(settings->note_slots),
                    IPC_CREAT | SHM_NORESERVE | 0600);
    if (id < 0)
        return NULL;
    struct timer_segment *segment = user == geteuid() || timer_segment_give_to(id, user)
                                        ? map_segment(id, settings->note_slots)
                                        : NULL;
    int cause = errno;
    /* Linux lets others attach to a removed segment, and frees it after the last of them. */
    shmctl(id, IPC_RMID, NULL);
    if (segment)
        segment->ring->settings = *settings;
    errno = cause;
    return segment;
}

struct timer_segment *timer_segment_adopt(const struct timer_settings *settings, int id)
{
    struct shmid_ds status;
    if (shmctl(id, IPC_STAT, &status) != 0 || status.shm_cpid <= 0 ||
        status.shm_segsz != timer_ring_size(settings->sample_slots))
        return NULL;
    struct timer_segment *segment = map_segment(id, settings->sample_slots);
    if (!segment)
        return NULL;
    if (segment->ring->settings.token != settings->token) {
        timer_segment_free(segment);
        return NULL;
    }
    segment->maker = status.shm_cpid;
    shmctl(id, IPC_RMID, NULL);
    return segment;
}

void timer_segment_free(struct timer_segment *segment)
{
    shmdt(segment->ring);
    free(segment);
}

bool timer_segment_has_writers(const struct timer_segment *segment)
{
    struct shmid_ds status;
    return shmctl(segment->id, IPC_STAT, &status) == 0 && status.shm_nattch > 1;
}

bool timer_segment_is_spent(const struct timer_segment *segment)
{
    if (timer_segment_has_writers(segment))
        return false;
    for (uint32_t i = 0; i < segment->slot_count; i++) {
        if (segment->is_pending[i] || atomic_load(&segment->ring->states[i]) == TIMER_SLOT_READY)
            return false;
    }
    return true;
}
