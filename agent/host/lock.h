/* The agent's one lock, and all that a call from the host must save and put back. */
#ifndef AGENT_HOST_LOCK_H
#define AGENT_HOST_LOCK_H

#include <stdbool.h>
#include <sys/types.h>

enum {
    FUTEX_WAIT_IN_PROCESS = 128, /* musl comes without the kernel's headers */
    FUTEX_WAKE_IN_PROCESS = 129,
};

struct entry {
    int saved_errno;
    int cancel_state;
    bool locked;
};

/* Takes the lock, or gives up after a bounded wait and returns false: its holder may have been
 * suspended by a garbage collector or a debugger. Either way, `lock_leave` must follow. */
bool lock_enter(struct entry *entry);
void lock_leave(const struct entry *entry);

/* For the holder. From now on this is the last thing that anyone does with the lock. */
void lock_call_before_leaving(void (*function)(void));

/* A flag that a fork clears in the child, however the fork was made. */
bool lock_process_is_ready(void);
void lock_mark_process_ready(bool is_ready);

/* The id of the calling thread, which holds the lock. */
pid_t lock_holder_tid(void);

#endif
