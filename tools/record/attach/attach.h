/* Has a running process load its runtime's plugin, where the runtime allows that. */
#ifndef TOOLS_RECORD_ATTACH_ATTACH_H
#define TOOLS_RECORD_ATTACH_ATTACH_H

#include "common/runtimes.h"
#include "tools/base/message.h"
#include "tools/record/attach/claim.h"

struct attachment {
    pid_t pid;
    struct roots *roots;
    const struct root *root;
    const struct runtime *runtime; /* or NULL */
    char *library;                 /* its plugin, as it sees it, once it has that */
    bool is_started;
    struct claim claim;
};

/* False with errno set if the process is gone or closed to us. */
bool attach_inspect(struct attachment *attachment, struct roots *roots, pid_t pid);

static inline bool attach_is_possible(const struct attachment *attachment)
{
    return attachment->runtime && attachment->runtime->attach_way != ATTACH_NOT_POSSIBLE;
}

/* Loads the plugin with the agent's `options`, and has it write to `log_directory` if it can. A
 * failure is a warning. */
void attach_start(struct attachment *attachment, const char *log_directory, const char *options,
                  const struct warnings *warnings, struct error *error);

/* Tells the plugin that we are gone, and brings its log to `log_directory` if that is elsewhere.
 * Frees what the attachment holds. */
void attach_stop(struct attachment *attachment, const char *log_directory, struct error *error);

#endif
