/* The processes of a target: itself, and all that it has forked since the recording began. */
#ifndef TOOLS_RECORD_PERF_MEMBERS_H
#define TOOLS_RECORD_PERF_MEMBERS_H

#include "tools/formats/perf_record.h"
#include "tools/target/target.h"

struct members {
    /* One for each pid. It outlasts the process, whose records may still be in a ring. */
    uint8_t *bits;
    VECTOR(pid_t) living; /* as of the last members_forget_ended */
};

void members_add(struct members *members, pid_t pid);
bool members_have(const struct members *members, uint32_t pid);

/* Takes a PERF_RECORD_FORK of any process. */
void members_follow_fork(struct members *members, const struct perf_record *record);

void members_forget_ended(struct members *members);
bool members_are_running(const struct members *members);

static inline struct pid_list members_living(const struct members *members)
{
    return (struct pid_list){members->living.items, members->living.count};
}

/* Of all of them together. */
size_t members_count_threads(const struct members *members);

void members_free(struct members *members);

#endif
