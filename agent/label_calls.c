/* The calls that label a thread or tell a fact about it. Nearly always they only add to the
 * thread's own ring. */
#include "agent/include/jitagent.h"
#include "agent/include/jitagent_events.h"

#include "agent/host/lock.h"
#include "agent/host/thread.h"
#include "agent/log/label_log.h"
#include "agent/outputs.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>

enum {
    TICK_MILLISECONDS = 10
};

static _Thread_local struct own_ring {
    struct label_ring *ring;
    unsigned epoch;
    bool has_lost; /* entries, while it had no ring */
} own;

static bool enter_with_log(struct entry *entry)
{
    if (lock_enter(entry) && !lock_process_is_ready())
        outputs_open();
    return entry->locked;
}

static void *tick(void *unused)
{
    prctl(PR_SET_NAME, "jitagent labels");
    for (bool goes_on = true; goes_on;) {
        poll(NULL, 0, TICK_MILLISECONDS);
        struct entry entry;
        if (lock_enter(&entry))
            goes_on = label_log_tick();
        lock_leave(&entry);
    }
    return unused;
}

static void stop_holding_back(bool is_without_ticker)
{
    struct entry entry;
    if (lock_enter(&entry) && lock_process_is_ready()) {
        label_log_stop_holding_back();
        if (is_without_ticker)
            label_log_tick();
    }
    lock_leave(&entry);
}

static void flush(void)
{
    int saved_errno = errno;
    struct entry entry;
    bool needs_ticker = enter_with_log(&entry) && label_log_flush();
    lock_leave(&entry);
    if (needs_ticker && !thread_start(tick))
        stop_holding_back(true);
    errno = saved_errno;
}

static bool has_ring(void)
{
    return own.ring && lock_process_is_ready() && own.epoch == label_log_epoch();
}

static void leave_ring(void *unused)
{
    (void)unused;
    if (has_ring())
        jitagent_labels_clear();
    if (own.ring && own.epoch == label_log_epoch())
        own.ring->is_left = true;
    own.ring = NULL;
}

/* The caller holds the lock. An old glibc has these only in a process with threads. */
static void leave_ring_with_thread(void)
{
    static pthread_key_t key;
    static bool has_key;
    int (*volatile create)(pthread_key_t *, void (*)(void *)) = pthread_key_create;
    has_key = has_key || (create && create(&key, leave_ring) == 0);
    if (has_key)
        pthread_setspecific(key, &own);
}

static bool take_ring(void)
{
    struct entry entry;
    if (enter_with_log(&entry) && !has_ring()) {
        own.ring = label_log_new_ring();
        own.epoch = label_log_epoch();
        leave_ring_with_thread();
    }
    lock_leave(&entry);
    bool had_lost = own.has_lost;
    own.has_lost = !has_ring();
    if (had_lost && !own.has_lost)
        label_ring_note_loss(own.ring, clock_now(CLOCK_MONOTONIC));
    return !own.has_lost;
}

static int add_entry(unsigned kind, unsigned key, const void *data, size_t size)
{
    if (!has_ring() && !take_ring())
        return -ENOMEM;
    struct label_ring *ring = own.ring;
    const struct jitagent_log_entry entry = {clock_now(CLOCK_MONOTONIC), (uint16_t)size,
                                             (uint8_t)kind, (uint8_t)key};
    if (!label_ring_add(ring, entry, data)) {
        flush();
        if (!label_ring_add(ring, entry, data)) {
            label_ring_note_loss(ring, entry.time);
            return -EBUSY;
        }
    }
    if (!label_log_holds_back())
        flush();
    return 0;
}

static int refuse(int result)
{
    static atomic_bool told;
    if (!atomic_exchange(&told, true))
        jitagent_warn("ignoring a label: a key has 1 to 63 bytes and no '=', and a process can "
                      "have 32 keys");
    return result;
}

static int add_key(const char *key)
{
    if (!*key || strnlen(key, JITAGENT_MAX_LABEL_KEY + 1) > JITAGENT_MAX_LABEL_KEY ||
        strchr(key, '='))
        return refuse(-EINVAL);
    struct entry entry;
    int number = lock_enter(&entry) ? label_log_add_key(key) : -1;
    lock_leave(&entry);
    if (!entry.locked)
        add_entry(JITAGENT_ENTRY_LOST, 0, NULL, 0);
    return number >= 0 ? number : entry.locked ? refuse(-E2BIG) : -EBUSY;
}

static int change_label(unsigned kind, const char *key, const void *value, size_t size)
{
    int number = key ? label_log_find_key(key) : -1;
    if (number < 0)
        number = add_key(key ? key : "");
    return number < 0 ? number : add_entry(kind, (unsigned)number, value, size);
}

int jitagent_label(const char *key, const char *value)
{
    if (!value)
        return change_label(JITAGENT_ENTRY_REMOVE, key, NULL, 0);
    return change_label(JITAGENT_ENTRY_TEXT, key, value, strnlen(value, JITAGENT_MAX_LABEL_VALUE));
}

int jitagent_label_number(const char *key, uint64_t value)
{
    return change_label(JITAGENT_ENTRY_NUMBER, key, &value, sizeof value);
}

void jitagent_labels_clear(void)
{
    if (own.ring || own.has_lost)
        add_entry(JITAGENT_ENTRY_CLEAR, 0, NULL, 0);
}

int jitagent_fact(uint32_t type, const void *data, size_t size)
{
    if (type > UINT8_MAX || size > JITAGENT_MAX_FACT || (size && !data))
        return -EINVAL;
    return add_entry(JITAGENT_ENTRY_FACT, type, data, size);
}

__attribute__((destructor)) static void flush_at_exit(void)
{
    if (label_log_holds_back())
        stop_holding_back(false);
}
