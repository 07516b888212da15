/* Gets the JIT code of a running process named: by its agent if it has one, by loading the plugin
 * where its runtime allows that, or by the perf map or jitdump that it writes itself. */
#ifndef TOOLS_RECORD_ATTACH_H
#define TOOLS_RECORD_ATTACH_H

#include "agent/plugins.h"

#include <stdbool.h>
#include <sys/types.h>

struct attachment {
    pid_t pid;
    const struct plugin *runtime; /* or NULL */
    char *log;                    /* the code log that it has mapped, or NULL */
    char *jitdump;
    char *loaded_library; /* the plugin, if we had it loaded */
};

/* False, after an error, if the process cannot be recorded at all. */
bool attach_inspect(struct attachment *attachment, pid_t pid);

/* Loads the plugin if need be, and has it write to `log_directory` if it can. It warns if the code
 * will have no names. Returns the directory that has them, to be freed; or NULL. */
char *attach_start(struct attachment *attachment, const char *log_directory, bool may_load);

/* Leaves a plugin that we started idle. */
void attach_stop(struct attachment *attachment);

#endif
