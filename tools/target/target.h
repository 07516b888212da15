/* What is measured, and on which threads and CPUs its perf events have to be opened. */
#ifndef TOOLS_TARGET_TARGET_H
#define TOOLS_TARGET_TARGET_H

#include "tools/base/memory.h"

#include <sys/types.h>

enum target_kind {
    TARGET_COMMAND, /* held before its exec, which is when measuring starts; see launch.h */
    TARGET_PROCESS, /* already running */
    TARGET_MACHINE,
};

struct target {
    enum target_kind kind;
    pid_t pid; /* -1 for the machine, as perf_event_open takes it */
};

struct pid_list {
    const pid_t *items; /* borrowed */
    size_t count;
};

/* The process that a user means by `id`, which may be a thread's, as `top -H` shows them. It then
 * says so. An id that does not exist comes back as it is. */
pid_t target_process_of(pid_t id);

/* Calls `handler` for every thread of a running process but its first, until it returns false. A
 * new thread inherits events only if its creator had them by then, so the list is read until it has
 * no new thread; one that starts meanwhile may thus get two sets. */
typedef bool thread_handler(void *context, pid_t tid);
bool target_each_further_thread(struct target target, thread_handler *handler, void *context);

/* Raises our soft limit on descriptors to the hard one. */
void allow_many_descriptors(void);

/* A number from a file under /proc/sys; 0 if it cannot be read. */
long kernel_setting(const char *path);

#endif
