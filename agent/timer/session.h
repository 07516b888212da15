/* This process's part in one recording: the ring, and the records that it writes there. All but
 * joining, refusing and leaving is async-signal-safe. Nothing here keeps errno. */
#ifndef AGENT_TIMER_SESSION_H
#define AGENT_TIMER_SESSION_H

#include "agent/timer/shared_ring.h"

#include <stdbool.h>
#include <sys/types.h>

struct session {
    struct timer_ring *ring;
    struct timer_settings settings;
    pid_t pid;
    uint32_t image;
    atomic_bool has_new_samples; /* since the mappings were last noted */
};

/* Maps the ring that `address` names, as TIMER_VARIABLE does. TIMER_STARTED makes it the process's
 * session; any other answer is also left in the ring. */
enum timer_answer session_join(const char *address);

/* Leaves TIMER_BUSY in that ring. */
void session_refuse(const char *address);

/* Unmaps the ring, once nobody uses it. */
void session_leave(void);

/* The session, to be released; NULL if there is none or it is over. */
struct session *session_acquire(void);
void session_release(void);

/* In the child of a fork. False if it cannot take part. */
bool session_follow_fork(void);

/* Ends the recording for all its processes if the recorder was killed, and is false if it is over.
 */
bool session_check_recorder(struct session *session);

static inline void session_count(struct session *session, enum timer_trouble trouble)
{
    atomic_fetch_add(&session->ring->troubles[trouble], 1);
}

/* A slot of the shared ring with its record begun, to be committed; NULL if there is none. */
struct timer_slot *session_claim(struct session *session, enum timer_record_type type, pid_t tid);
void session_commit(struct session *session, struct timer_slot *slot);

/* The same in the process's own ring. */
struct timer_slot *session_claim_sample(struct session *session, pid_t tid);
void session_commit_sample(struct session *session, struct timer_slot *slot);

/* TIMER_EXEC, TIMER_FORK or TIMER_THREAD_EXIT. */
void session_note(struct session *session, enum timer_record_type type, pid_t tid);

/* `record` reads a process's mappings from /proc, so the process only has to note them where they
 * are about to be lost. This does nothing unless there are new samples or `always` is set. */
void session_note_mappings(bool always);

#endif
