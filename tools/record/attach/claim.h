/* A recorder's presence in a process, and the log that it takes along when it goes.
 *
 * The claim is a lock on one byte of the process's root directory. The agent is told which, and
 * takes the recorder for gone when the lock is, as it is after SIGKILL too. */
#ifndef TOOLS_RECORD_ATTACH_CLAIM_H
#define TOOLS_RECORD_ATTACH_CLAIM_H

#include "tools/base/error.h"
#include "tools/base/roots.h"

/* All zeros is none. */
struct claim {
    uint64_t number;
    int root;  /* a descriptor, or -1 */
    char *log; /* a segment of a log outside our trace that is there only for recorders, or NULL */
    const struct roots *roots; /* which that path may name */
};

/* A child of ours shares it. */
struct claim claim_process(pid_t pid);

/* Call this once the plugin has started. */
void claim_log(struct claim *claim, pid_t pid, const struct roots *roots, const struct root *root,
               const char *log_directory);

/* Copies the log into `log_directory`. The last recorder to go also removes it. */
void claim_release(struct claim *claim, const char *log_directory, struct error *error);

#endif
