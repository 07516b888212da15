#include "tools/record/perf/members.h"

#include "common/procfs.h"
#include "tools/target/running_process.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>

enum {
    ALL_PIDS = 1 << 22
};

void members_add(struct members *members, pid_t pid)
{
    if (pid <= 0 || pid >= ALL_PIDS)
        return;
    if (!members->bits)
        members->bits = allocate(ALL_PIDS / CHAR_BIT, 1);
    members->bits[pid / CHAR_BIT] |= (uint8_t)(1U << pid % CHAR_BIT);
    vector_push(&members->living, pid);
}

bool members_have(const struct members *members, uint32_t pid)
{
    return members->bits && pid < ALL_PIDS && members->bits[pid / CHAR_BIT] >> pid % CHAR_BIT & 1;
}

void members_follow_fork(struct members *members, const struct perf_record *record)
{
    if (record->pid != record->tid)
        return;
    if (members_have(members, record->parent_pid))
        members_add(members, (pid_t)record->pid);
    else if (members_have(members, record->pid)) /* a stranger has got a member's pid */
        members->bits[record->pid / CHAR_BIT] &= (uint8_t) ~(1U << record->pid % CHAR_BIT);
}

void members_forget_ended(struct members *members)
{
    size_t kept = 0;
    vector_each (pid, &members->living) {
        if (members_have(members, (uint32_t)*pid) && (kill(*pid, 0) == 0 || errno != ESRCH))
            members->living.items[kept++] = *pid;
    }
    members->living.count = kept;
}

/* Its first thread may have ended before the others. */
static bool is_running(pid_t pid)
{
    if (!process_has_ended(pid))
        return true;
    struct thread_ids threads = {0};
    process_list_threads(pid, &threads);
    bool has_others = threads.all.count > 1;
    vector_free(&threads.all);
    return has_others;
}

bool members_are_running(const struct members *members)
{
    vector_each (pid, &members->living) {
        if (is_running(*pid))
            return true;
    }
    return false;
}

size_t members_count_threads(const struct members *members)
{
    size_t count = 0;
    for (size_t i = 0; i < members->living.count; i++) {
        struct stat tasks; /* which has a link for each thread, beside the usual two */
        if (stat(PROCESS_PATH(members->living.items[i], "task"), &tasks) == 0)
            count += tasks.st_nlink - 2;
    }
    return count;
}

void members_free(struct members *members)
{
    free(members->bits);
    vector_free(&members->living);
}
