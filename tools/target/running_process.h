/* What /proc tells of a running process. */
#ifndef TOOLS_TARGET_RUNNING_PROCESS_H
#define TOOLS_TARGET_RUNNING_PROCESS_H

#include "tools/base/memory.h"
#include "tools/formats/perf_record.h"

#include <sys/types.h>

struct thread_ids {
    VECTOR(pid_t) all;
};

/* Adds the ids of its threads; none if it is gone. */
void process_list_threads(pid_t pid, struct thread_ids *threads);

/* Adds the id of every process that we can see. */
void process_list_all(struct thread_ids *processes);

/* Empty if the thread is gone. */
void process_thread_name(pid_t pid, pid_t tid, char *name, size_t capacity);

/* Calls `handler` for each mapping, executable or not. False with errno set if they are closed to
 * us. */
typedef void mapping_handler(void *context, const struct perf_mapping *mapping);
bool process_each_mapping(pid_t pid, mapping_handler *handler, void *context);

/* The value that the variable had at its start, to be freed; NULL if it had none. */
char *process_variable(pid_t pid, const char *name);

/* Its arguments, ending with NULL, in one block for the caller to free. */
char **process_command_line(pid_t pid);

#endif
