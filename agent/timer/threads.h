/* The threads that are sampled, each with a timer on its own CPU clock. They are kept in a table
 * and not in thread-local storage, which a signal handler cannot safely touch in a library that was
 * loaded late. All of this is async-signal-safe. */
#ifndef AGENT_TIMER_THREADS_H
#define AGENT_TIMER_THREADS_H

#include "agent/timer/session.h"

#include <signal.h>

struct sampled_thread {
    atomic_bool is_taken;
    bool was_sampled;
    bool has_left_small_stack; /* see signal_stack.h */
    pid_t tid;
    atomic_int timer; /* the kernel's number plus one, or 0 */
    uint64_t token;   /* of the session that the timer belongs to */

    /* A stack pointer in this range can be read up to its end. Empty if that is not known. */
    uintptr_t stack_start;
    uintptr_t stack_end;

    /* See signal_stack.h. */
    void *signal_stack;
    stack_t programs_stack;

    /* What a thread that is being created has to run. */
    void *(*routine)(void *);
    void *argument;
};

/* A blank entry; NULL if there are too many. */
struct sampled_thread *thread_take(void);

void thread_start_timer(struct sampled_thread *thread, struct session *session, pid_t tid,
                        int signal);
void thread_stop_timer(struct sampled_thread *thread);

/* Stops its timer, notes its end and gives the entry back. */
void thread_finish(struct sampled_thread *thread);

/* The entry that a signal's value points to; NULL if it is no entry. */
struct sampled_thread *thread_of_value(void *value);

/* A fork leaves no timers and one thread, which may be NULL. */
void threads_forget_all_but(struct sampled_thread *survivor);

#endif
