#include "agent/timer/session.h"

#include "agent/timer/sample_ring.h"
#include "common/basics.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LEAVING_MILLISECONDS = 200,
    LONGEST_LINE = PATH_MAX + 256,
};

static struct session the_session;
static atomic_bool is_joined;
static atomic_int users;

static bool is_ours(const struct timer_ring *ring, size_t size, uint64_t token)
{
    const struct timer_settings *settings = &ring->settings;
    return settings->token == token && settings->version == TIMER_RING_VERSION &&
           settings->period && settings->stack_size <= TIMER_DATA_SIZE && settings->sample_slots &&
           settings->note_slots && timer_ring_size(settings->note_slots) == size &&
           LARGER(settings->sample_slots, settings->note_slots) <= TIMER_MOST_SLOTS;
}

static struct timer_ring *map_ring(const char *address)
{
    char *rest;
    int segment = (int)strtol(address, &rest, 10);
    struct shmid_ds status;
    if (*rest != ':' || shmctl(segment, IPC_STAT, &status) != 0 ||
        status.shm_segsz % TIMER_SLOT_SIZE != 0)
        return NULL;
    struct timer_ring *ring = shmat(segment, NULL, 0);
    if ((intptr_t)ring == -1)
        return NULL;
    if (!is_ours(ring, status.shm_segsz, strtoull(rest + 1, NULL, 10))) {
        shmdt(ring);
        return NULL;
    }
    madvise(ring, status.shm_segsz, MADV_DONTDUMP);
    return ring;
}

/* In another PID namespace, its numbers would name other processes to the recorder. */
static bool is_foreign(struct timer_ring *ring)
{
    struct stat status;
    if (stat("/proc/self/ns/pid", &status) != 0 || status.st_ino == ring->settings.pid_namespace)
        return false;
    atomic_fetch_add(&ring->troubles[TIMER_FOREIGN_PROCESSES], 1);
    return true;
}

static void begin_image(struct session *session)
{
    session->pid = getpid();
    session->image = atomic_fetch_add(&session->ring->last_image, 1) + 1;
    atomic_store(&session->has_new_samples, false);
}

static bool is_in_recording(void)
{
    struct session *session = session_acquire();
    if (!session)
        return false;
    bool is_open = session_check_recorder(session);
    session_release();
    return is_open;
}

enum timer_answer session_join(const char *address)
{
    struct timer_ring *ring = map_ring(address);
    if (!ring)
        return TIMER_NO_ANSWER;
    enum timer_answer answer = is_foreign(ring)    ? TIMER_FAILED
                               : is_in_recording() ? TIMER_BUSY
                                                   : TIMER_STARTED;
    if (answer == TIMER_STARTED)
        session_leave();
    /* A thread that is held up in the old session still needs it. */
    if (answer == TIMER_STARTED && the_session.ring)
        answer = TIMER_BUSY;
    if (answer != TIMER_STARTED) {
        atomic_store(&ring->answer, answer);
        shmdt(ring);
        return answer;
    }
    the_session.ring = ring;
    the_session.settings = ring->settings;
    begin_image(&the_session);
    session_check_recorder(&the_session);
    atomic_store(&is_joined, true);
    return TIMER_STARTED;
}

void session_refuse(const char *address)
{
    struct timer_ring *ring = map_ring(address);
    if (!ring)
        return;
    atomic_store(&ring->answer, TIMER_BUSY);
    shmdt(ring);
}

void session_leave(void)
{
    atomic_store(&is_joined, false);
    for (int waited = 0; atomic_load(&users) > 0; waited++) {
        if (waited == LEAVING_MILLISECONDS)
            return;
        nanosleep(&(struct timespec){.tv_nsec = NANOSECONDS_PER_MILLISECOND}, NULL);
    }
    if (the_session.ring && the_session.pid != getpid())
        sample_ring_forget();
    sample_ring_unmap();
    if (the_session.ring)
        shmdt(the_session.ring);
    the_session.ring = NULL;
}

struct session *session_acquire(void)
{
    atomic_fetch_add(&users, 1);
    if (atomic_load(&is_joined) && !atomic_load(&the_session.ring->is_closed))
        return &the_session;
    sample_ring_abandon();
    session_release();
    return NULL;
}

void session_release(void)
{
    atomic_fetch_sub(&users, 1);
}

bool session_follow_fork(void)
{
    atomic_store(&users, 0);
    sample_ring_forget();
    if (!atomic_load(&is_joined))
        return false;
    if (atomic_load(&the_session.ring->is_closed) || is_foreign(the_session.ring)) {
        atomic_store(&is_joined, false);
        return false;
    }
    begin_image(&the_session);
    return true;
}

bool session_check_recorder(struct session *session)
{
    if (kill(session->settings.recorder, 0) != 0 && errno == ESRCH)
        atomic_store(&session->ring->is_closed, true);
    if (!atomic_load(&session->ring->is_closed))
        return true;
    sample_ring_abandon();
    return false;
}

