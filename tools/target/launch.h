/* Starts a command to be measured, held just before its exec so that no event is missed. */
#ifndef TOOLS_TARGET_LAUNCH_H
#define TOOLS_TARGET_LAUNCH_H

#include "tools/base/error.h"

#include <signal.h>
#include <stdint.h>
#include <sys/types.h>

struct launch {
    pid_t pid;
    const char *name;
    int channel; /* to the child, until it has run the command */
    int signals; /* readable when a signal or the child's end is waiting */
    bool has_ended;
    bool was_terminated; /* a SIGTERM of ours was passed on */
    bool runs_service;   /* for the caller to set: after that SIGTERM, it may drain at leisure */
    int status;          /* as a shell gives it */
    uint64_t cpu_time;   /* once it has ended, with that of the children that it waited for */
    /* For a caller that traces the command, and so has to do all waiting itself: called without
     * blocking, it returns true with the status of waitpid once the command has ended. Or NULL. */
    bool (*reap)(void *context, pid_t pid, int *status);
    void *reap_context;
};

/* `variables` are NAME=VALUE entries for the command, ending with NULL; or NULL. From here on the
 * signals that would end us are only noted; the command gets the dispositions that we started with.
 */
bool launch_prepare(struct launch *launch, char *const command[], char *const variables[],
                    struct error *error);

/* Without a command: only the signals are noted. */
void launch_nothing(struct launch *launch);

/* Lets the command run. False, after an error, if it could not be executed. */
bool launch_release(struct launch *launch, struct error *error);

/* Ends a child that was never released. */
void launch_cancel(struct launch *launch);

/* Takes in what is waiting on `signals`. True if the user asked to stop; a signal that the command
 * did not get from the terminal itself has then been passed on. */
bool launch_take_signals(struct launch *launch);

/* Waits until the command has ended, at most that long, and returns whether it has. */
bool launch_wait(struct launch *launch, unsigned milliseconds);

/* For when the time is up or the user has had enough: gives the command `patience` milliseconds,
 * then sends SIGTERM and waits a while. It is never killed; a warning tells if it is left running.
 * As a container's first process, or for a service that was sent SIGTERM, we stay until it has
 * ended. */
void launch_ask_to_end(struct launch *launch, unsigned patience);

enum {
    LAUNCH_GRACE_MILLISECONDS = 3000
};

/* The first file where execvp looks, to be freed; or NULL. */
char *launch_find_program(const char *name);

/* How the command will get other privileges than ours, such as "is set-user-ID"; or NULL. */
const char *launch_privilege(const struct launch *launch);

#endif
