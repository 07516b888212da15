/* What only the recorder could see of where processes live and keep their code, as lines of a
 * trace's manifest. See docs/reference/formats.md. */
#ifndef TOOLS_SPACE_MANIFEST_H
#define TOOLS_SPACE_MANIFEST_H

#include "tools/space/machine.h"

void manifest_add_own_namespace(const char *trace, uint32_t pid_namespace);
void manifest_add_whole_machine(const char *trace);

/* Where the image of a process that started at `time` lives. */
void manifest_add_container(const char *trace, uint32_t pid, uint64_t time,
                            const struct container *container);
void manifest_add_inner_tid(const char *trace, uint32_t tid, uint32_t pid_namespace,
                            uint32_t inner_tid);

/* For a process that was forked before the trace began, and has no log of its own. */
void manifest_add_fork_origin(const char *trace, uint32_t pid,
                              const struct fork_origin *fork_origin);

/* The attributes of the service that such an image is part of. A later line goes over an earlier.
 */
void manifest_add_attributes(const char *trace, uint32_t pid, uint64_t time, const char *text);

/* A directory with code logs, and the perf map or jitdump that a process wrote itself. */
void manifest_add_log_directory(const char *trace, const char *directory);
void manifest_add_code_file(const char *trace, uint32_t pid, const char *path);

/* How a file without a build id looked while it was mapped. */
void manifest_add_stamp(const char *trace, const struct file_stamp *stamp);

/* Gives them to a machine that has seen no record yet, and has the trace's boot id and logs. */
void manifest_apply(const char *trace, struct machine *machine);

#endif
