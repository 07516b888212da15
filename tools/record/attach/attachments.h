/* The processes that one recording attaches to: those that run at its start, and the runtimes that
 * come up while it lasts. */
#ifndef TOOLS_RECORD_ATTACH_ATTACHMENTS_H
#define TOOLS_RECORD_ATTACH_ATTACHMENTS_H

#include "tools/record/attach/attach.h"
#include "tools/record/trace/discovery.h"

struct attached_process {
    struct attachment attachment;
    uint64_t start_time; /* as the machine has it */
    pid_t helper;        /* the process of ours that is attaching to it, or 0 */
    int complaint;       /* while there is a helper: a pipe in which it tells why it failed */
};

/* Zero it, then set the first six. */
struct attachments {
    struct error *error;
    struct roots *roots;
    const char *log_directory;
    char *settings;     /* for the agent; NULL to load nothing. It is freed with the rest */
    bool is_for_launch; /* only a process that the preloaded agent did not reach needs an attach */
    struct discovery *discovery; /* once there is a recording */
    VECTOR(struct attached_process) all;
    uint64_t last_look;
};

/* Takes over an inspected process, and loads the plugin if its runtime allows that. */
void attachments_add(struct attachments *, struct attachment attachment);

/* Looks for the logs of plugins that have come up, and begins to attach to runtimes without one.
 * It never waits for them. */
void attachments_follow(struct attachments *, uint64_t now);

/* Moves the logs of those that have ended, so no merge may be running. */
void attachments_drop_ended(struct attachments *, const struct machine *machine);

/* Leaves every plugin that we started idle. */
void attachments_stop(struct attachments *);

#endif