static struct timer_slot *claim(struct session *session, struct timer_ring *ring, uint32_t count,
                                enum timer_record_type type, pid_t tid)
{
    uint32_t start = atomic_fetch_add(&ring->next_slot, 1);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t number = (start + i) % count;
        int state = atomic_load_explicit(&ring->states[number], memory_order_relaxed);
        if (state != TIMER_SLOT_FREE ||
            !atomic_compare_exchange_strong(&ring->states[number], &state, session->pid))
            continue;
        struct timer_slot *slot = timer_ring_slot(ring, number);
        slot->record = (struct timer_record){
            .type = type,
            .pid = (uint32_t)session->pid,
            .tid = (uint32_t)tid,
            .image = session->image,
            .time = clock_now(CLOCK_MONOTONIC),
        };
        return slot;
    }
    session_check_recorder(session);
    return NULL;
}

static void commit(struct timer_ring *ring, struct timer_slot *slot)
{
    size_t number = (size_t)((char *)slot - (char *)ring) / TIMER_SLOT_SIZE - 1;
    atomic_store(&ring->states[number], TIMER_SLOT_READY);
}

struct timer_slot *session_claim(struct session *session, enum timer_record_type type, pid_t tid)
{
    struct timer_slot *slot =
        claim(session, session->ring, session->settings.note_slots, type, tid);
    if (!slot)
        session_count(session, TIMER_LOST_NOTES);
    return slot;
}

void session_commit(struct session *session, struct timer_slot *slot)
{
    commit(session->ring, slot);
}

/* NULL if it cannot be had now. */
static struct timer_ring *get_sample_ring(struct session *session)
{
    struct timer_slot *note = !sample_ring_mapped() && session_check_recorder(session)
                                  ? session_claim(session, TIMER_SAMPLE_RING, session->pid)
                                  : NULL;
    if (note) {
        note->record.segment = sample_ring_make(&session->settings, session->pid);
        session_commit(session, note);
        if (atomic_load(&session->ring->is_closed))
            sample_ring_abandon();
    }
    return sample_ring_mapped();
}

struct timer_slot *session_claim_sample(struct session *session, pid_t tid)
{
    struct timer_ring *ring = get_sample_ring(session);
    struct timer_slot *slot =
        ring ? claim(session, ring, session->settings.sample_slots, TIMER_SAMPLE, tid) : NULL;
    if (!slot)
        session_count(session, TIMER_LOST_SAMPLES);
    return slot;
}

void session_commit_sample(struct session *session, struct timer_slot *slot)
{
    commit(get_sample_ring(session), slot);
}

void session_note(struct session *session, enum timer_record_type type, pid_t tid)
{
    struct timer_slot *slot = session_claim(session, type, tid);
    if (!slot)
        return;
    slot->record.parent_pid = (uint32_t)getppid();
    prctl(PR_GET_NAME, slot->record.name);
    session_commit(session, slot);
}

/* Moves the executable ones of the whole lines in `text` to `kept`, and returns the rest. */
static char *keep_executable(char *text, const char *end, char **kept)
{
    for (char *line_end; (line_end = memchr(text, '\n', (size_t)(end - text)));) {
        size_t length = (size_t)(line_end + 1 - text);
        const char *blank = memchr(text, ' ', length);
        if (blank && blank + 3 < line_end && blank[3] == 'x')
            *kept = (char *)memmove(*kept, text, length) + length;
        text += length;
    }
    return text;
}

/* The slot is also the buffer, since the stack may be small. Returns whether there is more, which
 * then starts with the `*size` bytes at `*rest`. */
static bool fill_with_mappings(struct timer_slot *slot, long maps, const char **rest, size_t *size)
{
    char *start = (char *)slot->data;
    char *kept = start;
    long count = 1;
    while (count > 0 && kept + 2 * (size_t)LONGEST_LINE < start + TIMER_DATA_SIZE) {
        memmove(kept, *rest, *size);
        char *end = kept + *size;
        count = syscall(SYS_read, maps, end, start + TIMER_DATA_SIZE - end);
        end += LARGER(count, 0);
        *rest = keep_executable(kept, end, &kept);
        *size = (size_t)(end - *rest);
    }
    slot->record.size = (uint32_t)(kept - start);
    return count > 0;
}

/* The calls are raw because the library's are cancellation points, which _exit must not become. */
static void write_mappings(struct session *session)
{
    long maps = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    if (maps < 0)
        return;
    const char *rest = "";
    size_t size = 0;
    struct timer_slot *slot = session_claim(session, TIMER_MAPPINGS, session->pid);
    while (slot) {
        struct timer_slot *next = fill_with_mappings(slot, maps, &rest, &size)
                                      ? session_claim(session, TIMER_MAPPINGS, session->pid)
                                      : NULL;
        if (next) {
            next->record.time = slot->record.time;
            rest = memcpy(next->data, rest, size);
        }
        session_commit(session, slot);
        slot = next;
    }
    syscall(SYS_close, maps);
}

void session_note_mappings(bool always)
{
    struct session *session = session_acquire();
    if (!session)
        return;
    /* The child of a vfork shares this memory, but the samples are not its own. */
    if (getpid() == session->pid && (atomic_exchange(&session->has_new_samples, false) || always) &&
        session_check_recorder(session))
        write_mappings(session);
    session_release();
}
