/* What /proc tells of a running process. */
#ifndef TOOLS_TARGET_RUNNING_PROCESS_H
#define TOOLS_TARGET_RUNNING_PROCESS_H

#include "tools/base/memory.h"
#include "tools/formats/perf_record.h"

#include <limits.h>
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

/* The inode of the namespace that it is in, of a kind such as "ipc"; 0 if it is gone. */
uint32_t process_namespace(pid_t pid, const char *kind);
uint32_t process_pid_namespace(pid_t pid);

struct process_ids {
    uid_t uid; /* effective, as we see them */
    gid_t gid;
    pid_t inner_pid; /* as it sees itself */
    pid_t process;   /* that this thread belongs to */
    pid_t parent;
    unsigned threads;
    /* The letter that `ps` shows, 'X' if it is gone or '?'. A main thread that has left others
     * behind is a zombie too, but then the process is running. */
    char state;
    uint64_t caught_signals;
};

/* `pid` may be that of any thread. False if it is gone. */
bool process_read_ids(pid_t pid, struct process_ids *ids);

/* Also while its parent has yet to wait for it. */
bool process_has_ended(pid_t pid);

#define FIRST_PID_NAMESPACE 0xeffffffcU /* its inode */

/* By a signal, as opposed to a tracer, which stops it for moments. */
bool process_is_stopped(pid_t pid);

enum process_stage {
    STAGE_GONE,
    STAGE_IN_EXEC, /* the kernel has told of it, but arguments and variables are not in place */
    STAGE_RUNNING,
    STAGE_OF_KERNEL,
};

enum process_stage process_stage(pid_t pid);

/* For `app & jitagent record -p $!`: naps and returns true while the process is so new that its
 * runtime may not be ready. */
bool process_nap_if_new(pid_t pid);

/* Uses files under a process's ids until it is called with NULL. So we can do no harm that it could
 * not do itself, and a file system of its user namespace takes no others. Without the privilege
 * nothing changes. */
void files_act_as(const struct process_ids *ids);

/* What the process calls that user. */
uid_t process_inner_uid(pid_t pid, uid_t uid);

/* Calls `handler` for each mapping, executable or not, with its path as the process sees it. False
 * with errno set if they are closed to us. */
typedef void mapping_handler(void *context, const struct perf_mapping *mapping);
bool process_each_mapping(pid_t pid, mapping_handler *handler, void *context);

/* As the process sees it, without a final slash. */
void process_current_directory(pid_t pid, char path[PATH_MAX]);

/* The value that the variable had at its start, to be freed; NULL if it had none. */
char *process_variable(pid_t pid, const char *name);

/* Its arguments, ending with NULL, in one block for the caller to free. */
char **process_command_line(pid_t pid);

#endif
