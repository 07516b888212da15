/* The recorder's side of agent/timer/shared_ring.h: reads the rings in order of time.
 *
 * Nobody tells of a mapping when it is made. A sample is named by the first list of mappings that
 * was taken after it: one that the process wrote before it lost some, or else one from /proc. */
#ifndef TOOLS_RECORD_TIMER_RING_H
#define TOOLS_RECORD_TIMER_RING_H

#include "tools/base/error.h"
#include "tools/record/timer/processes.h"
#include "tools/record/timer/segments.h"

struct timer_reader {
    struct timer_ring *ring;                 /* the shared one */
    struct timer_settings settings;          /* our own copy, which no process can change */
    VECTOR(struct timer_segment *) segments; /* the shared one is first */
    pid_t only_pid;                          /* of the one process that was attached to, or 0 */
    struct timer_processes processes;
    VECTOR(struct timer_entry) pending;
    uint64_t last_time;
};

/* `user` may map the ring too. False after an error. */
bool timer_reader_open(struct timer_reader *reader, uint64_t period, uint32_t stack_size,
                       uid_t user, struct error *error);
void timer_reader_close(struct timer_reader *reader);

/* The value of TIMER_VARIABLE, to be freed. */
char *timer_reader_address(const struct timer_reader *reader);

/* Whether any process but ours has the ring mapped. */
bool timer_reader_has_writers(const struct timer_reader *reader);

/* Looks for processes that have ended; a later drain tells of them. */
void timer_reader_find_exits(struct timer_reader *reader);

/* Hands over the records up to `synthesizer.time`. */
void timer_reader_drain(struct timer_reader *reader, struct synthesizer synthesizer);

#endif
