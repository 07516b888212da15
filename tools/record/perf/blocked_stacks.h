/* Reads the stacks of blocked threads from outside, where the kernel gives us none: without the
 * privilege to sample switches, for waits that began before the recording, and for those that
 * would be sampled at their end but may outlast it.
 *
 * Context-switch records tell which threads are blocked, and /proc where each of them stands. The
 * thread is not stopped, so a copy counts only once the records up to the end of the reading have
 * shown that it slept all the while. */
#ifndef TOOLS_RECORD_PERF_BLOCKED_STACKS_H
#define TOOLS_RECORD_PERF_BLOCKED_STACKS_H

#include "tools/base/hash.h"
#include "tools/base/memory.h"
#include "tools/base/message.h"
#include "tools/formats/perf_record.h"

struct stack_copy {
    uint32_t pid, tid;
    uint64_t time; /* when the reading was over */
    uint64_t stack_and_pc[2];
    struct cursor stack;
};

/* Beside those that are asked for. */
enum wanted_waits {
    NO_WAITS,
    LONG_WAITS,
    ALL_WAITS,
};

/* Zero it and set the first two. */
struct blocked_stacks {
    uint32_t stack_size;
    enum wanted_waits wanted;

    struct word_map blocked; /* by tid: its pid, and whether its stack was read */
    VECTOR(uint32_t) unread; /* tids, which may have moved on since */
    VECTOR(struct stack_copy) copies;
    uint64_t aged_at;
    uint64_t rests_until; /* so that reading takes little from the program */
    bool is_urgent;       /* some of the unread were asked for */
    bool was_refused;
};

/* Follows switches and exits, and ignores other records. */
void blocked_stacks_follow(struct blocked_stacks *stacks, const struct perf_record *record);

/* Has all threads read that are known to be blocked, and with a `pid` all of that process. */
void blocked_stacks_want_all(struct blocked_stacks *stacks, pid_t pid);

/* Adds the threads of a further process to those. */
void blocked_stacks_want_threads(struct blocked_stacks *stacks, pid_t pid);

/* How many of these milliseconds may pass before the next reading. */
int blocked_stacks_patience(const struct blocked_stacks *stacks, int milliseconds);

/* Adds to `copies` those of some threads that are unread, in order of time. */
void blocked_stacks_read(struct blocked_stacks *stacks, const struct warnings *warnings);

/* The same at the end, for the waits that will not be seen to end. */
void blocked_stacks_read_last(struct blocked_stacks *stacks, const struct warnings *warnings);
void blocked_stacks_drop_copies(struct blocked_stacks *stacks);

/* Once the records up to its time have been followed: fills in the sample of a copy that counts. */
bool blocked_stacks_confirm(const struct blocked_stacks *stacks, const struct stack_copy *copy,
                            struct perf_record *record);

void blocked_stacks_free(struct blocked_stacks *stacks);

#endif
