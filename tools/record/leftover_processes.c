#include "tools/record/leftover_processes.h"

#include "common/procfs.h"
#include "common/text.h"
#include "tools/base/message.h"

#include <poll.h>
#include <stdio.h>

enum {
    SETTLE_MILLISECONDS = 250,
    STEP_MILLISECONDS = 10,
    MOST_NAMED = 4,
};

struct leftovers leftovers_find(const struct machine *machine, uint32_t command_pid)
{
    struct leftovers leftovers = {0};
    pointer_map_each (const struct process, process, &machine->processes) {
        if (process->live_threads && process->pid != command_pid)
            vector_push(&leftovers.pids, process->pid);
    }
    return leftovers;
}

/* False if the process has ended, even if nobody has waited for it yet. */
static bool read_name(uint32_t pid, char name[THREAD_NAME_SIZE])
{
    char status[256];
    if (!procfs_read(PROCESS_PATH(pid, "stat"), status, sizeof status))
        return false;
    const char *start = strchr(status, '(');
    const char *end = strrchr(status, ')');
    if (!start || !end || starts_with(end, ") Z") || starts_with(end, ") X"))
        return false;
    snprintf(name, THREAD_NAME_SIZE, "%.*s", (int)(end - start - 1), start + 1);
    return true;
}

/* Returns how many still run, and lists the first of them. */
static size_t list_running(const struct leftovers *leftovers, struct text *list)
{
    size_t count = 0;
    vector_each (pid, &leftovers->pids) {
        char name[THREAD_NAME_SIZE];
        if (!read_name(*pid, name) || ++count > MOST_NAMED)
            continue;
        text_add(list, count > 1 ? ", " : "");
        text_add(list, name);
        text_add(list, " (pid ");
        text_add_number(list, *pid, 10);
        text_add_char(list, ')');
    }
    text_add(list, count > MOST_NAMED ? ", ..." : "");
    return count;
}

void leftovers_report(struct leftovers *leftovers)
{
    char buffer[512];
    size_t count;
    /* Those that got the same signal as the command need a moment to end. */
    for (unsigned waited = 0;; waited += STEP_MILLISECONDS) {
        struct text list = text_over(buffer, sizeof buffer);
        count = list_running(leftovers, &list);
        if (!count || waited >= SETTLE_MILLISECONDS)
            break;
        poll(NULL, 0, STEP_MILLISECONDS);
    }
    if (count)
        warn("recording has ended, but %zu %s that the command started %s still running: %s", count,
             count == 1 ? "process" : "processes", count == 1 ? "is" : "are", buffer);
    vector_free(&leftovers->pids);
}
