/* The memory that the timer library shares with `record`. All processes share one ring of slots for
 * their notes. Each has another for its samples, since they need not trust each other.
 *
 * Slots have one size and are claimed one by one, so a writer that is killed or stopped half-way
 * holds up nobody. Only the pages that were written to take memory. It is System V shared memory,
 * which needs no file and no descriptor in the host and goes away with its last user. */
#ifndef AGENT_TIMER_SHARED_RING_H
#define AGENT_TIMER_SHARED_RING_H

#include "agent/arch/arch.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/shm.h>

#define TIMER_LIBRARY "libjitagent-timer.so"

/* "SEGMENT:TOKEN" in decimal. An attach carries the same text. */
#define TIMER_VARIABLE "JITAGENT_TIMER"

enum {
    TIMER_RING_VERSION = 3,
    TIMER_MOST_SLOTS = 8192,
    TIMER_SLOT_SIZE = 68 << 10,
    TIMER_DATA_SIZE = 64 << 10,
    TIMER_NAME_SIZE = 16,
    TIMER_MOST_LINKS = 256,
};

/* A slot that is being written has the writer's pid as its state. */
enum {
    TIMER_SLOT_FREE = 0,
    TIMER_SLOT_READY = -1,
};

enum timer_record_type {
    TIMER_SAMPLE = 1, /* the data is the stack */
    TIMER_EXEC,
    TIMER_FORK,
    TIMER_MAPPINGS,    /* the data is executable lines of /proc/self/maps; more may follow */
    TIMER_THREAD_EXIT, /* only of a thread that was sampled */
    TIMER_SAMPLE_RING, /* the process has made `segment` for its samples, unless that is -1 */
};

/* What the library counts, for `record` to tell. */
enum timer_trouble {
    TIMER_LOST_SAMPLES,
    TIMER_LOST_NOTES,
    TIMER_THREADS_WITHOUT_TIMER,
    TIMER_THREADS_WITHOUT_ROOM,
    TIMER_FOREIGN_PROCESSES,
    TIMER_UNREAD_STACKS,
    TIMER_TROUBLE_COUNT,
};

enum timer_answer {
    TIMER_NO_ANSWER,
    TIMER_STARTED,
    TIMER_BUSY,
    TIMER_FAILED,
};

struct timer_record {
    uint32_t type;
    uint32_t size; /* of the data */
    uint32_t pid;
    uint32_t tid;
    uint32_t image; /* a number for each fork, exec and attach */
    uint32_t parent_pid;
    uint32_t cpu;
    uint32_t overruns;
    uint32_t link_count; /* of a sample's `returns` */
    int32_t segment;
    uint64_t time;
    char name[TIMER_NAME_SIZE];                      /* of the thread */
    uint64_t registers[ARCH_SAMPLED_REGISTER_COUNT]; /* in the order of a perf sample */
};

struct timer_slot {
    struct timer_record record;
    uint8_t data[TIMER_DATA_SIZE];
    /* If the stack goes on beyond the data: where its frame pointers lead, innermost first. */
    uint64_t returns[TIMER_MOST_LINKS];
};

struct timer_settings {
    uint64_t token; /* tells this ring from a later segment with the same number */
    uint32_t version;
    uint32_t stack_size;
    uint64_t period; /* nanoseconds of CPU time */
    uint64_t tick;   /* the kernel looks at CPU timers only this often */
    uint64_t pid_namespace;
    int32_t recorder;
    uint32_t recorder_user;
    uint32_t sample_slots;  /* in each process's ring */
    uint32_t note_slots;    /* in the shared one */
    uint32_t frame_pointer; /* its place among a record's registers */
};

/* Of a ring for samples, only the settings, `next_slot` and the states are used. */
struct timer_ring {
    struct timer_settings settings;
    atomic_uint is_closed;
    atomic_uint answer; /* to an attach */
    atomic_uint last_image;
    /* Where to look for a free slot. `record` winds it back, so the same pages are used again. */
    atomic_uint next_slot;
    _Atomic uint64_t troubles[TIMER_TROUBLE_COUNT];
    atomic_int states[TIMER_MOST_SLOTS];
};

_Static_assert(sizeof(struct timer_ring) <= TIMER_SLOT_SIZE, "it lies in front of the first slot");
_Static_assert(sizeof(struct timer_slot) <= TIMER_SLOT_SIZE, "slots do not overlap");

static inline size_t timer_ring_size(uint32_t slot_count)
{
    return (1 + (size_t)slot_count) * TIMER_SLOT_SIZE;
}

static inline struct timer_slot *timer_ring_slot(struct timer_ring *ring, uint32_t number)
{
    return (struct timer_slot *)((char *)ring + (1 + (size_t)number) * TIMER_SLOT_SIZE);
}

/* Its maker keeps its own rights. */
static inline bool timer_segment_give_to(int segment, uid_t user)
{
    struct shmid_ds status;
    if (shmctl(segment, IPC_STAT, &status) != 0)
        return false;
    status.shm_perm.uid = user;
    return shmctl(segment, IPC_SET, &status) == 0;
}

#endif
