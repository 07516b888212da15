#include "tools/counters/process_tree.h"

#include "common/procfs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The last number on a line of its status. */
static pid_t status_number(pid_t pid, const char *label)
{
    char path[64];
    char status[8192];
    snprintf(path, sizeof path, "/proc/%d/status", pid);
    char *at = procfs_read(path, status, sizeof status) ? strstr(status, label) : NULL;
    pid_t number = 0;
    for (at = at ? at + strlen(label) : NULL; at && *at == '\t';)
        number = (pid_t)strtol(at + 1, &at, 10);
    return number;
}

pid_t process_of_thread(pid_t tid)
{
    return status_number(tid, "\nTgid:");
}

pid_t process_parent(pid_t pid)
{
    return status_number(pid, "\nPPid:");
}

pid_t process_innermost_id(pid_t pid)
{
    return status_number(pid, "\nNStgid:");
}
